#pragma once

#include <rhodes/rhs/fast_paths.hpp>
#include <rhodes/rhs/stencil/domain.hpp>

namespace rhodes::detail {

/// Launches `march_kernel` or `tile_kernel`, or knows why it cannot. It takes no memory.
template <real T>
class marching {
 public:
  /// `where` must outlive this.
  marching(const context& ctx, const stencil_program<T>& program, const domain<T>& where);

  [[nodiscard]] resident_plan plan(const tableau& method, bool is_noisy) const;
  void run(const parameter_store<T>& parameters, const tableau& method, const step_run& steps,
           const step_noise<T>& noise, T* from, T* to, guard_state* guard) const;

 private:
  struct launcher {
    compiled_trip compiled;
    launch_shape shape;  ///< Cooperative if all its blocks are resident at once.
    trip_arguments<T> arguments;
  };

  void add_launcher(compiled_trip compiled) const;
  [[nodiscard]] const launcher* find(const tableau& method, bool is_noisy) const;

  context context_;
  const domain<T>& where_;
  int fields_;
  std::string why_not_;
  // Trying a text model's kernel compiles it, so each waits until a method needs it.
  mutable std::vector<compiled_trip> untried_;
  mutable std::vector<launcher> launchers_;
};

}  // namespace rhodes::detail
