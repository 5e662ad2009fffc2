// Lorenz's Lyapunov exponents. Each member carries an orthonormal frame along its orbit and sums
// how fast each axis is stretched. The published values are 0.906, 0 and -14.572 (J. C. Sprott).
#include <rhodes/integrators/sweep.hpp>
#include <rhodes/models/lorenz.hpp>
#include <rhodes/rhs/system.hpp>

#include <cmath>
#include <iostream>

using rhodes::vec;

// The state is a point, the frame's three axes, and the logarithms of their growth.
struct lorenz_with_frame {
  static constexpr int size = 15;
  static constexpr bool differentiable = false;

  template <class T>
  RHODES_FN vec<T, size> derivative(vec<T, size> x, auto site) const {
    vec<T, size> slope{};
    const T* axes = &x[3];
    // moved[i][j] is the part along axis i of the Jacobian times axis j.
    T moved[3][3] = {};
    T overlap[3][3] = {};
    for (int j = 0; j < 3; ++j) {
      vec<rhodes::dual<T>, 3> point;
      for (int k = 0; k < 3; ++k) point[k] = {x[k], axes[3 * j + k]};
      const auto flow = rhodes::models::lorenz_equations().derivative(point, site);
      for (int k = 0; k < 3; ++k) {
        slope[k] = flow[k].value;
        for (int i = 0; i < 3; ++i) {
          moved[i][j] += axes[3 * i + k] * flow[k].derivative;
          overlap[i][j] += axes[3 * i + k] * axes[3 * j + k];
        }
      }
    }
    for (int j = 0; j < 3; ++j) {
      slope[12 + j] = moved[j][j];
      for (int i = 0; i < 3; ++i) {
        // The frame turns, and is pulled back where rounding has bent it.
        const T turn = i > j ? moved[i][j] : i < j ? -moved[j][i] : 0;
        const T pull = (i == j ? 1 : 0) - overlap[i][j];
        for (int k = 0; k < 3; ++k) slope[3 + 3 * j + k] += (turn + pull) * axes[3 * i + k];
      }
    }
    return slope;
  }
};

int main() try {
  const rhodes::context ctx;
  rhodes::system_rhs<lorenz_with_frame> model(ctx);
  const rhodes::state<double> start(ctx, {1, 1, 20, 1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0});
  const auto orbits = rhodes::members(16).vary("x", [&](auto member, auto i) {
    return start.at(i) + (i == 0 ? 0.1 * static_cast<double>(member) : 0);
  });

  constexpr double transient = 100;
  constexpr double end = 5100;
  const auto result = rhodes::sweep(model, orbits, start, {0, end},
                                    {.rtol = 1e-8, .atol = 1e-8, .save_at = {transient}});

  const double published[] = {0.906, 0, -14.572};
  bool agrees = result.failure_count() == 0;
  for (int k = 0; k < 3; ++k) {
    double growth = 0;
    for (int member = 0; member < orbits.size(); ++member)
      growth += result.final_state(member)[12 + k] - result.saved(member, 0)[12 + k];
    const double exponent = growth / (static_cast<double>(orbits.size()) * (end - transient));
    std::cout << exponent << '\n';
    agrees = agrees && std::abs(exponent - published[k]) < 3e-3;
  }
  return agrees ? 0 : 1;
} catch (const rhodes::error& failed) {
  std::cerr << failed.what() << '\n';
  return 1;
}
