// An event with its function's type erased.
#pragma once

#include <rhodes/integrators/options.hpp>
#include <rhodes/integrators/watching.hpp>
#include <rhodes/rhs/system/site.hpp>

namespace rhodes {

template <real T>
class occurrence;

/// Runs on the host. It may change the state and the model's parameters.
template <real T>
using action = std::function<reaction(const occurrence<T>&)>;

namespace detail {

/// What an event's function reads, which decides whether ranks can share it.
enum class event_reads { each_item, whole_state, no_state };

class any_watcher {
 public:
  virtual ~any_watcher() = default;
};

template <real T>
class watcher : public any_watcher {
 public:
  std::function<void(const context&, const watch_job<T>&)> run;
  index_t count = 0;
  bool is_criterion = false;
  event_reads reads = event_reads::each_item;
  action<T> act;
};

}  // namespace detail
}  // namespace rhodes
