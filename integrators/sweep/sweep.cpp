#include <rhodes/integrators/sweep.hpp>

#include <rhodes/integrators/events/own_events.hpp>
#include <rhodes/integrators/sweep/rank_chunks.hpp>
#include <rhodes/integrators/sweep/runner.hpp>
#include <rhodes/integrators/sweep/variation.hpp>
#include <rhodes/integrators/vectors/vector_ops.hpp>

namespace rhodes::detail {
namespace {

template <real T>
void check(const sweep_problem<T>& problem) {
  const auto& [model, all, starts, span, options, kept] = problem;
  require(!model.layout().is_split(),
          "a sweep shares out its members, and so needs a whole model: build that on "
          "context::alone(), and give the ranks in the sweep's options");
  const index_t size = model.size();
  require(size > 0, "the model's state is empty, so there is nothing to sweep");
  require(
      starts.size() == size || (starts.size() % size == 0 && starts.size() / size == all.size()),
      "the starts have ", starts.size(), " values: give the ", size,
      " of one state, or a state for each of the ", all.size(), " members");
  require_memory(model.context(), starts, "the starting state");
  require(vector_norms<T>::all_finite(model.context(), starts),
          "the starting state has a value that is not finite");
  require(options.member == 0, "a sweep numbers its members itself, so `member` must be 0");
  require(kept.saves_into.size() == 0 ||
              (kept.ranks.size() == 1 && !options.on_checkpoint && !options.resume),
          "saves_into cannot be combined with checkpoints or ranks: use keep_saves or on_save");
  require(kept.chunk >= 0, "a chunk cannot have ", kept.chunk, " members");
  const double from = kept.summarise_from.value_or(span.start);
  const double last = options.save_at.empty() ? span.end : options.save_at.back();
  require(!kept.summarise_from || (is_finite(from) && direction_of(span) * (last - from) >= 0),
          "the summaries start at ", from, ", which is after the last save at ", last);
}

template <real T>
sweep_result<T> run(const sweep_problem<T>& problem) {
  const std::optional<checkpoint>& resume = problem.options.resume;
  const bool is_shared = resume && has_rank_chunks(*resume);
  const bool has_new_end = resume && resume->number("end") != problem.span.end;
  require(!is_shared || !has_new_end, "a sweep that several ranks have run cannot get another end");
  if (is_shared || (problem.kept.ranks.size() > 1 && !has_new_end))
    return run_across_ranks(problem);
  // Members that go on to a later end are all in one chunk.
  if (problem.kept.ranks.rank() > 0) return {};
  return run_members(problem, {0, problem.all.size()});
}

}  // namespace

template <real T>
sweep_result<T> sweep_view(rhs<T>& model, const members& all, view<const T> starts, time_span span,
                           const solve_options& options, const sweep_options<T>& kept) {
  sweep_result<T> result;
  kept.ranks.together([&] {
    solve_options settings = options_for(model, options);
    if (const auto* named = store_of(model); named != nullptr && named->text_hash() == 0)
      std::ranges::copy(swept_knots(named->list(), all), std::back_inserter(settings.stop_at));
    const sweep_problem<T> problem{model, all, starts, span, settings, kept};
    check(problem);
    if (setting_axis(model, all, "noise") != nullptr) {
      require(!options.noise, "the noise is both swept and given");
      settings.noise = 1;
    }
    result = run(problem);
  });
  return result;
}

template sweep_result<float> sweep_view(rhs<float>&, const members&, view<const float>, time_span,
                                        const solve_options&, const sweep_options<float>&);
template sweep_result<double> sweep_view(rhs<double>&, const members&, view<const double>,
                                         time_span, const solve_options&,
                                         const sweep_options<double>&);

}  // namespace rhodes::detail
