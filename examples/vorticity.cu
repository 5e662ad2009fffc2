// Plane flow in passes: the stream function from the vorticity, then the velocity, then the
// transport. It is checked against a Taylor-Green vortex that drifts along x.
#include "poisson.hpp"

#include <rhodes/integrators/solve.hpp>
#include <rhodes/rhs/stencil.hpp>

#include <iostream>
#include <numbers>

struct vorticity_equations {
  static constexpr const char* fields[] = {"omega"};
  static constexpr int order = 4;
  struct stream_function : rhodes::pass<rhodes::pass_kind::called> {
    static constexpr const char* fields[] = {"psi"};
  };
  struct velocity : rhodes::pass<> {
    static constexpr const char* fields[] = {"u", "v"};
  };
  using passes = rhodes::passes<stream_function, velocity>;

  double viscosity = 0.1;
  double drift = 1;

  void parameters(auto& visit) {
    visit("viscosity", viscosity);
    visit("drift", drift);
  }

  template <class T>
  RHODES_FN rhodes::vec<T, 2> fill(velocity /*pass*/, auto /*omega*/, auto psi,
                                   auto /*site*/) const {
    return {T(drift) + rhodes::partial(psi, 1), -rhodes::partial(psi, 0)};
  }

  template <class T>
  RHODES_FN T cell(auto omega, auto /*psi*/, auto u, auto v, auto /*site*/) const {
    return T(viscosity) * rhodes::laplacian(omega) - u() * rhodes::partial(omega, 0) -
           v() * rhodes::partial(omega, 1);
  }
};

class plane_flow : public rhodes::stencil_rhs<vorticity_equations, 2> {
 public:
  plane_flow(const rhodes::context& ctx, int n)
      : stencil_rhs(ctx, {.x = {n, 2 * std::numbers::pi / n}, .y = {n, 2 * std::numbers::pi / n}}),
        poisson_(ctx, n) {}

 private:
  void call_pass(const rhodes::pass_call<double>& pass) override {
    poisson_.solve(pass.input("omega"), pass.output);
  }

  poisson_solver poisson_;
};

int main() try {
  const rhodes::context ctx;
  plane_flow model(ctx, 64);
  const auto vortex = [&](double t, double amplitude, double (*across)(double)) {
    return model.grid().sample([=](double x, double y) {
      return amplitude * std::exp(-0.2 * t) * std::sin(x - t) * across(y);
    });
  };
  rhodes::state<double> omega(ctx, vortex(0, 2, std::sin));
  rhodes::solve(model, omega, {0, 2}, {.method = rhodes::method::rk4, .dt = 0.02});

  const auto error_of = [&](const char* name, double offset, const std::vector<double>& exact) {
    const std::vector<double> found = ctx.to_host(model.field(name, omega, 2));
    double error = 0;
    for (std::size_t i = 0; i < found.size(); ++i)
      error = rhodes::max(error, std::abs(found[i] - offset - exact[i]));
    std::cout << "the largest error in " << name << " is " << error << '\n';
    return error;
  };
  const double vorticity_error = error_of("omega", 0, vortex(2, 2, std::sin));
  const double velocity_error = error_of("u", 1, vortex(2, 1, std::cos));
  return vorticity_error < 2e-5 && velocity_error < 2e-5 ? 0 : 1;
} catch (const rhodes::error& failed) {
  std::cerr << failed.what() << '\n';
  return 1;
}
