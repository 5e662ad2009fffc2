// What a family may offer for running many copies of a model, and for taking adaptive steps within
// a launch. States lie member after member.
#pragma once

#include <rhodes/methods/member_run.hpp>
#include <rhodes/methods/method_spec.hpp>
#include <rhodes/rhs/fast_paths.hpp>

namespace rhodes::detail {

class archive;

struct member_plan {
  bool possible = false;
  std::string reason{};      ///< Where a member lives, or why it cannot.
  index_t max_members = 0;   ///< In one launch.
  index_t side_by_side = 1;  ///< How many the device steps at once.
  index_t attempt_work = 1;  ///< What an attempt takes, in about nanoseconds.
  index_t workspace = 0;     ///< Bytes for each member, beside those of `member_run`.
  /// Whether `run_lockstep` is the faster for several members.
  bool prefers_lockstep = false;
};

/// Steps members by `member_loop`, or to the same effect.
template <real T>
class steps_members {
 public:
  virtual ~steps_members() = default;
  [[nodiscard]] virtual member_plan plan_members(const method_spec& method) const = 0;
  virtual void run_members(const method_spec& method, const member_run<T>& run) = 0;

  /// With delays, writes f at the states `x` with the members' past as it is, or `at_rest` with `x`
  /// as the past, and returns true.
  virtual bool evaluate_with_past(const member_run<T>& /*run*/, const T* /*x*/, bool /*at_rest*/,
                                  T* /*out*/) {
    return false;
  }
  /// What it carries from one launch to the next, for a checkpoint.
  virtual void serialize(const archive& /*ar*/) {}

  /// The bytes of a member's `event_memory`. If there are any, its equations may change.
  [[nodiscard]] virtual index_t event_bytes() const { return 0; }
  /// Whether the equations have events or a criterion, which no other path would see.
  [[nodiscard]] virtual bool needs_member_path() const { return false; }
};

/// Takes the same fixed steps of a subdiagonal tableau for all members.
template <real T>
class steps_in_lockstep {
 public:
  virtual ~steps_in_lockstep() = default;
  virtual void run_lockstep(const tableau& method, const step_run& steps,
                            const noise_and_past<T>& forced, member_equations equations,
                            index_t count, const T* from, T* to) = 0;
};

template <real T>
class evaluates_members {
 public:
  virtual ~evaluates_members() = default;
  [[nodiscard]] virtual bool can_evaluate_members() const { return true; }
  virtual void evaluate_members(const member_points<T>& at) = 0;
  /// For equations that can ask which member they are, while a sweep solves one after another.
  virtual void number_member(index_t /*member*/) {}
  [[nodiscard]] virtual index_t member_number() const { return 0; }
  /// Writes each df/dx, column after column, or returns false if it has no exact one.
  virtual bool differentiate_members(const member_points<T>& /*at*/) { return false; }
};

}  // namespace rhodes::detail
