#pragma once

#include <filesystem>
#include <memory>

namespace rhodes::detail {

/// Keeps other processes from writing `target` while the pointer lives, by a lock on a hidden file
/// beside it. Throws `input_error` if one has claimed it. Null where there is nothing to lock: for
/// a pipe or a device, or in a folder that cannot be written.
std::shared_ptr<void> claim_file(const std::filesystem::path& target);

}  // namespace rhodes::detail
