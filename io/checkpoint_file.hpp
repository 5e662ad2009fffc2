// Checkpoints on disk; docs/checkpoints.md has the format.
#pragma once

#include <rhodes/core/communicator.hpp>
#include <rhodes/integrators/checkpoint.hpp>

#include <filesystem>

namespace rhodes {

/// Replaces the file in one step, once the new one is whole on the disk. Throws `input_error`, and
/// leaves an earlier one as it was, if it cannot.
void write_checkpoint(const std::filesystem::path& path, const checkpoint& made);

/// Throws `input_error` for a file that is no checkpoint, is damaged, or is of a later format.
/// With several `ranks`, long arrays stay in the file, and a solve reads only its part of them.
[[nodiscard]] checkpoint read_checkpoint(const std::filesystem::path& path,
                                         const communicator& ranks = {});

}  // namespace rhodes
