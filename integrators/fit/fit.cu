#include <rhodes/integrators/fit.hpp>

#include <rhodes/integrators/fit/ascent.hpp>
#include <rhodes/linalg/linalg.hpp>
#include <rhodes/rhs/objective.hpp>

#include <array>
#include <chrono>
#include <numeric>

namespace rhodes {

std::string_view name_of(fit_status which) {
  constexpr std::array names{"converged", "stalled", "ran out of steps", "could not start"};
  return names.at(static_cast<std::size_t>(which));
}

namespace detail {
namespace {

// The members that still move take their steps side by side.
template <real T>
class fitting {
 public:
  fitting(rhs<T>& model, objective<T>& flow, view<T> x, double tolerance,
          std::function<void()> on_progress)
      : context_(model.context().alone()),
        flow_(flow),
        members_(model.layout().sites),
        n_(static_cast<int>(x.size() / members_)),
        limits_(context_, flow.limits()),
        listed_(context_, members_),
        optimisers_(zeroed_buffer<optimiser>(context_, members_)),
        states_(context_, 3 * x.size()),
        heights_(context_, members_),
        squares_(context_, 2 * x.size() * n_),
        steps_(context_, x.size()),
        work_{n_,
              tolerance,
              limits_.data(),
              listed_.data(),
              optimisers_.data(),
              columns(x),
              columns(state(0)),
              columns(state(1)),
              columns(state(2)),
              heights_.data(),
              square(0),
              square(1),
              gapless(steps_.values(), members_, n_, 1)},
        moving_(members_),
        on_progress_(std::move(on_progress)) {
    std::iota(moving_.begin(), moving_.end(), 0);
  }

  std::vector<optimiser> run(index_t max_steps) {
    context_.for_each(members_, try_starts<T>{work_});
    value_and_gradient(list());
    context_.for_each(members_, begin_ascent<T>{work_});
    for (index_t attempt = 0;; ++attempt) {
      std::vector<optimiser> all = context_.to_host(optimisers_.values());
      std::erase_if(moving_, [&all](index_t m) { return !all[m].moving; });
      if (moving_.empty() || attempt == max_steps) return all;
      step(list());
    }
  }

 private:
  [[nodiscard]] view<T> state(int which) const {
    return states_.values().part(which * members_ * n_, members_ * n_);
  }
  [[nodiscard]] batch<T> columns(view<T> fields) const {
    return {fields.data(), members_, n_, 1, 1, static_cast<int>(members_), 1};
  }
  [[nodiscard]] batch<double> square(int which) const {
    return gapless(squares_.values(), 2 * members_, n_, n_).members(which * members_, members_);
  }

  [[nodiscard]] view<const index_t> list() const {
    copy_bytes(context_, moving_.data(), listed_.data(), moving_.size() * sizeof(index_t));
    return listed_.values().part(0, std::ssize(moving_));
  }

  void value_and_gradient(view<const index_t> listed) {
    using clock = std::chrono::steady_clock;
    // A GPU takes them all at once, since its kernels depend on their number.
    const bool is_divided = on_progress_ && !context_.on_gpu();
    for (index_t first = 0, count = 0; first < listed.size(); first += count) {
      count = std::min(is_divided ? piece_ : members_, listed.size() - first);
      const clock::time_point began = clock::now();
      flow_.value_and_gradient(state(1), listed.part(first, count), heights_.values(), state(2));
      if (count == piece_ && clock::now() - began < std::chrono::milliseconds(100)) piece_ *= 2;
      if (on_progress_) on_progress_();
    }
  }

  // A system that cannot be solved leaves NaN in its step.
  void step(view<const index_t> listed) {
    const index_t count = listed.size();
    const batch<double> system = work_.system.members(0, count);
    const batch<double> sides = work_.step.members(0, count);
    context_.for_each(count * n_, pose_steps<T>{work_});
    static_cast<void>(linalg::cholesky(context_, system, system));
    static_cast<void>(linalg::cholesky_solve(context_, system, sides, sides));
    context_.for_each(count, take_trials<T>{work_});
    value_and_gradient(listed);
    context_.for_each(count, review_trials<T>{work_});
  }

  context context_;
  objective<T>& flow_;
  index_t members_;
  int n_;
  buffer<vec<T, 2>> limits_;
  buffer<index_t> listed_;
  buffer<optimiser> optimisers_;
  buffer<T> states_;
  buffer<T> heights_;
  buffer<double> squares_;
  buffer<double> steps_;
  ascent<T> work_;
  std::vector<index_t> moving_;
  std::function<void()> on_progress_;
  index_t piece_ = context_.threads();  ///< The members between two calls of that.
};

}  // namespace

template <real T>
fit_result fit_view(rhs<T>& model, view<T> x, const fit_options& options) {
  auto* flow = dynamic_cast<objective<T>*>(&model);
  if (flow == nullptr)
    throw input_error("fit takes a Gaussian process; use solve for other models");
  model.check(x, "the state");
  const double tolerance = options.tolerance.value_or(number_format<T>::single ? 1e-2 : 1e-4);
  require(tolerance >= 0 && is_number(tolerance),
          "the tolerance must be finite and not negative, not ", tolerance);
  require(options.max_steps >= 0, "max_steps must not be negative, and is ", options.max_steps);

  fit_result result{.members = {}, .best = -1};
  const communicator& ranks = model.context().ranks();
  ranks.together([&] {
    if (x.size() == 0) return;
    for (const optimiser& each :
         fitting<T>(model, *flow, x, tolerance, options.on_progress).run(options.max_steps))
      result.members.push_back(each.result);
  });
  result.members = ranks.join(std::move(result.members));
  for (index_t m = 0; m < std::ssize(result.members); ++m) {
    const fitted_member& each = result.members[m];
    const bool leads = result.best < 0 || each.height > result.members[result.best].height;
    if (each.status != fit_status::bad_start && leads) result.best = m;
  }
  if (result.best >= 0) return result;
  throw solve_error(
      ending::not_finite, 0,
      text("the covariance is not positive definite, or not finite, at any start. Add "
           "noise to it or start with more",
           number_format<T>::single ? ", or use double" : ""));
}

template fit_result fit_view(rhs<float>&, view<float>, const fit_options&);
template fit_result fit_view(rhs<double>&, view<double>, const fit_options&);

}  // namespace detail
}  // namespace rhodes
