#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace rhodes::detail {

struct file_part {
  std::string file;
  std::string part;  ///< A column or an array; it may be empty.
};

/// FILE or FILE:PART, if that file exists.
inline std::optional<file_part> file_part_in(const std::string& given) {
  std::error_code ignored;
  if (std::filesystem::exists(given, ignored)) return file_part{given, ""};
  const std::size_t colon = given.rfind(':');
  if (colon == std::string::npos ||
      !std::filesystem::is_regular_file(given.substr(0, colon), ignored))
    return {};
  return file_part{given.substr(0, colon), given.substr(colon + 1)};
}

}  // namespace rhodes::detail
