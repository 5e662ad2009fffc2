// Equations with noise of their own, compiled once for the tests of noise and of delays.
#pragma once

#include <rhodes/rhs/network/network.hpp>
#include <rhodes/rhs/stencil/stencil.hpp>
#include <rhodes/rhs/system/system.hpp>

namespace rhodes::test {

/// dx_i = (rate x_i + sum_j A_ij x_j) dt + x_i dW_i
std::unique_ptr<network<double>> linear_network(const context& ctx, const graph& topology,
                                                double rate, const network_options& options = {});
/// du = (rate u + diffusivity lap u) dt + u dW, in two dimensions.
std::unique_ptr<stencil<double>> linear_stencil(const context& ctx, const grid& cells, double rate,
                                                double diffusivity = 0,
                                                const stencil_options& options = {});
/// dx = rate x dt + x dW, for five variables.
std::unique_ptr<ode_system<double>> linear_system(const context& ctx, double rate);
/// The same as a plain subclass of `rhs`.
std::unique_ptr<rhs<double>> linear_subclass(const context& ctx, index_t size, double rate);
/// dy = -pull sin(y) dt + dW, and area' = y.
std::unique_ptr<ode_system<double>> pulled_system(const context& ctx, double pull);

}  // namespace rhodes::test
