#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>

namespace rhodes::detail {

/// Runs jobs in order on a thread of its own, so that the disk works while the GPU does. What a
/// job throws comes out of each later call.
class write_queue {
 public:
  /// The most jobs that are unfinished when `push` returns.
  static constexpr std::size_t depth = 2;

  write_queue() = default;
  write_queue(const write_queue&) = delete;
  write_queue& operator=(const write_queue&) = delete;
  /// Drops the jobs that have not begun.
  ~write_queue();

  void push(std::function<void()> job);
  void drain() { wait_for(0); }

 private:
  void wait_for(std::size_t max_left);
  void work();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::function<void()>> jobs_;
  std::exception_ptr failure_;
  bool is_closed_ = false;
  std::thread thread_;
};

}  // namespace rhodes::detail
