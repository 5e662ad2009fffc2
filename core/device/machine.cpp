#include <rhodes/core/device/machine.hpp>

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <string>

namespace rhodes::detail {
namespace {

namespace fs = std::filesystem;

// A file says that there is no limit by "max", by -1, or by its absence.
double limit_in(const fs::path& file, int place = 0) {
  std::ifstream words(file);
  double number = 0;
  for (int k = 0; k <= place; ++k) words >> number;
  return words && number > 0 ? number : HUGE_VAL;
}

void tighten(cgroup_limits& limits, const fs::path& group) {
  const auto take_share = [&limits](double quota, double period) {
    if (std::isfinite(period)) limits.cores = std::min(limits.cores, quota / period);
  };
  take_share(limit_in(group / "cpu.max"), limit_in(group / "cpu.max", 1));
  take_share(limit_in(group / "cpu.cfs_quota_us"), limit_in(group / "cpu.cfs_period_us"));
  limits.bytes = std::min(
      {limits.bytes, limit_in(group / "memory.max"), limit_in(group / "memory.limit_in_bytes")});
}

std::string first_word_in(const fs::path& file) {
  std::string word;
  std::ifstream(file) >> word;
  return word;
}

}  // namespace

cgroup_limits read_cgroup_limits(const fs::path& root) {
  cgroup_limits limits{HUGE_VAL, HUGE_VAL};
  std::ifstream lines(root / "proc/self/cgroup");
  std::string number;
  std::string controllers;
  for (std::string path; std::getline(lines, number, ':') &&
                         std::getline(lines, controllers, ':') && std::getline(lines, path);) {
    fs::path group = root / "sys/fs/cgroup" / controllers;
    tighten(limits, group);
    for (const fs::path& part : fs::path(path).relative_path()) tighten(limits, group /= part);
  }
  return limits;
}

const cgroup_limits& own_limits() {
  static const cgroup_limits limits = read_cgroup_limits();
  return limits;
}

std::size_t host_memory() {
  static const auto installed =
      static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGE_SIZE));
  return static_cast<std::size_t>(std::min(installed, own_limits().bytes));
}

bool has_nvidia_device(const fs::path& root) {
  std::error_code absent;
  if (fs::exists(root / "dev/nvidia0", absent)) return true;
  return std::ranges::any_of(fs::directory_iterator(root / "sys/bus/pci/devices", absent),
                             [](const fs::path& device) {
                               return first_word_in(device / "vendor") == "0x10de" &&
                                      first_word_in(device / "class").starts_with("0x03");
                             });
}

}  // namespace rhodes::detail
