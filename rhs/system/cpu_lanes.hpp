// A system's steps on the CPU, with a member in each lane of a vector.
#pragma once

#include <rhodes/methods/member_lanes.hpp>
#include <rhodes/rhs/system/jobs.hpp>

namespace rhodes::detail {

template <class Equations, class T>
void system_lanes(const stepping_arguments<T, tableau>& given, index_t first, index_t last) {
  using problem = system_problem<Equations, T>;
  const member_equations& all = given.run.equations;
  member_lanes<problem>::run(
      given.method, given.run, first, last,
      [&all](index_t member) { return problem_of<Equations, T>(all, member); },
      [&](const problem& own, index_t member) {
        if constexpr (problem::events > 0) all.template of<Equations>(member) = own.equations;
      });
}

}  // namespace rhodes::detail
