// A text model's tables of kernels. Each is filled from its family's kernel_list.hpp.
#pragma once

#include <rhodes/core/jit/jit_module.hpp>
#include <rhodes/equations/language/model.hpp>
#include <rhodes/integrators/options.hpp>
#include <rhodes/rhs/gaussian/process.hpp>
#include <rhodes/rhs/gaussian/program.hpp>
#include <rhodes/rhs/network/graph.hpp>
#include <rhodes/rhs/network/program.hpp>
#include <rhodes/rhs/stencil/grid.hpp>
#include <rhodes/rhs/stencil/program.hpp>
#include <rhodes/rhs/system/program.hpp>

namespace rhodes::detail::symbolic {

/// It must outlive all that is made from it.
struct compiled_text {
  written_model model;
  jit_modules code{};
};

template <real T>
system_program<T> system_program_of(compiled_text& from, const context& ctx);

template <real T>
network_program<T> network_program_of(compiled_text& from, const context& ctx,
                                      const graph& topology, bool is_delayed);

bool has_unit_weights(const graph& topology);

/// Throws `input_error` for a grid that lacks an axis which the model uses.
template <real T>
stencil_program<T> stencil_program_of(compiled_text& from, const context& ctx, const grid& cells,
                                      const std::vector<boundary>& walls);

/// Throws `input_error` for data with other inputs than the model names.
template <real T>
covariance_program<T> covariance_program_of(compiled_text& from, const context& ctx,
                                            const gaussian_data& data);

/// The events of a network or a stencil, which watch each site and act on the host. `model` has
/// parameters, and must outlive them.
template <real T>
std::vector<event> site_events_of(compiled_text& from, rhs<T>& model);

}  // namespace rhodes::detail::symbolic
