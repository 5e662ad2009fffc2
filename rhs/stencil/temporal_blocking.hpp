#pragma once

#include <rhodes/rhs/model_kernels.hpp>
#include <rhodes/rhs/stencil/domain.hpp>

namespace rhodes::detail {

/// Launches `streaming_kernel` or `tile_kernel`, or knows why it cannot. It takes no memory.
template <real T>
class temporal_blocking {
 public:
  /// `where` must outlive this.
  temporal_blocking(const context& ctx, const stencil_program<T>& program, const domain<T>& where);

  [[nodiscard]] resident_plan plan(const tableau& method, bool is_noisy) const;
  void run(const parameter_store<T>& parameters, const tableau& method, const step_run& steps,
           const step_noise<T>& noise, T* from, T* to, guard_state* guard) const;

 private:
  struct launcher {
    compiled_temporal_block compiled;
    launch_shape shape;  ///< Cooperative if all its blocks are resident at once.
    block_arguments<T> arguments;
  };

  void add_launcher(compiled_temporal_block compiled) const;
  [[nodiscard]] const launcher* find(const tableau& method, bool is_noisy) const;

  context context_;
  const domain<T>& where_;
  int fields_;
  std::string why_not_;
  // Trying a text model's kernel compiles it, so each waits until a method needs it.
  mutable std::vector<compiled_temporal_block> untried_;
  mutable std::vector<launcher> launchers_;
};

}  // namespace rhodes::detail
