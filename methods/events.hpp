#pragma once

#include <rhodes/core/ending.hpp>

namespace rhodes {

/// The sign changes that are an event, in the direction in which the solve runs.
enum class crossing : int { falling = -1, any = 0, rising = 1 };

/// One event that took place.
struct event_record {
  index_t member = 0;
  int event = 0;      ///< Its place in the options' list, or in the equations'.
  index_t index = 0;  ///< Which of the things that it watches, such as a node.
  double time = 0;
};

}  // namespace rhodes
