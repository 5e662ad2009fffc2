#pragma once

#include <rhodes/integrators/sweep/summary.hpp>

namespace rhodes {

/// One save of consecutive members, on the host. It is valid during the call.
template <real T>
struct sweep_save {
  index_t save = 0;  ///< Its number.
  double time = 0;
  index_t first_member = 0;
  std::span<const T> states;  ///< Member after member; NaN for one that had ended.
};

/// What a sweep keeps, and how its members are shared out.
template <real T>
struct sweep_options {
  /// Each is taken at the save times. If there are none, it has only a `last`.
  std::vector<summary<T>> summaries{};
  /// Saves before this time are left out of the summaries.
  std::optional<double> summarise_from{};
  /// Whether the result holds the saves. By default it does, unless there are summaries,
  /// `on_save` or `saves_into`.
  std::optional<bool> keep_saves{};
  bool keep_final_states = true;
  /// The most members to run at once; 0 for as many as fit.
  index_t chunk = 0;
  /// Receives the saves as they are made, chunk after chunk. A resumed sweep may repeat one.
  std::function<void(const sweep_save<T>&)> on_save{};
  /// They share the members, and each calls `sweep` with a whole model: see `context::alone`.
  /// Rank 0 gets the result, the saves, the checkpoints and the warnings.
  communicator ranks{};
  /// Receives the saves in place of the result: members by times by values, in the context's memory
  /// or the host's. It cannot be combined with checkpoints or ranks.
  view<T> saves_into{};
  /// Internal, for a `recorder`: takes each save once where it is, with its first member.
  std::function<void(const detail::saved_window<T>&, std::span<const double> times, index_t)>
      on_window{};
};

}  // namespace rhodes
