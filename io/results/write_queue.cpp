#include <rhodes/io/results/write_queue.hpp>

namespace rhodes::detail {

write_queue::~write_queue() {
  {
    const std::scoped_lock lock(mutex_);
    is_closed_ = true;
  }
  changed_.notify_all();
  if (thread_.joinable()) thread_.join();
}

void write_queue::push(std::function<void()> job) {
  {
    const std::scoped_lock lock(mutex_);
    jobs_.push_back(std::move(job));
  }
  if (!thread_.joinable()) thread_ = std::thread([this] { work(); });
  changed_.notify_all();
  wait_for(depth);
}

void write_queue::wait_for(std::size_t max_left) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return failure_ || jobs_.size() <= max_left; });
  if (failure_) std::rethrow_exception(failure_);
}

void write_queue::work() {
  std::unique_lock lock(mutex_);
  while (!failure_) {
    changed_.wait(lock, [this] { return is_closed_ || !jobs_.empty(); });
    if (is_closed_) return;
    const std::function<void()> job = std::move(jobs_.front());
    std::exception_ptr failed;
    lock.unlock();
    try {
      job();
    } catch (...) {
      failed = std::current_exception();
    }
    lock.lock();
    failure_ = failed;
    jobs_.pop_front();
    changed_.notify_all();
  }
}

}  // namespace rhodes::detail
