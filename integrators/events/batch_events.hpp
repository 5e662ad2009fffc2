#pragma once

#include <rhodes/integrators/events/event_set.hpp>

#include <deque>

namespace rhodes::detail {

/// An `event_set` for each member of a batch. One wait tells which of them have to look closer.
template <real T>
class batch_events {
 public:
  /// All references must outlive this.
  batch_events(trajectory<T>& run, adaptive_stepper<T>& method, dense_output<T>& output, int order,
               index_t first_member, member_scope as_member)
      : run_(run), shared_(run, method, output, order, first_member, std::move(as_member)) {
    for (index_t member = 0; member < run.f.count(); ++member)
      sets_.emplace_back(run.member(member), shared_, member);
  }

  /// It is valid until another member's is asked for.
  event_set<T>& operator[](index_t member) {
    run_.member(member);
    return sets_[member];
  }

  [[nodiscard]] view<watch_flags> flags() const { return shared_.flags.values(); }
  void lower_flags() const { copy(run_.f.context(), shared_.lowered.values(), flags()); }

  /// Looks at the end of each of these members' `step_of(member)`, for their `first_in`.
  void look(std::span<const index_t> members, const auto& step_of) {
    if (members.empty()) return;
    lower_flags();
    for (const index_t member : members) (*this)[member].queue_look(step_of(member));
    shared_.seen = shared_.read(flags());
  }

  void serialize(const archive& ar) {
    for (index_t member = 0; member < std::ssize(sets_); ++member)
      sets_[member].serialize(run_.is_batch() ? ar.in(text("events_", member)) : ar);
  }

 private:
  trajectory<T>& run_;
  shared_events<T> shared_;
  std::deque<event_set<T>> sets_;
};

}  // namespace rhodes::detail
