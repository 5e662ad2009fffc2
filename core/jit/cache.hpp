// Compiled code, kept between runs; docs/equations.md says where. A cache that cannot be used is
// passed over, and nothing here throws for it.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace rhodes::detail {

/// It is made if need be. Empty unless it belongs to this user and no one else may write to it.
std::optional<std::filesystem::path> cache_folder();

/// Empty unless a whole entry has this very key.
std::optional<std::string> from_cache(const std::string& key);

/// An entry appears all at once. The least recently used go when the cache is full.
void to_cache(const std::string& key, const std::string& value);

}  // namespace rhodes::detail
