// Choices by their names, in which `_` and `-` are the same.
#pragma once

#include <rhodes/core/errors.hpp>

#include <algorithm>

namespace rhodes::detail {

/// As `name_of` spells it.
inline std::string hyphenated(std::string name) {
  std::ranges::replace(name, '_', '-');
  return name;
}

/// The one of `all` with this name, or `automatic` for "auto" if there is such a choice. Throws
/// `input_error`, which lists them, for any other.
template <class Choice>
Choice choice_named(std::string_view name, std::string_view what, const auto& all) {
  std::string known;
  if constexpr (requires { Choice::automatic; }) {
    if (name == "auto") return Choice::automatic;
    known = "auto";
  }
  for (const Choice each : all) {
    if (name_of(each) == hyphenated(std::string(name))) return each;
    known += text(known.empty() ? "" : ", ", name_of(each));
  }
  throw input_error(text("there is no ", what, " ", in_quotes(name), "; use ", known));
}

}  // namespace rhodes::detail
