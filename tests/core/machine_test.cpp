#include "support/scratch_folder.hpp"

#include <rhodes/core/device/machine.hpp>
#include <rhodes/core/device/threads.hpp>

#include <gtest/gtest.h>

#include <cmath>
#include <map>

namespace rhodes::test {
namespace {

class made_up_root : public scratch_folder {
 public:
  explicit made_up_root(const std::map<std::string, std::string>& files) {
    for (const auto& [name, content] : files) {
      std::filesystem::create_directories(std::filesystem::path(*this / name).parent_path());
      write(name, content);
    }
  }
};

std::pair<double, double> limits_under(const std::map<std::string, std::string>& files) {
  const auto [cores, bytes] = detail::read_cgroup_limits(made_up_root(files) / "");
  return {cores, bytes};
}

TEST(Machine, TheTightestControlGroupCounts) {
  EXPECT_EQ(limits_under({}), std::pair(HUGE_VAL, HUGE_VAL));
  EXPECT_EQ(limits_under({{"proc/self/cgroup", "0::/job/step\n"},
                          {"sys/fs/cgroup/job/cpu.max", "150000 100000\n"},
                          {"sys/fs/cgroup/job/memory.max", "max\n"},
                          {"sys/fs/cgroup/job/step/cpu.max", "max 100000\n"},
                          {"sys/fs/cgroup/job/step/memory.max", "4096\n"}}),
            std::pair(1.5, 4096.0));
  // Version 1, in a container that sees its own group as the root.
  EXPECT_EQ(limits_under({{"proc/self/cgroup", "5:cpu,cpuacct:/box/1\n4:memory:/box/1\n"},
                          {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "200000\n"},
                          {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "50000\n"},
                          {"sys/fs/cgroup/memory/memory.limit_in_bytes", "8192\n"}}),
            std::pair(4.0, 8192.0));
}

TEST(Machine, FindsACardThatHasNoDriver) {
  const auto has_device = [](const char* vendor, const char* kind) {
    return detail::has_nvidia_device(made_up_root({{"sys/bus/pci/devices/1/vendor", vendor},
                                                   {"sys/bus/pci/devices/1/class", kind}}) /
                                     "");
  };
  EXPECT_TRUE(has_device("0x10de\n", "0x030200\n"));
  EXPECT_FALSE(has_device("0x10de\n", "0x020000\n"));
  EXPECT_FALSE(has_device("0x1002\n", "0x030000\n"));
}

// On a made-up clock, where a team with more threads than there are free cores waits a time slice.
TEST(Machine, ATeamGivesWayAndComesBack) {
  constexpr int wanted = 16;
  constexpr double work = 1e-4;
  detail::team_size team;
  double now = 100;
  for (const int free : {16, 8, 1, 4, 16}) {
    const auto loops_in = [&](double seconds) {
      int loops = 0;
      for (const double end = now + seconds; now < end; ++loops) {
        const int threads = team.at(now, wanted);
        const double taken = work / threads + (threads > free ? 4e-3 : 0);
        now += taken;
        if (threads > 1) team.note(now, taken, work);
      }
      return loops;
    };
    loops_in(5);
    EXPECT_GT(loops_in(5), 0.9 * 5 * free / work) << free << " cores are free";
  }
}

}  // namespace
}  // namespace rhodes::test
