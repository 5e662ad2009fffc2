#pragma once

#include "progress_bar.hpp"
#include "run.hpp"

#include <rhodes/run/solve.hpp>

namespace rhodes::cli {

/// A signal stopped the run. The message says what is left of it.
class interruption : public error {
 public:
  interruption(int number, const std::string& message) : error(message), signal(number) {}
  int signal;
};

/// Shows a run's progress and messages, and turns a signal into a cancellation.
class terminal final : public run::supervisor {
 public:
  /// `job` must outlive this.
  explicit terminal(const description& job);
  static void catch_signals();

  void begin(index_t members) override;
  bool goes_on(const progress& now) override;
  /// Every rank then knows of a signal that any has had.
  void end() override;
  [[nodiscard]] bool is_interrupted() const override;
  void report(const char* label, const std::string& message) override;

  /// From `begin` to `end`, in words.
  [[nodiscard]] const std::string& elapsed() const { return elapsed_; }
  void throw_if_interrupted(const run::file_outcome& files) const;

 private:
  const description& job_;
  std::unique_ptr<progress_bar> bar_;  ///< From `begin` to `end`.
  std::chrono::steady_clock::time_point began_;
  std::string elapsed_;
};

}  // namespace rhodes::cli
