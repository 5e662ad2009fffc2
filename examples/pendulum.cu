// A small system with noise of its own, and an event in a solve without that noise.
#include <rhodes/integrators/events.hpp>
#include <rhodes/integrators/solve.hpp>
#include <rhodes/rhs/system.hpp>

#include <cmath>
#include <iostream>

struct pendulum {
  static constexpr const char* variables[] = {"angle", "speed"};
  static constexpr const char* angles[] = {"angle"};
  double gravity = 9.81;
  void parameters(auto& visit) { visit("gravity", gravity); }

  template <class T>
  RHODES_FN rhodes::vec<T, 2> derivative(rhodes::vec<T, 2> x, auto /*site*/) const {
    return {x[1], -T(gravity) * rhodes::sin(x[0])};
  }

  template <class T>
  RHODES_FN rhodes::vec<T, 2> noise(rhodes::vec<T, 2> own, auto /*site*/) const {
    return {0, own[1] / 10};
  }
};

int main() try {
  const rhodes::context ctx;
  rhodes::system_rhs<pendulum> model(ctx, {.gravity = 1});
  rhodes::state<double> x(ctx, {1.0, 0.0});

  const auto angle = [] RHODES_FN(const rhodes::moment<double>& now) { return now[0]; };
  const auto hit_wall = [](const rhodes::occurrence<double>& impact) {
    impact.set(1, -0.8 * impact.get(1));
    return rhodes::reaction::go_on;
  };
  const auto bounce = rhodes::on_crossing(angle, rhodes::crossing::falling, hit_wall);
  const auto result = rhodes::solve(model, x, {0, 3}, {.noise = 0, .events = {bounce}});

  // A quarter of the period is an elliptic integral.
  const double exact = std::comp_ellint_1(std::sin(0.5));
  std::cout << "it hits the wall at t = " << result.events.at(0).time << "; exactly " << exact
            << '\n';
  return std::abs(result.events.at(0).time - exact) < 1e-5 && x.at(0) > 0 ? 0 : 1;
} catch (const std::exception& failed) {
  std::cerr << failed.what() << '\n';
  return 1;
}
