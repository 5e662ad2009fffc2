// Fit a covariance function of your own from many starts: a wave that loses its phase, and noise.
#include <rhodes/core/random.hpp>
#include <rhodes/integrators/fit.hpp>
#include <rhodes/rhs/gaussian.hpp>

#include <cmath>
#include <iostream>

struct fading_wave {
  static constexpr const char* hyperparameters[] = {"variance", "memory", "frequency", "noise"};

  template <class T>
  [[nodiscard]] RHODES_FN T covariance(auto a, auto b, auto theta) const {
    const T lag = rhodes::abs(a[0] - b[0]);
    const T wave = theta[0] * rhodes::exp(-lag / theta[1]) * rhodes::cos(lag * theta[2]);
    return a == b ? wave + theta[3] : wave;
  }
};

int main() try {
  rhodes::gaussian_data data;
  for (int i = 0; i < 60; ++i) {
    data.inputs.push_back(0.2 * i);
    data.y.push_back(std::sin(3 * 0.2 * i) + 0.1 * rhodes::random_sequence{}.normal(i));
  }

  const rhodes::context ctx;
  rhodes::gaussian_process_rhs<fading_wave> model(ctx, data, 64);
  model.bound("frequency", 0.1, 15);  // Higher ones are aliases of these.
  rhodes::state<double> theta = model.starts();
  const rhodes::fit_result result = rhodes::fit(model, theta);

  const std::vector<double> best = model.values(theta, result.best);
  const rhodes::prediction next = model.predict(best, std::vector{13.0});
  std::cout << "log likelihood " << result.members[result.best].height << " at the frequency "
            << best[2] << "; y(13) = " << next.mean[0] << " +- " << std::sqrt(next.variance[0])
            << '\n';
  return std::abs(best[2] - 3) < 0.05 && std::abs(next.mean[0] - std::sin(39.0)) < 0.15 ? 0 : 1;
} catch (const rhodes::error& failed) {
  std::cerr << failed.what() << '\n';
  return 1;
}
