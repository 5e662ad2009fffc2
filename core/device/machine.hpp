// What the host lets this process use, which in a container or a batch job is less than it has.
#pragma once

#include <cstddef>
#include <filesystem>

namespace rhodes::detail {

/// Infinite where there is none.
struct cgroup_limits {
  double cores;
  double bytes;
};

/// The tightest of this process's control groups and their parents, of either version.
cgroup_limits read_cgroup_limits(const std::filesystem::path& root = "/");
/// The same, as they were at the first call.
const cgroup_limits& own_limits();

std::size_t host_memory();
/// Whether the host has an NVIDIA GPU, usable or not.
bool has_nvidia_device(const std::filesystem::path& root = "/");

}  // namespace rhodes::detail
