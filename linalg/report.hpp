#pragma once

#include <rhodes/core/device/buffer.hpp>
#include <rhodes/linalg/batch.hpp>

#include <string_view>
#include <vector>

namespace rhodes::detail {
struct report_access;
}

namespace rhodes::linalg {

/// In words, such as "not positive definite".
[[nodiscard]] std::string_view name_of(status which);

/// One member of a batch, and why it failed.
struct failed_member {
  index_t member = 0;  ///< From 0.
  status cause = status::ok;

  friend bool operator==(const failed_member&, const failed_member&) = default;
};

/// Some members of a batch failed. The results of the others are good.
class member_error : public error {
 public:
  member_error(failed_member first, const std::string& message) : error(message), first_(first) {}
  [[nodiscard]] failed_member first() const { return first_; }

 private:
  failed_member first_;
};

/// What became of each member of a batch. All but `statuses` wait for the work.
class [[nodiscard]] report {
 public:
  /// It uses the memory given, or its own for an empty view.
  report(const context& ctx, index_t count, view<status> statuses);

  /// In the context's memory.
  [[nodiscard]] view<status> statuses() const { return statuses_; }

  [[nodiscard]] std::vector<failed_member> failures() const;
  /// What was added to each member's diagonal in its last attempt.
  [[nodiscard]] std::vector<double> jitter() const;
  /// Throws `member_error`, which names the first few failures, if there are any.
  void check() const;

 private:
  friend detail::report_access;

  context context_;
  detail::buffer<status> own_statuses_;
  detail::buffer<double> own_added_;
  view<status> statuses_;
  view<double> added_;
};

}  // namespace rhodes::linalg

struct rhodes::detail::report_access {
  /// Has the report keep the jitter added, in `given` unless that is empty.
  static double* keep_jitter(linalg::report& outcome, view<double> given) {
    if (given.size() == 0) outcome.own_added_ = {outcome.context_, outcome.statuses_.size()};
    outcome.added_ = given.size() == 0 ? outcome.own_added_.values() : given;
    return outcome.added_.data();
  }
};
