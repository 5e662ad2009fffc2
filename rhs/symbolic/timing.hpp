// Which of a model's terms depend on time, and on nothing else that moves between events.
#pragma once

#include <rhodes/rhs/symbolic/model.hpp>

namespace rhodes::detail::symbolic {

/// Whether a variable keeps its value from one event to the next.
bool is_held(const written_model& model, symbol name);

/// Whether a term depends on time, and otherwise only on what is held.
bool is_input(const written_model& model, id root);

struct timed_terms {
  std::vector<id> inputs;  ///< Those that are no part of a larger one.
  /// Time, or a variable with a constant slope, also meets the state in a function, whose features
  /// no bound on those would show.
  bool is_unseen = false;
};

timed_terms timed_terms_in(const written_model& model, std::span<const id> roots);

}  // namespace rhodes::detail::symbolic
