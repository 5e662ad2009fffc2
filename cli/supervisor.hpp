#pragma once

#include "progress_bar.hpp"
#include "run.hpp"

namespace rhodes::cli {

/// Watches over a solve or a sweep: it shows progress, turns a signal into a cancellation, and
/// writes the checkpoints.
class supervisor {
 public:
  /// `stored` goes into each checkpoint, of which `bytes` is the least size. Throws `input_error`
  /// if they cannot be written. `members` is 0 for a single solve.
  supervisor(const run_description& job, checkpoint stored, double bytes, index_t members,
             reporter report);

  /// `add` puts the output's part into a checkpoint, and `tick` is called at each report.
  void watch(solve_options& options, std::function<void(checkpoint&)> add,
             std::function<void()> tick = {});
  /// Takes the bar away, and gives the time since `watch`. Every rank calls it, and then knows of a
  /// signal that any has had.
  std::string stop_clock();
  static void catch_signals();
  [[nodiscard]] static bool is_signalled();
  /// `left` says what remains if there is no checkpoint.
  [[noreturn]] void interrupt(const std::string& where, const std::string& left = "") const;

 private:
  void set_earlier_aside();

  const run_description& job_;
  checkpoint stored_;
  reporter report_;
  progress_bar bar_;
  bool must_set_aside_ = false;
  std::string stale_saves_;  ///< Of a finished sweep whose checkpoint is replaced.
  std::chrono::steady_clock::time_point began_;
};

}  // namespace rhodes::cli
