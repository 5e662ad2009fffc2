#include "support/problems.hpp"

#include <rhodes/rhs/network.hpp>
#include <rhodes/rhs/system.hpp>

namespace rhodes::test {
namespace {

struct uncoupled {
  template <class Value>
  RHODES_FN Value edge(Value /*own*/, Value /*other*/, auto /*edge*/) const {
    return {};
  }
};

template <class T>
RHODES_FN T scalar_slope(int which, T p, T y, double t, double from, double to) {
  if (t < from || t > to) return T(NAN);
  switch (static_cast<problem>(which)) {
    case problem::constant:
      return p;
    case problem::linear:
      return p * y;
    case problem::square:
      return p * y * y;
    case problem::power_decay:
      return -y * sqrt(y);
    case problem::bounded:
      return 1 + sqrt(1001 - y);
    case problem::cosine:
      return T(cos(t));
    case problem::forced:
      return T(sin(t)) - y;
    case problem::switched:
      return t < 0.7 ? p : -p;
    case problem::riccati:
      break;
  }
  return -y * y * T(cos(t));
}

template <class Coefficient>
struct scalar_parameters {
  int which = 0;
  Coefficient p = 1;
  double from = -1e30;
  double to = 1e30;

  void parameters(auto& visit) {
    visit("which", which);
    visit("p", p);
    visit("from", from);
    visit("to", to);
  }
};

struct scalar_equations : scalar_parameters<per_node>, uncoupled {
  template <class T>
  RHODES_FN T node(T y, T /*input*/, auto node) const {
    return scalar_slope<T>(which, node[p], y, node.time(), from, to);
  }
};

struct scalar_system_equations : scalar_parameters<double> {
  template <class T>
  RHODES_FN T derivative(T y, auto site) const {
    return scalar_slope(which, T(p), y, site.time(), from, to);
  }
};

struct arenstorf_equations : uncoupled {
  static constexpr const char* variables[] = {"x", "y", "u", "v"};
  static constexpr bool differentiable = false;

  template <class T>
  RHODES_FN vec<T, 4> derivative(vec<T, 4> own, auto /*site*/) const {
    const auto [x, y, u, v] = own.items;
    const T mu = 0.012277471;
    const T m = 1 - mu;
    const T near = (x + mu) * (x + mu) + y * y;
    const T far = (x - m) * (x - m) + y * y;
    const T d1 = near * sqrt(near);
    const T d2 = far * sqrt(far);
    return {u, v, x + 2 * v - m * (x + mu) / d1 - mu * (x - m) / d2,
            y - 2 * u - m * y / d1 - mu * y / d2};
  }

  template <class T>
  RHODES_FN vec<T, 4> node(vec<T, 4> own, vec<T, 4> /*input*/, auto node) const {
    return derivative(own, node);
  }
};

class forced final : public rhs<double> {
 public:
  forced(const rhodes::context& ctx, index_t size, bool capturable)
      : rhs(ctx, size), capturable_(capturable) {}

  void evaluate(view<const double> x, view<double> dxdt, stage_time t) override {
    context().for_each(size(), [=] RHODES_FN(index_t i) { dxdt[i] = sin(t()) - x[i]; });
  }
  [[nodiscard]] bool capturable() const override { return capturable_; }

 private:
  bool capturable_;
};

graph isolated(index_t nodes) { return {nodes, {}}; }

}  // namespace

template <real T>
std::unique_ptr<network<T>> scalar_problem(const context& ctx, problem which, index_t copies) {
  auto model = std::make_unique<network_rhs<scalar_equations, T>>(ctx, isolated(copies));
  model->set("which", static_cast<int>(which));
  return model;
}

template std::unique_ptr<network<float>> scalar_problem(const context&, problem, index_t);
template std::unique_ptr<network<double>> scalar_problem(const context&, problem, index_t);

template <real T>
std::unique_ptr<ode_system<T>> scalar_system(const context& ctx, problem which) {
  auto model = std::make_unique<system_rhs<scalar_system_equations, T>>(ctx);
  model->set("which", static_cast<int>(which));
  return model;
}

template std::unique_ptr<ode_system<float>> scalar_system(const context&, problem);
template std::unique_ptr<ode_system<double>> scalar_system(const context&, problem);

std::unique_ptr<rhs<double>> arenstorf_orbit(const context& ctx, bool as_system) {
  if (as_system) return std::make_unique<system_rhs<arenstorf_equations>>(ctx);
  return std::make_unique<network_rhs<arenstorf_equations>>(ctx, isolated(1));
}

std::unique_ptr<rhs<double>> direct_forced(const context& ctx, index_t size, bool capturable) {
  return std::make_unique<forced>(ctx, size, capturable);
}

}  // namespace rhodes::test
