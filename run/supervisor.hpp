#pragma once

#include <rhodes/integrators/options.hpp>

#include <cstdio>

namespace rhodes::run {

/// The front's side of a solve or a sweep: it hears of progress and messages, and may stop the run.
class supervisor {
 public:
  virtual ~supervisor() = default;

  /// Before the first step. `members` is 0 for a single solve.
  virtual void begin(index_t /*members*/) {}
  virtual bool goes_on(const progress& /*now*/) { return true; }
  /// After the last step, and before the files are closed. Every rank calls it.
  virtual void end() {}
  /// Whether it wants the run to stop.
  [[nodiscard]] virtual bool is_interrupted() const { return false; }
  /// `label` is "warning: ", "note: " or empty.
  virtual void report(const char* label, const std::string& message) {
    std::fprintf(stderr, "rhodes: %s%s\n", label, message.c_str());
  }

  /// Makes `options` report to this, which must outlive their use.
  void watch(solve_options& options) {
    options.on_warning = [this](const std::string& warning) { report("warning: ", warning); };
    options.on_progress = [this](const progress& now) { return goes_on(now); };
  }
};

}  // namespace rhodes::run
