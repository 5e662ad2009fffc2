#pragma once

#include <rhodes/integrators/options.hpp>

#include <chrono>

namespace rhodes::cli {

/// One line on standard error, if that is a terminal and the run is not over at once.
class progress_bar {
 public:
  /// `members` is 0 for a single solve.
  progress_bar(bool is_wanted, index_t members);
  progress_bar(const progress_bar&) = delete;
  progress_bar& operator=(const progress_bar&) = delete;
  ~progress_bar() { clear(); }

  void show(const progress& now);
  void clear();

 private:
  using clock = std::chrono::steady_clock;

  bool is_on_;
  index_t members_;
  std::optional<progress> first_;  ///< A resumed run does not start from nothing.
  clock::time_point began_;
  clock::time_point drawn_at_;
  bool is_drawn_ = false;
};

/// Such as "3 min 20 s".
std::string duration_text(double seconds);

}  // namespace rhodes::cli
