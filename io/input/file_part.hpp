#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace rhodes::detail {

struct file_part {
  std::string file;
  /// A member, a sheet, a column or an array, or one within another after a colon. It may be empty.
  std::string part;
};

/// FILE or FILE:PART, if that file exists.
inline std::optional<file_part> file_part_in(const std::string& given) {
  std::error_code ignored;
  if (std::filesystem::exists(given, ignored)) return file_part{given, ""};
  for (std::size_t colon = given.rfind(':'); colon != std::string::npos && colon > 0;
       colon = given.rfind(':', colon - 1)) {
    if (std::filesystem::is_regular_file(given.substr(0, colon), ignored))
      return file_part{given.substr(0, colon), given.substr(colon + 1)};
  }
  return {};
}

}  // namespace rhodes::detail
