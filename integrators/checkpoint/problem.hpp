// What a checkpoint says of the problem itself.
#pragma once

#include <rhodes/integrators/checkpoint/checkpointer.hpp>
#include <rhodes/integrators/plan.hpp>

namespace rhodes::detail {

/// Null unless the options make checkpoints or resume one. Throws `input_error` if that one's run
/// had other steps, and warns if it had another device or path.
template <real T>
std::unique_ptr<checkpointer> make_checkpointer(const rhs<T>& model, time_span span,
                                                const solve_options& options,
                                                const run_plan<T>& chosen, bool is_sweep);

template <real T>
void serialize_parameters(const archive& ar, rhs<T>& model);

/// The bytes of members' equations that their events have changed, whether they are named
/// parameters or not. The others may be addresses, which no checkpoint can hold.
class changed_equations {
 public:
  /// From `count` equations of `bytes` each, before any event.
  changed_equations(const context& ctx, const member_equations& where, index_t count,
                    index_t bytes);
  void serialize(const archive& ar);

 private:
  view<char> memory_;
  index_t stride_;
  std::vector<char> original_;
  std::vector<std::int32_t> changed_;  ///< Places within one member's equations.
};

}  // namespace rhodes::detail
