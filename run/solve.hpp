// One solve of a description, with its saves, its files and its checkpoints.
#pragma once

#include <rhodes/run/description.hpp>
#include <rhodes/run/supervisor.hpp>

namespace rhodes::run {

/// Each may be the host's or the context's, and has the model's precision.
struct solve_memory {
  const void* start = nullptr;
  void* end = nullptr;        ///< It may be `start`.
  bool works_in_end = false;  ///< Which must then be the context's.
  void* saves = nullptr;      ///< If null, the states are not kept.
  index_t room = 0;           ///< For so many saves.
  bool lists_saves = true;    ///< Whether the outcome has their times, and what was observed.
};

/// What a later solve needs beside the last state and the options. Noise follows from the time, and
/// an event at the very end is left for the next solve.
struct continuation {
  std::vector<changed_parameter> changes{};
  /// The solve's last checkpoint, if the model has delays and the description keeps their history.
  std::optional<checkpoint> history{};
};

/// What became of a run's files.
struct file_outcome {
  index_t rows = 0;
  /// Where the supervisor stopped it, such as "at t = 3". Empty if it did not.
  std::string interrupted{};
  std::string draft{};  ///< Which then has the rows so far, if there is no checkpoint.
};

struct solve_outcome : solve_statistics {
  std::vector<double> times{};
  std::vector<std::string> observed_names{};
  std::vector<double> observed{};  ///< Save after save.
  std::vector<rhodes::recorded> recorded{};
  /// If there is one, the counts are unknown.
  std::string failure{};
  file_outcome files{};
  continuation carried{};
};

/// Leaves the model's parameters as they were. If the solve fails, the result file ends with the
/// last good state and replaces no other. `earlier` is null, or of a solve that ended where this
/// starts. Throws as `rhodes::solve` does, but for `solve_error`.
solve_outcome solve(any_model& model, const description& job, const solve_memory& memory,
                    supervisor& front, const continuation* earlier = nullptr);

/// When the description saves, if it runs to its end.
[[nodiscard]] std::vector<double> save_times(time_span span, const solve_options& options);

}  // namespace rhodes::run
