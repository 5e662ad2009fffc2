// What every reader of a file takes.
#pragma once

#include <functional>
#include <string>

namespace rhodes {

/// Of the numbers in a text. `automatic` refuses a file that leaves it in doubt.
enum class decimal_mark { automatic, point, comma };

/// Is told of each choice that a file left open, and of anything that was passed over. Without it
/// the notes go to standard error.
using note_taker = std::function<void(const std::string&)>;

}  // namespace rhodes
