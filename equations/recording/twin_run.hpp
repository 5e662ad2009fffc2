#pragma once

#include <rhodes/integrators/sweep/variation.hpp>

namespace rhodes::detail {

/// Evaluates a twin at saves, with the parameters that the model and its members have.
template <real T>
class twin_run {
 public:
  /// `model` must outlive this. `all` is null for a solve.
  twin_run(const rhs<T>& model, std::shared_ptr<rhs<T>> twin, const members* all);
  twin_run(const twin_run&) = delete;
  twin_run& operator=(const twin_run&) = delete;
  ~twin_run();

  /// At the states of `count` members from the `first`. The result is valid until the next call.
  const T* evaluate(const T* states, double t, index_t first, index_t count);

 private:
  void take_parameters();

  const rhs<T>& model_;
  std::shared_ptr<rhs<T>> twin_;
  std::optional<members> members_;
  std::optional<variation<T>> variation_;
  bool has_parameters_ = false;
  index_range open_{};
  member_equations equations_{};
  buffer<T> values_;
};

}  // namespace rhodes::detail
