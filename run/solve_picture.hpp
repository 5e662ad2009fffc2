#pragma once

#include <rhodes/io/figure.hpp>
#include <rhodes/run/columns.hpp>

namespace rhodes::run {

/// What `plot` draws of a solve. It keeps a bounded number of samples, however long the run.
template <real T>
class solve_picture {
 public:
  /// All references must outlive this.
  solve_picture(const any_model& any, const rhs<T>& model, const columns<T>& written,
                const description& job);

  /// Whether it shows more than the last state.
  [[nodiscard]] bool wants_samples() const { return static_cast<bool>(sample_); }
  void take(const snapshot<T>& saved);
  void keep(checkpoint& made) const;
  [[nodiscard]] figure draw(const snapshot<T>& last);

 private:
  void plan_series();
  void add(const snapshot<T>& saved);
  [[nodiscard]] std::vector<panel> series() const;
  [[nodiscard]] std::vector<panel> histories() const;
  [[nodiscard]] std::vector<panel> planes(const snapshot<T>& last) const;

  const any_model& any_;
  const rhs<T>& model_;
  grid cells_;  ///< Of a stencil.
  const columns<T>& written_;
  const description& job_;
  std::function<std::vector<double>(const snapshot<T>&)> sample_;
  std::vector<panel>
      planned_;  ///< A curve for each value of a sample, unless it is of a line of cells.
  std::vector<double> times_;
  std::vector<double> samples_;
  index_t seen_ = 0;
  index_t stride_ = 1;
};

}  // namespace rhodes::run
