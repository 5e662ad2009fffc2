// Saving chosen quantities of a run, and statistics of them over time, in place of whole states.
#pragma once

#include <rhodes/equations/definition.hpp>
#include <rhodes/integrators/solve.hpp>
#include <rhodes/integrators/sweep/options.hpp>

#include <map>

namespace rhodes {

/// What to keep; docs/outputs.md has the rules.
struct recording {
  /// Each is a field or, for a text, any expression in its names. It may follow "mean:",
  /// "variance:", "min:", "max:", "first:" or "correlation:".
  std::vector<std::string> save{};
  std::vector<index_t> sites{};  ///< Empty for all.
  /// Above 1, a save is the mean since the one before it, over so many intervals.
  index_t average = 1;
  std::optional<double> from{};  ///< Earlier saves are left out of statistics and the loss.
  /// An expression of quantities and of `data`, to be summed over sites and saves.
  std::string loss{};
  /// A row for each save, of one value or one for each site. NaN is a gap.
  std::map<std::string, std::vector<double>> data{};

  [[nodiscard]] bool empty() const { return save.empty() && loss.empty(); }
};

/// One thing that was kept. Its values are for each member, each save and each site, as far as it
/// has those. A complex one is two, whose names end in ".re" and ".im".
struct recorded {
  enum class extent { one, sites, probes, links };

  std::string name;
  bool is_over_time = false;
  extent over = extent::one;
  index_t width = 1;
  bool is_matrix = false;  ///< Of `width` by `width`.
  std::vector<double> values{};
};

/// Makes a model that differs from the recorded one only in its equations: with the same context,
/// graph or grid and boundaries, but no delays. Without `needs_edges`, any graph of so many nodes
/// will do.
template <real T>
using twin_maker =
    std::function<std::shared_ptr<rhs<T>>(const model_definition&, bool needs_edges)>;

template <real T>
class recorder {
 public:
  /// For one solve or sweep over `span`, which saves as `options` say. It changes them to the times
  /// of its samples. Without a `definition` of a text, only fields can be saved. All references
  /// must outlive this. Throws `input_error` for what cannot be saved.
  recorder(rhs<T>& model, const recording& what, time_span span, solve_options& options,
           const model_definition* definition = nullptr, const twin_maker<T>& make = {},
           const members* all = nullptr, bool keeps_rows = true);
  recorder(const recorder&) = delete;
  recorder& operator=(const recorder&) = delete;
  ~recorder();

  /// For an observer that does more; otherwise give `solve` the recorder itself, which is faster.
  /// It says whether the sample completes a save.
  bool take(const snapshot<T>& sample);
  /// Makes a sweep of `all` hand its saves to this.
  void attach(sweep_options<T>& kept);

  /// Of the saves, if the run reaches its end.
  [[nodiscard]] const std::vector<double>& times() const;
  /// Without their values.
  [[nodiscard]] const std::vector<recorded>& outline() const;
  /// In the order of `save`, and then "loss". It waits.
  [[nodiscard]] std::vector<recorded> results() const;

  // Internal.
  /// It lives as long as this, and tells `on_saves` the times of the saves that it completes.
  const detail::save_taker<T>& taker(std::function<void(std::span<const double>)> on_saves = {});
  /// The `count` saves of a solve that were completed last, of all that `is_over_time`.
  [[nodiscard]] std::vector<std::vector<double>> last_rows(index_t count) const;
  /// With a checkpoint that is being made, or that a run goes on from.
  void keep(checkpoint& made);
  void resume(const checkpoint& from);

 private:
  class machinery;
  std::unique_ptr<machinery> parts_;
};

extern template class recorder<float>;
extern template class recorder<double>;

/// A solve whose saves go to `kept`, which was made with the same model, span and options.
template <real T, class State>
solve_result<T> solve(rhs<T>& model, State&& x, time_span span, const solve_options& options,
                      recorder<T>& kept) {
  const observer<T> take = [&kept](const snapshot<T>& sample) { kept.take(sample); };
  return detail::solve_container<T>(model, x, span, options, take, nullptr, &kept.taker());
}

}  // namespace rhodes
