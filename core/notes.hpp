#pragma once

#include <cstdio>
#include <functional>
#include <string>

namespace rhodes {

/// Is told of anything that was passed over, and of how nodes and dates were taken. Without it
/// the notes go to standard error.
using note_taker = std::function<void(const std::string&)>;

namespace detail {
inline note_taker or_standard_error(note_taker on_note) {
  if (on_note) return on_note;
  return [](const std::string& note) { std::fprintf(stderr, "rhodes: note: %s\n", note.c_str()); };
}
}  // namespace detail

}  // namespace rhodes
