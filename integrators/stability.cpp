#include <rhodes/integrators/stability.hpp>

#include <rhodes/integrators/power_iteration.hpp>
#include <rhodes/methods/stability_region.hpp>

#include <algorithm>
#include <cmath>

namespace rhodes::detail {
namespace {

double two_digits_down(double value) {
  const double scale = std::pow(10, 1 - std::floor(std::log10(value)));
  return std::floor(value * scale) / scale;
}

template <real T>
class stability_check {
 public:
  stability_check(trajectory<T>& run, double dt, const std::array<view<T>, 2>& room)
      : run_(run),
        used_(*run.method),
        dt_(dt),
        real_limit_(stable_reach(used_, -1)),
        iteration_(run.f, run.current(), run.time(), {run.next(), room[0], room[1]}) {}

  void judge(scrutiny depth) {
    const estimate shown = iteration_.advance(true);
    const bool has_grown = iteration_.relative_size(shown.rate) > least_size && has_doubled(shown);
    if (!has_grown && depth == scrutiny::glance && shown.rate * abs(dt_) < real_limit_ / 2) return;
    for (int turn = 0; turn < turns_to_settle; ++turn) iteration_.advance(false);
    const estimate fastest = iteration_.advance(true);
    // A jump in f looks like a fast mode, but its rate depends on the nudge.
    iteration_.nudge_further(4);
    if (!(abs(iteration_.advance(true).rate - fastest.rate) < 0.2 * fastest.rate)) return;
    if (has_grown || is_past_limit(fastest)) fail(has_grown ? shown : fastest, fastest.rate);
    // A mode at the limit, which a nonlinear term can hold there, neither grows nor decays.
    if (depth == scrutiny::glance && shown.rate * abs(dt_) > 0.8 * real_limit_ &&
        iteration_.relative_size(shown.rate) > visible_size) {
      warn(run_.options, text("the step dt = ", abs(dt_),
                              " is close to the stability limit, and the result holds a fast "
                              "mode that it does not resolve. Try a smaller dt, such as ",
                              two_digits_down(0.6 * real_limit_ / fastest.rate)));
    }
  }

 private:
  using estimate = typename power_iteration<T>::estimate;
  static constexpr int turns_to_settle = 10;
  // How far an estimate may be too large.
  static constexpr double margin = std::is_same_v<T, float> ? 1.01 : 1.003;
  static constexpr double least_size = 1e-4;
  static constexpr double visible_size = 1e-3;

  [[nodiscard]] double excess(const estimate& mode) const {
    return mode.value ? excess_growth(used_, *mode.value * dt_ / margin) : 0;
  }

  [[nodiscard]] bool has_doubled(const estimate& mode) const {
    return std::pow(excess(mode), static_cast<double>(run_.statistics.steps)) > 2;
  }

  // Some methods let every wave grow a little. That counts only once it shows.
  [[nodiscard]] bool is_past_limit(const estimate& mode) const {
    const double z = mode.rate * abs(dt_);
    if (mode.value) return z > 0.9 && excess(mode) > 1.001;
    return z > margin * std::max(real_limit_, stable_reach(used_, {0, 1}));
  }

  [[noreturn]] void fail(const estimate& mode, double fastest_rate) const {
    const double reach = mode.value ? stable_reach(used_, *mode.value * dt_) : real_limit_;
    const double safe = 0.85 * std::min(reach / mode.rate, real_limit_ / fastest_rate);
    throw solve_error(
        ending::unstable, run_.time(),
        text("the step dt = ", abs(dt_), " is past the stability limit at t = ", run_.time(),
             ", where the solve stopped; its error grows in every step. ",
             reach < 0.1 ? text("With ", used_.name,
                                ", these waves grow even at a much smaller dt: try rk4")
                         : text("Try a smaller dt, such as ", two_digits_down(safe)),
             run_.f.forced == nullptr ? ", or an adaptive method" : ""));
  }

  trajectory<T>& run_;
  const recipe& used_;
  double dt_;
  double real_limit_;
  power_iteration<T> iteration_;
};

}  // namespace

template <real T>
void check_stability(trajectory<T>& run, double dt, scrutiny depth, std::array<view<T>, 2> room) {
  const context& ctx = run.f.context();
  // A stepper that is sparing with memory has one buffer to lend, and that will do.
  const bool is_lent = ctx.ranks().any(room[0].size() > 0);
  try {
    ctx.ranks().together([&] {
      std::array<buffer<T>, 2> more;
      for (int i = 0; i < 2 && !is_lent; ++i) {
        more[i] = buffer<T>(ctx, run.f.size());
        room[i] = more[i].values();
      }
      stability_check<T>(run, dt, room).judge(depth);
    });
  } catch (const memory_error&) {
    warn(run.options,
         text("there is no memory left to check that the steps are stable at t = ", run.time()));
  }
}

template void check_stability(trajectory<float>&, double, scrutiny, std::array<view<float>, 2>);
template void check_stability(trajectory<double>&, double, scrutiny, std::array<view<double>, 2>);

}  // namespace rhodes::detail
