// No run loses a file, or the work of another.
#include "running_program.hpp"

#include <gtest/gtest.h>

#include <cmath>

namespace rhodes::test {
namespace {

using namespace std::chrono_literals;
using detail::text;

constexpr const char* triangle = "source,target\n1,2\n2,3\n3,1\n";
constexpr const char* endless = "run lorenz --device cpu --t1 1e9 --max-steps 1e15 ";

// Empty if there is none.
std::string draft_in(const scratch_folder& folder) {
  for (const std::filesystem::path& each : std::filesystem::directory_iterator(folder / "")) {
    if (each.extension() == ".partial" && each.filename().string().starts_with("x.")) return each;
  }
  return "";
}

std::vector<double> dataset_in(const std::string& file, const char* name) {
  detail::byte_source source(file);
  return detail::open_hdf5(source)->read(name).numbers;
}

testing::AssertionResult is_refused(const outcome& done, const char* cause) {
  if (done.status == 2 && done.messages.find(cause) != std::string::npos)
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << done.status << ": " << done.messages;
}

TEST(Outputs, OfAFailedRunGoBesideAnEarlierResult) {
  for (const std::string name : {"x.csv", "x.npy", "x.h5"}) {
    for (const char* more : {"", " --sweep y=2,3"}) {
      const scratch_folder folder;
      folder.write("m.toml", "initial.y = 1\nequations.y = 'y^3'");
      const std::string run = text("run m.toml --device cpu --plot p.svg --out ", name, more);
      ASSERT_EQ(call(folder, run + " --t1 0.01").status, 0);
      const std::string good = folder.read(name) + folder.read("p.svg");
      const outcome failed = call(folder, run + " --t1 1");
      EXPECT_EQ(failed.status, 1);
      EXPECT_EQ(folder.read(name) + folder.read("p.svg"), good);
      const std::filesystem::path left = draft_in(folder);
      EXPECT_NE(content_of(left), "");
      EXPECT_PRED_FORMAT2(testing::IsSubstring, left.filename().string(), failed.messages);
    }
  }
}

TEST(Outputs, OfAResumedRunSpareItsInputsFromAnyFolder) {
  const scratch_folder folder;
  const scratch_folder elsewhere;
  folder.write("g.csv", triangle);
  folder.write("w.csv", "1\n2\n3\n");
  ASSERT_EQ(call(folder,
                 "run kuramoto --graph g.csv --undirected --set omega=w.csv --t1 1 --out x.csv "
                 "--checkpoint c")
                .status,
            0);
  std::filesystem::create_symlink(folder / "w.csv", elsewhere / "link.csv");
  const std::string resume = "resume --t1 2 " + folder / "c";
  for (const std::string& input : {folder / "g.csv", elsewhere / "link.csv"})
    EXPECT_TRUE(is_refused(call(elsewhere, text(resume, " --out ", input)), "replace the input"));
  EXPECT_TRUE(is_refused(call(folder, resume + " --out c --checkpoint d"), "replace the input"));
  elsewhere.write("g.csv", "of no concern");
  EXPECT_EQ(call(elsewhere, resume + " --out g.csv").status, 0);
  EXPECT_EQ(folder.read("g.csv"), triangle);
}

TEST(Outputs, OfALiveRunAreItsOwn) {
  for (const char* more : {"", " --sweep rho=20,28"}) {
    const scratch_folder folder;
    running_program first(folder, text(endless, "--out x.csv --plot p.png --checkpoint c", more));
    first.await(folder / "c");
    std::filesystem::create_directory_symlink(folder / "", folder / "here");
    for (const char* second : {"run lorenz --out here/x.csv", "run lorenz --plot p.png",
                               "run lorenz --checkpoint c", "resume c"})
      EXPECT_TRUE(is_refused(call(folder, second), "another run")) << second;
    EXPECT_EQ(first.stop(SIGKILL), -1);
    EXPECT_EQ(call(folder, "run lorenz --out x.csv --plot p.png").status, 0);
  }
}

TEST(Outputs, OfAKilledRunHoldNoZerosForWhatItDidNotReach) {
  const scratch_folder folder;
  running_program killed(folder, text(endless, "--save-every 1e7 --out x.h5 --checkpoint c"));
  killed.await(folder / "c");
  killed.stop(SIGKILL);
  for (const char* name : {"t", "x", "z"}) {
    const std::vector<double> values = dataset_in(draft_in(folder), name);
    EXPECT_EQ(std::ranges::count_if(values, [](double each) { return std::isnan(each); }), 100);
  }
}

TEST(Outputs, OfAStoppedSweepKeepItsFinishedMembers) {
  for (const std::string name : {"x.csv", "x.h5"}) {
    const scratch_folder folder;
    // The first two come to rest, and the third never does.
    const std::string run = text(endless, "--steady 1e-3 --out ", name, " --sweep rho=0.1,0.5");
    running_program stopped(folder, run + ",28");
    while (folder.read("stderr").empty()) std::this_thread::sleep_for(1ms);
    std::this_thread::sleep_for(1s);
    ASSERT_EQ(stopped.stop(SIGINT), 128 + SIGINT);
    const std::string left = draft_in(folder);
    ASSERT_EQ(call(folder, run).status, 0);
    if (name == "x.csv") {
      EXPECT_TRUE(content_of(left).starts_with(folder.read(name)));
      EXPECT_EQ(rows_of(content_of(left)).back()[0], 2);
      continue;
    }
    std::vector<double> ends = dataset_in(left, "final_t");
    ends.pop_back();
    EXPECT_EQ(ends, dataset_in(folder / name, "final_t"));
    EXPECT_EQ(dataset_in(left, "ending"), (std::vector<double>{2, 2, 3}));
  }
}

TEST(Outputs, GiveBackFieldsWhoseNamesAreTaken) {
  const scratch_folder folder;
  const auto expect_back = [&](const std::string& kind, const std::string& where,
                               const std::vector<std::string>& names) {
    std::string model = kind;
    for (std::size_t k = 0; k < names.size(); ++k)
      model += text("\ninitial.", names[k], " = ", k + 1, "\nequations.", names[k], " = '1'");
    folder.write("m.toml", model);
    const std::string run = "run m.toml --device cpu --method euler --dt 1 " + where;
    for (const char* file : {"r.h5", "r.csv"}) {
      ASSERT_EQ(call(folder, text(run, " --t1 1 --out ", file)).status, 0);
      const outcome again = call(folder, text(run, " --t0 1 --t1 2 --x0 ", file));
      ASSERT_EQ(again.status, 0) << again.messages;
      EXPECT_EQ(rows_of(again.out).back(), rows_of(call(folder, run + " --t1 2").out).back());
    }
  };
  expect_back("kind = 'stencil'", "--grid 3x4", {"x", "x_", "y", "X"});
  expect_back("kind = 'network'\nnode_parameters.k = 1", "--graph ring:n=3,degree=2",
              {"node", "parameters", "id"});
}

TEST(Outputs, OfASweepKeepTheirOwnNames) {
  const scratch_folder folder;
  folder.write("m.toml",
               "parameters = { failed = 1, ending = 1 }\nequations.member = 'failed * ending'");
  const std::string run =
      "run m.toml --device cpu --sweep failed=5,6 --sweep ending=7 --save-every 5";
  EXPECT_TRUE(call(folder, run).out.starts_with("member,t,member_\n"));
  EXPECT_TRUE(
      call(folder, run + " --summarise-from 0").out.starts_with("member,t,failed_,ending,failed,"));
  for (const char* more : {"", " --summarise-from 0"}) {
    ASSERT_EQ(call(folder, run + more + " --out x.h5").status, 0);
    EXPECT_EQ(dataset_in(folder / "x.h5", "ending"), std::vector(2, 0.0));
    EXPECT_EQ(dataset_in(folder / "x.h5", "ending_"), std::vector(2, 7.0));
  }
}

}  // namespace
}  // namespace rhodes::test
