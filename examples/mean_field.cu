// Phase oscillators that are coupled through their mean field, as in Odeint's tutorial:
// x_i' = omega_i + K R sin(psi - x_i), where R exp(i psi) is the mean of exp(i x_j).
#include <rhodes/core/reducer.hpp>
#include <rhodes/integrators/sweep.hpp>
#include <rhodes/rhs/fused_rhs.hpp>
#include <rhodes/rhs/named_parameters.hpp>

#include <cmath>
#include <complex>
#include <iostream>
#include <numbers>

struct ensemble : rhodes::fused_rhs<double>, rhodes::named_parameters<double> {
  ensemble(const rhodes::context& ctx, const std::vector<double>& omega)
      : fused_rhs(ctx, std::ssize(omega)),
        named_parameters(ctx, size(), {{"K", 1.0}, {"omega", omega}}) {}

  rhodes::reducer reduce{context()};

  void evaluate_fused(rhodes::view<const double> x, rhodes::fused_output<double>& dxdt,
                      rhodes::stage_time /*t*/) override {
    const auto coupling = number("K");
    const auto omega = array("omega");
    const auto field = reduce.mean(size(), [=] RHODES_FN(std::int64_t i) {
      return rhodes::vec<double, 2>{cos(x[i]), sin(x[i])};
    });
    dxdt.assign([=] RHODES_FN(std::int64_t i) {
      return omega[i] + coupling() * (field()[1] * cos(x[i]) - field()[0] * sin(x[i]));
    });
  }

  [[nodiscard]] bool capturable() const override { return true; }
  [[nodiscard]] bool reads_time() const override { return false; }
};

int main() try {
  // The quantiles of a Lorentzian of half-width 1, for which R tends to sqrt(1 - 2 / K).
  constexpr int n = 1000;
  std::vector<double> omega(n);
  for (int i = 0; i < n; ++i) omega[i] = std::tan(std::numbers::pi * ((i + 0.5) / n - 0.5));

  const rhodes::context ctx;
  ensemble model(ctx, omega);
  const rhodes::state<double> start(ctx, n, 0.0);
  const std::vector couplings{3.0, 4.0, 8.0};

  const auto found = rhodes::sweep(model, rhodes::members::grid({{"K", couplings}}), start, {0, 10},
                                   {.method = rhodes::method::rk4, .dt = 0.01});

  bool agrees = true;
  for (std::size_t member = 0; member < couplings.size(); ++member) {
    std::complex<double> sum;
    for (const double phase : found.final_state(member)) sum += std::polar(1.0, phase);
    const double theory = std::sqrt(1 - 2 / couplings[member]);
    std::cout << "K = " << couplings[member] << ": R = " << std::abs(sum) / n << "; in theory "
              << theory << '\n';
    agrees = agrees && std::abs(std::abs(sum) / n - theory) < 0.03;
  }
  return agrees ? 0 : 1;
} catch (const rhodes::error& failed) {
  std::cerr << failed.what() << '\n';
  return 1;
}
