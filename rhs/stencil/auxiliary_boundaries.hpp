#pragma once

#include <rhodes/rhs/stencil/boundaries.hpp>
#include <rhodes/rhs/stencil/program.hpp>

namespace rhodes::detail {

/// `conditions` are those of the fields so far, at one boundary across `axis`. The last comes from
/// a boundary that names no field. If that field is an auxiliary one, whose value or slope there
/// follows from the earlier conditions, it gets that instead: an insulated field's flux is zero,
/// and not flat. Throws `input_error`, naming `subject`, if it needs a condition of its own.
template <real T>
void settle_auxiliary_boundary(const stencil_program<T>& program, int axis,
                               const std::string& subject, std::vector<condition>& conditions);

}  // namespace rhodes::detail
