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
  action<T> act;
};

}  // namespace detail
}  // namespace rhodes
