// How f depends on time, which decides what steps may pass over.
#pragma once

#include <rhodes/core/jit/compiled_loop.hpp>
#include <rhodes/methods/inputs.hpp>

#include <string>

namespace rhodes::detail {

struct time_use {
  /// f reads the time where nothing bounds it: in C++, or in one function together with the state.
  bool is_unseen = false;
  /// Over how many sites its inputs are bounded: 0 if it has none, and 1 if all sites share them.
  index_t input_sites = 0;
  bool inputs_read_state = false;
  bool switches_move = false;  ///< With the parameters or the state, and so between members.
  bool has_events = false;     ///< Of its own.
  /// What events that are comparisons of time alone change of their own deadlines, in words.
  std::string deadlines{};

  [[nodiscard]] bool has_inputs() const { return input_sites > 0; }
  [[nodiscard]] bool any() const { return is_unseen || has_inputs(); }
};

/// That part of a family's program.
struct time_program {
  time_use use{};
  compiled_loop look_ahead{};
  bool has_edge_inputs = false;

  /// `arguments` are the family's, with an `input_job` as `job`. `own` are the model's equations.
  template <class Arguments>
  void run(const context& ctx, Arguments arguments, member_equations own) const {
    if (arguments.job.equations.first == nullptr) arguments.job.equations = own;
    look_ahead.run(ctx, arguments.job.count * arguments.job.lanes, arguments, 64);
  }
};

}  // namespace rhodes::detail
