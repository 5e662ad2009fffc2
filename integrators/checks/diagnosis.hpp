// Why steps that are chosen one by one cannot go on, in words that say what to try.
#pragma once

#include <rhodes/integrators/drivers/trajectory.hpp>

namespace rhodes::detail {

/// Throws the `solve_error` for a driver that has failed at the trajectory's current state.
template <real T>
[[noreturn]] void explain_failure(trajectory<T>& run, const step_driver& driver,
                                  const step_limits& interval);

/// Throws the `input_error` for `ending::overdue`.
[[noreturn]] void refuse_overdue(const time_use& use, double start);

inline constexpr const char* below_atol_remedy =
    "Give an atol far below the least value that it falls to, such as 1e-30";

/// The methods for a stiff problem of this size, as advice.
std::string stiff_remedy(index_t size);

/// Looks now and then for what no error estimate shows: a step so small that it rounds away has no
/// error, and is accepted.
template <real T>
class step_review {
 public:
  void begin(const step_driver& driver) { last_ = driver; }
  /// It may overwrite `next()`.
  void look(trajectory<T>& run, const step_driver& driver);

 private:
  step_driver last_;
};

}  // namespace rhodes::detail
