// A small system with an event: a ball that keeps a share of its speed at each bounce, swept over
// that share. The bounces accumulate at a known time, where each member ends.
#include <rhodes/integrators/sweep.hpp>
#include <rhodes/rhs/system.hpp>

#include <cmath>
#include <iostream>

using rhodes::vec;

struct ball {
  static constexpr const char* variables[] = {"height", "speed"};
  static constexpr rhodes::crossing events[] = {rhodes::crossing::falling};
  double gravity = 9.81;
  double kept = 0.8;

  void parameters(auto& visit) {
    visit("gravity", gravity);
    visit("kept", kept);
  }

  template <class T>
  RHODES_FN vec<T, 2> derivative(vec<T, 2> x, auto /*site*/) const {
    return {x[1], T(-gravity)};
  }

  template <class T>
  RHODES_FN T event(vec<T, 2> x, auto /*site*/) const {
    return x[0];
  }

  template <class T>
  RHODES_FN rhodes::reaction react(int /*event*/, vec<T, 2>& x, auto /*site*/) const {
    x[1] *= T(-kept);
    return rhodes::reaction::go_on;
  }
};

int main() try {
  const rhodes::context ctx;
  rhodes::system_rhs<ball> model(ctx);
  const auto shares = rhodes::sweep_axis::evenly("kept", 0.5, 0.9, 5);
  const auto result = rhodes::sweep(model, rhodes::members::grid({shares}),
                                    rhodes::state<double>(ctx, {1, 0}), {0, 20});

  bool agrees = true;
  for (int member = 0; member < result.size(); ++member) {
    const double kept = shares.value_of(member);
    const double rest = std::sqrt(2 / 9.81) * (1 + kept) / (1 - kept);
    std::cout << result.describe(member) << "; exactly " << rest << '\n';
    const rhodes::member_report& report = result.reports()[member];
    agrees = agrees && report.ending == rhodes::ending::events_accumulate &&
             std::abs(report.time - rest) < 1e-4;
  }
  return agrees ? 0 : 1;
} catch (const rhodes::error& failed) {
  std::cerr << failed.what() << '\n';
  return 1;
}
