#include "support/forced_models.hpp"

#include <rhodes/rhs/network.hpp>
#include <rhodes/rhs/stencil.hpp>
#include <rhodes/rhs/system.hpp>

namespace rhodes::test {
namespace {

struct growth {
  double rate = 0;
  double diffusivity = 0;
  void parameters(auto& visit) {
    visit("rate", rate);
    visit("diffusivity", diffusivity);
  }

  template <class Value>
  RHODES_FN Value noise(Value x, auto /*site*/) const {
    return x;
  }
};

struct growth_on_nodes : growth {
  template <class T>
  RHODES_FN T edge(T /*own*/, T other, auto edge) const {
    return edge.weight() * other;
  }
  template <class T>
  RHODES_FN T node(T own, T input, auto /*node*/) const {
    return T(rate) * own + input;
  }
};

struct growth_on_cells : growth {
  static constexpr const char* fields[] = {"u"};

  template <class T>
  RHODES_FN T cell(auto u, auto /*site*/) const {
    return T(rate) * u() + T(diffusivity) * laplacian(u);
  }
};

struct growth_in_a_thread : growth {
  static constexpr int size = 5;
  static constexpr bool differentiable = false;

  template <class T>
  RHODES_FN vec<T, size> derivative(vec<T, size> x, auto /*site*/) const {
    return T(rate) * x;
  }
};

struct pulled {
  static constexpr const char* variables[] = {"y", "area"};
  static constexpr bool differentiable = false;
  double pull = 0;
  void parameters(auto& visit) { visit("pull", pull); }

  template <class T>
  RHODES_FN vec<T, 2> derivative(vec<T, 2> x, auto /*site*/) const {
    return {-T(pull) * rhodes::sin(x[0]), x[0]};
  }
  template <class T>
  RHODES_FN vec<T, 2> noise(auto /*site*/) const {
    return {1, 0};
  }
};

struct scaling {
  view<const double> x;
  view<double> out;
  double factor;
  RHODES_FN void operator()(index_t i) const { out[i] = factor * x[i]; }
};

class plain_growth : public rhs<double>, public with_noise<double> {
 public:
  plain_growth(const rhodes::context& ctx, index_t size, double rate)
      : rhs(ctx, size), rate_(rate) {}

  void evaluate(view<const double> x, view<double> dxdt, stage_time /*t*/) override {
    context().for_each(size(), scaling{x, dxdt, rate_});
  }
  void noise(view<const double> x, view<double> amplitude, stage_time /*t*/) override {
    context().for_each(size(), scaling{x, amplitude, 1});
  }
  [[nodiscard]] bool capturable() const override { return true; }

 private:
  double rate_;
};

}  // namespace

std::unique_ptr<network<double>> linear_network(const context& ctx, const graph& topology,
                                                double rate, const network_options& options) {
  return std::make_unique<network_rhs<growth_on_nodes>>(ctx, topology, growth_on_nodes{{rate}},
                                                        options);
}

std::unique_ptr<stencil<double>> linear_stencil(const context& ctx, const grid& cells, double rate,
                                                double diffusivity,
                                                const stencil_options& options) {
  return std::make_unique<stencil_rhs<growth_on_cells, 2>>(
      ctx, cells, growth_on_cells{{rate, diffusivity}}, options);
}

std::unique_ptr<ode_system<double>> linear_system(const context& ctx, double rate) {
  return std::make_unique<system_rhs<growth_in_a_thread>>(ctx, growth_in_a_thread{{rate}});
}

std::unique_ptr<rhs<double>> linear_subclass(const context& ctx, index_t size, double rate) {
  return std::make_unique<plain_growth>(ctx, size, rate);
}

std::unique_ptr<ode_system<double>> pulled_system(const context& ctx, double pull) {
  return std::make_unique<system_rhs<pulled>>(ctx, pulled{pull});
}

}  // namespace rhodes::test
