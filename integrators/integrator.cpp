#include <rhodes/integrators/integrator.hpp>

#include <rhodes/integrators/drivers/solver.hpp>
#include <rhodes/integrators/events/own_events.hpp>

namespace rhodes {

template <real T>
struct integrator<T>::machinery {
  machinery(rhs<T>& model, std::function<view<T>()> finder, solve_options settings,
            bool on_default_stream)
      : ctx(model.context()),
        find_state(std::move(finder)),
        is_ordered(on_default_stream && ctx.on_gpu()),
        options(detail::options_for(model, std::move(settings))),
        run_plan(detail::plan<T>(model, options, nullptr)),
        solver(model, find_state(), options, run_plan, statistics, options.member) {}

  context ctx;
  std::function<view<T>()> find_state;  ///< An assignment may have replaced its memory.
  bool is_ordered;                      ///< With the default stream.
  solve_options options;
  solve_statistics statistics;
  detail::run_plan<T> run_plan;
  detail::solver<T> solver;
};

template <real T>
integrator<T>::integrator(rhs<T>& model, std::function<view<T>()> find_state, double start,
                          const solve_options& options, bool on_default_stream) {
  detail::require(!options.save_every && options.save_at.empty(),
                  "an integrator makes no saves: advance it to each time, and read the state");
  detail::require(!options.on_checkpoint && !options.resume,
                  "an integrator makes no checkpoints: use solve, which can resume to a later end");
  detail::require(detail::is_finite(start), "the starting time is ", start,
                  ", which is not finite");
  model.context().ranks().together([&] {
    parts_ = std::make_unique<machinery>(model, std::move(find_state), options, on_default_stream);
  });
  parts_->statistics.time = start;
}

template <real T>
integrator<T>::integrator(integrator&&) noexcept = default;
template <real T>
integrator<T>& integrator<T>::operator=(integrator&&) noexcept = default;
template <real T>
integrator<T>::~integrator() = default;

template <real T>
ending integrator<T>::advance_to(double t) {
  parts_->solver.work_on(parts_->find_state());
  const auto advance = [this, t] {
    parts_->ctx.ranks().together([this, t] { parts_->solver.advance({time(), t}, {}); });
  };
  if (parts_->is_ordered)
    detail::gpu_of(parts_->ctx).ordered_with_default_stream(advance);
  else
    advance();
  return statistics().ending;
}

template <real T>
const solve_statistics& integrator<T>::statistics() const {
  return parts_->statistics;
}

template class integrator<float>;
template class integrator<double>;

}  // namespace rhodes
