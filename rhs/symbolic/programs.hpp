// The programs of a model's terms. Each writes a struct of equations into one of `modules`, which
// must outlive all that is made from it, and takes its kernels from the family's kernel_list.hpp.
#pragma once

#include <rhodes/core/jit/jit_module.hpp>
#include <rhodes/rhs/gaussian/process.hpp>
#include <rhodes/rhs/gaussian/program.hpp>
#include <rhodes/rhs/network/graph.hpp>
#include <rhodes/rhs/network/program.hpp>
#include <rhodes/rhs/stencil/grid.hpp>
#include <rhodes/rhs/stencil/program.hpp>
#include <rhodes/rhs/symbolic/model.hpp>
#include <rhodes/rhs/system/program.hpp>

namespace rhodes::detail::symbolic {

template <real T>
system_program<T> system_program_of(const written_model& model, jit_modules& modules,
                                    const context& ctx);

template <real T>
network_program<T> network_program_of(const written_model& model, jit_modules& modules,
                                      const context& ctx, const graph& topology, bool is_delayed);

bool has_unit_weights(const graph& topology);
/// Whether f depends on the edges.
bool reads_graph(const written_model& model);

/// Throws `input_error` for a grid that lacks an axis which the model uses.
template <real T>
stencil_program<T> stencil_program_of(const std::shared_ptr<const written_model>& shared,
                                      jit_modules& modules, const context& ctx, const grid& cells);

/// Throws `input_error` for data with other inputs than the model names.
template <real T>
covariance_program<T> covariance_program_of(const written_model& model, jit_modules& modules,
                                            const context& ctx, const gaussian_data& data);

}  // namespace rhodes::detail::symbolic
