// One sweep of a description, with its saves, its files and its checkpoints.
#pragma once

#include <rhodes/integrators/sweep/result.hpp>
#include <rhodes/run/solve.hpp>

namespace rhodes::run {

/// All have the model's precision, and members first.
struct sweep_memory {
  const void* starts = nullptr;  ///< The host's or the context's, as are the others.
  index_t start_count = 1;       ///< One for all members, or one for each.
  void* ends = nullptr;          ///< It may be `starts`, or null.
  /// With a state for each of `save_times`; or null.
  void* saves = nullptr;
};

/// It holds memory of the model's context.
struct sweep_outcome {
  /// It lacks the members that an interrupted sweep had not begun, whose `ends` are NaN.
  std::variant<sweep_result<float>, sweep_result<double>> result{};
  std::vector<std::string> summaries{};  ///< The names of those that the description asked for.
  std::vector<rhodes::recorded> recorded{};
  file_outcome files{};
  /// To run a member again: its start before `members` had varied any field, and what gives the
  /// model the parameters that the members shared.
  std::function<std::vector<double>(index_t member)> start_of{};
  std::function<void()> restore_parameters{};

  template <class Work>
  [[nodiscard]] auto with(const Work& work) const {
    return std::visit(work, result);
  }
};

/// Leaves the model's parameters as they were. Throws as `rhodes::sweep` does.
sweep_outcome sweep(any_model& model, const description& job, const members& all,
                    const sweep_memory& memory, supervisor& front);

}  // namespace rhodes::run
