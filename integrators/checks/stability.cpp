#include <rhodes/integrators/checks/stability.hpp>

#include <rhodes/integrators/checks/culprit.hpp>
#include <rhodes/integrators/checks/power_iteration.hpp>
#include <rhodes/integrators/drivers/noise_and_delays.hpp>
#include <rhodes/integrators/drivers/tolerances.hpp>
#include <rhodes/methods/stability_region.hpp>

#include <algorithm>
#include <cmath>

namespace rhodes::detail {
namespace {

double two_digits_down(double value) {
  const double scale = std::pow(10, 1 - std::floor(std::log10(value)));
  return std::floor(value * scale) / scale;
}

struct excess_on_host {
  const method_spec* used;

  double operator()(double real, double imaginary) const {
    return excess_growth(*used, {real, imaginary});
  }
};

template <real T>
class stability_check {
 public:
  stability_check(trajectory<T>& run, double dt, const std::array<view<T>, 2>& room)
      : run_(run),
        f_(run.frozen_f()),
        used_(*run.method),
        rule_{{&used_}, dt, stable_reach(used_, -1), stable_reach(used_, {0, 1})},
        room_{run.next(), room[0], room[1]},
        is_grid_(traits_of(*run.f.model).obeys_guard) {}

  void judge(scrutiny depth) {
    if (!is_grid_ && run_.f.context().ranks().any(room_[2].size() > 0) && !is_doubtful()) return;
    power_iteration<T> iteration(f_, run_.current(), run_.time(), room_);
    const mode_estimate shown = iteration.advance(true);
    const double size = iteration.relative_size(shown.rate);
    const double z = shown.rate * abs(rule_.dt);
    bool has_grown = size > least_size && rule_.has_doubled(shown, run_.statistics.steps);
    if (!has_grown && depth == scrutiny::glance && z < rule_.real_limit / 2) return;
    const mode_estimate fastest = settle(iteration);
    if (has_grown && !is_grid_) has_grown = rule::agree(fastest, shown, 0.2) && is_linear();
    if (fastest.rate == 0) return;
    if (has_grown || rule_.is_past_limit(fastest)) fail(has_grown ? shown : fastest, fastest.rate);
    if (depth == scrutiny::glance && rule_.may_hold_state(shown) && size > visible_size)
      judge_fast_mode(shown, size);
  }

 private:
  using rule = stability_rule<T, excess_on_host>;
  static constexpr double least_size = 1e-4;
  static constexpr double visible_size = 1e-3;

  // From how fast f changes along itself. A lone wave's fields trade places, so it takes two turns.
  bool is_doubtful() {
    const context& ctx = f_.context();
    const auto [dxdt, nudged, change] = room_;
    f_.evaluate(run_.current(), dxdt, run_.time());
    const auto [size, speed] =
        vector_norms<T>::max_norms(ctx, run_.current(), dxdt.data(), nullptr).items;
    const double nudge = std::sqrt(epsilon<T>) * (size > 0 ? size : 1);
    const int turns = has_sites(*run_.f.model) ? 1 : 2;
    double length = speed;
    double gain = 1;
    for (int turn = 0; turn < turns; ++turn) {
      if (!(length > 0) || !is_finite(static_cast<T>(nudge / length))) return false;
      if (turn > 0) vector_ops<T>::add_scaled(ctx, change, change.data(), -1, dxdt.data());
      vector_ops<T>::add_scaled(ctx, nudged, run_.current().data(), nudge / length,
                                turn == 0 ? dxdt.data() : change.data());
      f_.evaluate(nudged, change, run_.time());
      length = vector_norms<T>::max_norms(ctx, change, change.data(), dxdt.data())[1];
      gain *= length / nudge;
    }
    return rule_.is_doubtful(std::pow(gain, 1.0 / turns), run_.statistics.steps);
  }

  bool is_linear() {
    const context& ctx = f_.context();
    const buffer<T> found(ctx, f_.size());
    const view<T> scaled = room_[0];
    const view<T> sum = room_[1];
    const auto add_f = [&](double share, double weight) {
      vector_ops<T>::add_scaled(ctx, scaled, nullptr, share, run_.current().data());
      f_.evaluate(scaled, found.values(), run_.time());
      vector_ops<T>::add_scaled(ctx, sum, sum.data(), weight, found.data());
      return vector_norms<T>::max_norm(ctx, sum);
    };
    f_.evaluate(run_.current(), sum, run_.time());
    const double change = add_f(0, -1);
    add_f(0, 2);
    return rule::is_linear(add_f(0.5, -2), change);
  }

