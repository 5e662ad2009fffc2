#include "running_program.hpp"
#include "support/checks.hpp"
#include "support/devices.hpp"

#include <rhodes/io/checkpoint_file.hpp>

namespace rhodes::test {
namespace {

using detail::text;

RHODES_DEVICE_SUITE(Ranks);

std::string mpirun(int ranks) {
  const char* given = std::getenv("RHODES_TEST_MPIRUN");
  return text(given != nullptr ? given : RHODES_DEFAULT_TEST_MPIRUN, " -n ", ranks);
}

outcome call_on(int ranks, const scratch_folder& folder, const std::string& arguments) {
  return call(folder, arguments, "rhodes", mpirun(ranks) + " </dev/null");
}

int count_in(const std::string& all, const std::string& part) {
  int count = 0;
  for (auto at = all.find(part); at != std::string::npos; at = all.find(part, at + 1)) ++count;
  return count;
}

double distance(const std::string& csv, const std::string& other) {
  const table rows = rows_of(csv);
  const table expected = rows_of(other);
  double largest = rows.size() == expected.size() && !rows.empty() ? 0 : HUGE_VAL;
  for (std::size_t k = 0; k < std::min(rows.size(), expected.size()); ++k)
    largest = max(largest, largest_difference(rows[k], expected[k]));
  return largest;
}

constexpr const char* network =
    "run kuramoto --graph regular:n=202,degree=3 --set omega=normal:0,1 --set coupling=0.3 ";

TEST_P(Ranks, WriteTheOneResultOfOneProcess) {
  const scratch_folder folder;
  folder.write("y.csv", "x,y\n0,0.1\n1,0.9\n2,1\n3,0.1\n4,-0.8\n5,-0.9\n6,-0.2\n");
  int ranks = 0;
  for (const std::string& model : std::vector<std::string>{
           text(network, "--method rk4 --dt 0.05 --save-every 2.5"),
           "run lorenz --sweep rho=20:30:7 --save-every 1 --summarise-from 5",
           text(network, "--observe order --observe max --save-every 1 --plot x.svg"),
           "run lorenz --sweep rho=20:30:2 --noise 0.1 --method heun --dt 0.01 --save-every 1",
           "run heat --grid 5x6 --sweep diffusivity=1:2:5 --save-every 5",
           "run adaptive-kuramoto --graph ring:n=7 --save-every 5 --plot x.svg",
           "run gray-scott --grid 14x6 --boundary neumann=0 --save-every 5 --plot x.svg",
           "run cahn-hilliard --grid 17 --x0 normal:0,0.1 --fields mu --t1 1 --plot x.svg",
           text(network, "--noise 1 --method heun --dt 0.1 --t1 2"),
           "run gp --data y.csv --starts 5 --all-starts",
           "run gp --data y.csv --starts 3 --predict 0:6:4"}) {
    const outcome alone = call(folder, model + on(ctx()));
    const outcome shared = call_on(ranks % 4 + 1, folder, model + on(ctx()) + " --out x.csv");
    const outcome more = call_on(++ranks % 3 + 2, folder, model + on(ctx()));
    ASSERT_EQ(shared.status + more.status, 0) << shared.messages << more.messages;
    EXPECT_LT(distance(folder.read("x.csv"), alone.out), 1e-10) << model;
    EXPECT_LT(distance(more.out, alone.out), 1e-10) << model;
    EXPECT_EQ(more.out.substr(0, more.out.find('\n')), alone.out.substr(0, alone.out.find('\n')));
    EXPECT_EQ(count_in(more.messages, "\n"), count_in(alone.messages, "\n")) << more.messages;
  }
}

TEST_P(Ranks, WhatCannotBeSplitRunsOnOneWithAWarning) {
  const scratch_folder folder;
  for (const std::string& model :
       std::vector<std::string>{"run lorenz", "run heat --grid 5x6 --method rosenbrock",
                                text(network, "--delays 1 --method euler --dt 0.1")}) {
    const outcome shared = call_on(3, folder, model + on(ctx()));
    EXPECT_EQ(shared.status, 0);
    EXPECT_EQ(count_in(shared.messages, "one of the 3 runs it alone"), 1) << shared.messages;
    EXPECT_EQ(shared.out, call(folder, model + on(ctx())).out);
  }
}

TEST_P(Ranks, AnErrorIsOneMessage) {
  const scratch_folder folder;
  const auto expect_one = [&](const outcome& ended, int status, const char* words) {
    EXPECT_EQ(ended.status, status);
    EXPECT_EQ(count_in(ended.messages, "rhodes: error: "), 1) << ended.messages;
    EXPECT_EQ(count_in(ended.messages, words), 1) << ended.messages;
  };
  expect_one(call_on(3, folder, "run kuramoto --graph absent.txt"), 2, "absent.txt");
  expect_one(call_on(3, folder, "run kuramoto --graph /dev/stdin"), 2, "cannot be a pipe");
  expect_one(call_on(3, folder, text(network, "--out absent/x.csv")), 2, "absent/x.csv");
  expect_one(call_on(3, folder, text(network, "--max-steps 3", on(ctx()))), 1, "limit of 3 steps");

  // A file that one rank cannot see, as on a disk that its host does not share.
  folder.write("g.txt", "# Directed graph\n0 1\n1 2\n2 3\n");
  std::filesystem::create_directory(folder / "elsewhere");
  folder.write("start", "[ \"$OMPI_COMM_WORLD_RANK\" != 2 ] || cd elsewhere\nexec \"$@\"\n");
  expect_one(
      call(folder, "run kuramoto --graph g.txt" + on(ctx()), "rhodes", mpirun(3) + " sh start"), 2,
      "rank 2: ");
}

// The process of one rank, which the launcher has started.
pid_t last_child_of(pid_t launcher) {
  std::ifstream children(text("/proc/", launcher, "/task/", launcher, "/children"));
  pid_t last = 0;
  for (pid_t child = 0; children >> child;) last = child;
  return last;
}

TEST_P(Ranks, ARunThatLosesOneResumesOnAnotherNumber) {
  for (const std::string& model : std::vector<std::string>{
           text(network,
                "--method rk4 --dt 0.01 --t1 150 --save-every 10 --separate no --path fused"),
           "run heat --grid 30x40 --method rk4 --dt 0.01 --t1 100 --save-every 10 --path fused",
           "run lorenz --sweep rho=20:30:1200 --t1 1000 --save-every 100"}) {
    const scratch_folder folder;
    const std::string run = model + on(ctx());
    ASSERT_EQ(call(folder, run + " --out whole.csv").status, 0);
    int ranks = 3;
    for (const int signal : {SIGKILL, SIGTERM}) {
      const bool is_new = signal == SIGKILL;
      const auto since = is_new ? std::filesystem::file_time_type::min()
                                : std::filesystem::last_write_time(folder / "c");
      running_program program(
          folder, is_new ? run + " --out x.csv --checkpoint c --checkpoint-every 0.01" : "resume c",
          mpirun(ranks--));
      program.await(folder / "c", since);
      if (const pid_t rank = program.has_ended() ? 0 : last_child_of(program.id()))
        kill(rank, signal);
      const int status = program.stop(0);
      // A GPU may be through before the signal comes.
      EXPECT_TRUE(status == 128 + signal || (ctx().on_gpu() && status == 0))
          << folder.read("stderr");
      EXPECT_TRUE(ctx().on_gpu() || !read_checkpoint(folder / "c").is_finished());
    }
    const outcome last = call_on(4, folder, "resume c");
    ASSERT_EQ(last.status, 0) << last.messages;
    EXPECT_LT(distance(folder.read("x.csv"), folder.read("whole.csv")), 1e-9) << model;
  }
}

}  // namespace
}  // namespace rhodes::test
