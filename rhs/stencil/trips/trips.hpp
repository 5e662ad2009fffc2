#pragma once

#include <rhodes/rhs/stencil/trips/choice.hpp>

#include <map>

namespace rhodes::detail {

/// Plans and compiles a stencil's trips, once for each request.
template <real T>
class stencil_trips {
 public:
  /// All must outlive this. `walls` has the pointers to the boundaries in the context's memory.
  /// `part` is null unless the grid is split, and every rank then makes each call.
  stencil_trips(const context& ctx, const stencil_program<T>& program, const domain<T>& where,
                const parameter_store<T>& parameters, const apply_arguments<T>& walls,
                const slab<T>* part);

  [[nodiscard]] planned_trips<T> plan(const trip_request& request) const;
  /// Whether `temporal_blocking` is faster, if it is possible.
  [[nodiscard]] bool yields_to_temporal_blocks(const trip_request& request) const;

 private:
  class launcher;

  [[nodiscard]] std::unique_ptr<launcher> build(const trip_problem& problem,
                                                const trip_request& request) const;

  context context_;
  const stencil_program<T>& program_;
  const parameter_store<T>& parameters_;
  const slab<T>* part_;
  trip_problem problem_;
  trip_arguments<T> arguments_;
  mutable std::map<std::string, std::unique_ptr<step_trips<T>>> planned_;
};

}  // namespace rhodes::detail