  // The fastest mode. A jump in f looks like one too, but its rate depends on the nudge: that is 0.
  static mode_estimate settle(power_iteration<T>& iteration) {
    constexpr int turns_to_settle = 10;
    for (int turn = 0; turn < turns_to_settle; ++turn) iteration.advance(false);
    const mode_estimate fastest = iteration.advance(true);
    iteration.nudge_further(4);
    return rule::agree(fastest, iteration.advance(true), 0.2) ? fastest : mode_estimate();
  }

  // The result holds a mode near the limit, which the equations would long have damped. A nonlinear
  // term may hold an unstable mode there, so the state without it is judged too.
  void judge_fast_mode(const mode_estimate& shown, double size) {
    const buffer<T> smoothed(f_.context(), f_.size());
    f_.evaluate(run_.current(), smoothed.values(), run_.time());
    vector_ops<T>::add_scaled(f_.context(), smoothed.values(), run_.current().data(),
                              -1 / shown.real, smoothed.data());
    power_iteration<T> iteration(f_, smoothed.values(), run_.time(), room_);
    const mode_estimate fastest = settle(iteration);
    const bool is_noisy = run_.f.forced != nullptr && run_.f.forced->is_noisy();
    if (rule_.is_past_limit(fastest)) fail(fastest, fastest.rate);
    if (is_noisy || !is_left_undamped(rule_, shown.rate, size, run_.statistics.steps)) return;
    throw solve_error(
        ending::unstable, run_.time(),
        text("the step dt = ", abs(rule_.dt), " is at the stability limit at t = ", run_.time(),
             ", and leaves a fast mode that the equations would damp. ",
             "Try a smaller dt, such as ", two_digits_down(0.6 * rule_.real_limit / shown.rate)));
  }

  [[noreturn]] void fail(const mode_estimate& mode, double fastest_rate) const {
    const double reach =
        mode.has_value() ? stable_reach(used_, std::complex(mode.real, mode.imaginary) * rule_.dt)
                         : rule_.real_limit;
    const double safe = 0.85 * std::min(reach / mode.rate, rule_.real_limit / fastest_rate);
    const bool has_past = run_.f.forced != nullptr && run_.f.forced->has_past();
    throw solve_error(
        ending::unstable, run_.time(),
        text("the step dt = ", abs(rule_.dt), " is past the stability limit at t = ", run_.time(),
             ", where the solve stopped; its error grows in every step. ",
             has_past ? "" : name_culprit(run_, rule_.dt),
             reach < 0.1 ? text("With ", used_.name,
                                ", these waves grow even at a much smaller dt: try rk4")
                         : text("Try a smaller dt, such as ", two_digits_down(safe)),
             run_.f.forced == nullptr ? ", or an adaptive method" : ""));
  }

  trajectory<T>& run_;
  counted_rhs<T> f_;
  const method_spec& used_;
  rule rule_;
  std::array<view<T>, 3> room_;
  bool is_grid_;
};

}  // namespace

template <real T>
void check_stability(trajectory<T>& run, double dt, scrutiny depth, std::array<view<T>, 2> room) {
  const context& ctx = run.f.context();
  // A stepper that is sparing with memory has one buffer to lend, which will do at a cost in time.
  const bool is_enough =
      ctx.ranks().any(room[0].size() > 0) &&
      !(run.statistics.path == path::resident && traits_of(*run.f.model).obeys_guard) &&
      (has_sites(*run.f.model) || run.f.size() > tuning::cpu_grain) &&
      (run.f.forced == nullptr || !run.f.forced->has_past());
  ctx.ranks().together([&] {
    std::array<buffer<T>, 2> more;
    for (int i = 0; i < 2 && !is_enough; ++i) {
      if (room[i].size() > 0) continue;
      more[i] = buffer<T>(ctx, run.f.size());
      room[i] = more[i].values();
    }
    stability_check<T>(run, dt, room).judge(depth);
  });
}

template <real T>
bool is_getting_smoother(trajectory<T>& run, view<const T> earlier) {
  const layout& shape = run.f.model->layout();
  return std::ranges::all_of(shape.fields, [&](const std::string& name) {
    const field_range field = shape.find(name);
    const auto [now, before] =
        vector_norms<T>::roughness(run.f.context(), run.current().part(field.first, field.count),
                                   earlier.data() + field.first)
            .items;
    return now < 0.99 * before;
  });
}

template void check_stability(trajectory<float>&, double, scrutiny, std::array<view<float>, 2>);
template void check_stability(trajectory<double>&, double, scrutiny, std::array<view<double>, 2>);
template bool is_getting_smoother(trajectory<float>&, view<const float>);
template bool is_getting_smoother(trajectory<double>&, view<const double>);

}  // namespace rhodes::detail
