#include "running_program.hpp"
#include "support/checks.hpp"
#include "support/devices.hpp"

#include <rhodes/io/checkpoint_file.hpp>

#include <fcntl.h>

#include <chrono>
#include <csignal>
#include <thread>

namespace rhodes::test {
namespace {

using namespace std::chrono_literals;
using clock = std::chrono::steady_clock;
using detail::text;

RHODES_DEVICE_SUITE(Resume);

/// Under a sanitizer, which makes the program many times slower.
bool is_instrumented() {
#ifdef __SANITIZE_ADDRESS__
  return true;
#else
  return std::getenv("RHODES_TEST_INSTRUMENTED") != nullptr;
#endif
}

/// Runs to the end, through up to `kills` kills, which it counts down. Each comes at a random
/// moment, and one in four without a wait for a new checkpoint.
int run_through_kills(const scratch_folder& folder, const std::string& run, index_t& kills,
                      random_sequence random) {
  int status = -1;
  for (int life = 0; status == -1; ++life) {
    const bool is_new = life == 0;
    const auto since = is_new ? std::filesystem::file_time_type::min()
                              : std::filesystem::last_write_time(folder / "c");
    running_program program(folder,
                            is_new ? run + " --checkpoint c --checkpoint-every 0.003" : "resume c");
    if (is_new || life % 4 != 0) program.await(folder / "c", since);
    std::this_thread::sleep_for(random.uniform(life) * 25ms);
    status = program.stop(kills > 0 ? SIGKILL : 0);
    kills -= status == -1 ? 1 : 0;
  }
  return status;
}

TEST_P(Resume, AfterAHundredKillsTheOutputIsThatOfAnUnbrokenRun) {
  const std::vector<std::pair<std::string, std::string>> runs{
      {"kuramoto --graph regular:n=500,degree=3 --set omega=normal:0,1 --t1 60 --save-every 0.3 "
       "--path fused",
       "x.h5"},
      {"heat --grid 50x60 --method rk4 --dt 0.1 --t1 300 --save-every 2.55", "x.npy"},
      {"lorenz --t1 10000 --rtol 1e-8 --save-every 0.7", "x.csv"},
      {"lorenz --sweep rho=1:30:9 --t1 5000 --save-every 0.5", "x.h5"}};
  for (const auto& [model, name] : runs) {
    const std::string run = text("run ", model, on(ctx()), " --out ", name);
    const scratch_folder first;
    ASSERT_EQ(call(first, run).status, 0);
    index_t kills = 25;
    for (std::uint64_t round = 0; kills > 0; ++round) {
      ASSERT_LT(round, 200);
      const scratch_folder folder;
      ASSERT_EQ(run_through_kills(folder, run, kills, {5, round}), 0) << folder.read("stderr");
      ASSERT_TRUE(result_in(folder / name) == result_in(first / name)) << model;
    }
  }
}

TEST_P(Resume, ASignalMakesACheckpointWithinTwoSecondsOnEveryPath) {
  const std::string network = "kuramoto --set omega=normal:0,1 --graph regular:degree=3,n=";
  int count = 0;
  for (const std::string& model : std::vector<std::string>{
           network + "1000", network + "1000 --method rk4 --dt 0.01", network + "100000",
           network + "1000 --path fused", network + "1000 --path odeint",
           network + "1000 --sweep coupling=0:1:500 --method rk4 --dt 0.01",
           "heat --grid 1000x1000 --method euler --dt 0.1",
           "heat --grid 100x100 --method rkc --max-step 10", "lorenz",
           "lorenz --sweep rho=25:30:100000", "van-der-pol --method rosenbrock"}) {
    const scratch_folder folder;
    const int signal = ++count % 2 == 0 ? SIGINT : SIGTERM;
    const std::string earlier = folder.write("x.h5", "earlier");
    running_program program(folder, "run " + model + on(ctx()) +
                                        " --t1 1e8 --max-steps 1e12 --out x.h5 --checkpoint c");
    program.await(folder / "c");
    const auto first = std::filesystem::last_write_time(folder / "c");
    std::this_thread::sleep_for(30ms);
    const auto sent = clock::now();
    EXPECT_EQ(program.stop(signal), 128 + signal) << model << folder.read("stderr");
    RecordProperty(model, text(std::chrono::duration<double>(clock::now() - sent).count()));
    EXPECT_TRUE(is_instrumented() || clock::now() - sent < 2s) << model;
    EXPECT_GT(std::filesystem::last_write_time(folder / "c"), first);
    EXPECT_FALSE(read_checkpoint(folder / "c").is_finished());
    EXPECT_NE(folder.read("stderr").find("rhodes resume c"), std::string::npos);
    EXPECT_EQ(content_of(earlier), "earlier");
  }
}

TEST_P(Resume, GoesOnToALaterEndWithoutItsInputFiles) {
  for (const std::string name : {"x.csv", "x.npy", "x.h5"}) {
    const scratch_folder folder;
    folder.write("g.csv", "from,to,weight\nb,a,2\na,c,1\nc,b,0.5\n");
    folder.write("w.csv", "node,omega\na,1\nb,2\nc,4\n");
    const std::string run =
        "run kuramoto --graph g.csv --directed --normalise --set omega=w.csv --method rk4 --dt "
        "0.01 "
        "--save-every 0.5" +
        on(ctx());
    ASSERT_EQ(call(folder, text(run, " --t1 3 --out whole_", name)).status, 0);
    ASSERT_EQ(call(folder, text(run, " --t1 1 --checkpoint c --out ", name)).status, 0);
    std::filesystem::remove(folder / "g.csv");
    std::filesystem::remove(folder / "w.csv");
    ASSERT_EQ(call(folder, "resume c --t1 2").status, 0) << folder.read("stderr");
    const std::string before = result_in(folder / name);
    ASSERT_EQ(call(folder, "resume c --t1 3 --out other_" + name).status, 0)
        << folder.read("stderr");
    EXPECT_TRUE(result_in(folder / ("other_" + name)) == result_in(folder / ("whole_" + name)))
        << name;
    EXPECT_EQ(result_in(folder / name), before);
    EXPECT_EQ(folder.count(), 6);
  }
}

TEST(ResumeProgram, NeverReplacesWhatIsStillNeeded) {
  const scratch_folder folder;
  folder.write("data", "precious");
  EXPECT_EQ(call(folder, "run lorenz --checkpoint data").status, 2);
  EXPECT_EQ(folder.read("data"), "precious");
  EXPECT_NE(call(folder, "resume data").messages.find("data is not a checkpoint"),
            std::string::npos);
  EXPECT_NE(
      call(folder, "run lorenz --t1 1e9 --checkpoint no/c").messages.find("cannot write no/c"),
      std::string::npos);
  EXPECT_EQ(call(folder, "run lorenz --t1 1e9 --plot no/x.png").status, 2);

  folder.write("log", "earlier\n");
  EXPECT_EQ(call(folder, "run lorenz --out /dev/stdout >>log").status, 0);
  EXPECT_TRUE(folder.read("log").starts_with("earlier\nt,x"));

  // This one runs out of steps after its first checkpoint.
  const std::string run = "run lorenz --device cpu --t1 2000 --checkpoint c";
  const std::string whole = call(folder, run + "2").out;
  EXPECT_EQ(call(folder, run + " --max-steps 20000 --out x.csv").status, 1);
  EXPECT_NE(call(folder, run).messages.find("is now c.old"), std::string::npos);
  EXPECT_EQ(call(folder, "resume c.old --max-steps 1e7").status, 0);
  EXPECT_EQ(folder.read("x.csv"), whole);
}

TEST(ResumeProgram, OpensFormatOne) {
  const scratch_folder folder;
  folder.write("c", content_of(sample("format_1.checkpoint")));
  const outcome resumed = call(folder, "resume c --t1 2");
  ASSERT_EQ(resumed.status, 0) << resumed.messages;
  // Two nodes that share what they hold, from 1 and 0.
  EXPECT_NEAR(rows_of(resumed.out).back().at(1), (1 + std::exp(-4)) / 2, 1e-6);
}

TEST(Watching, ABarShowsOnATerminalAloneAndASignalLeavesTheRows) {
  const int terminal = posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK);
  ASSERT_TRUE(terminal >= 0 && grantpt(terminal) == 0 && unlockpt(terminal) == 0);
  for (const bool is_watched : {true, false}) {
    const scratch_folder folder;
    running_program program(
        folder,
        text("run lorenz --device cpu --t1 1e7 --max-steps 1e12 --save-every 100 --out x.csv",
             is_watched ? text(" 2>", ptsname(terminal)) : ""));
    std::string shown;
    for (const auto began = clock::now(); shown.find(" left") == std::string::npos &&
                                          clock::now() - began < (is_watched ? 30s : 1s);) {
      char letter = 0;
      if (read(terminal, &letter, 1) == 1 && is_watched)
        shown += letter;
      else
        std::this_thread::sleep_for(1ms);
    }
    EXPECT_EQ(program.stop(SIGINT), 130);
    if (is_watched) {
      EXPECT_NE(shown.find(" steps/s, "), std::string::npos) << shown;
      continue;
    }
    const std::string messages = folder.read("stderr");
    EXPECT_EQ(messages.find('\r'), std::string::npos);
    const std::size_t name = messages.find("x.csv.");
    EXPECT_GT(rows_of(folder.read(messages.substr(name, messages.size() - name - 1))).size(), 1);
  }
  close(terminal);
}

TEST(Watching, APictureChangesNoResult) {
  const scratch_folder folder;
  folder.write("d.csv", "x,y\n0,1\n1,2\n2,2.5\n3,2\n");
  for (const auto& [model, label] : {std::pair{"kuramoto --graph ring:n=20", ">order parameter r<"},
                                     {"heat --grid 20x30", "<image"},
                                     {"wave --grid 40 --method rk4 --dt 0.03", "<image"},
                                     {"lorenz --sweep rho=0:30:9", ">z at the last save<"},
                                     {"gp --data d.csv --starts 2", ">data<"}}) {
    const std::string run = text("run ", model, " --device cpu");
    const std::string plain = call(folder, run).out;
    EXPECT_EQ(call(folder, run + " --plot x.svg").out, plain) << model;
    EXPECT_NE(folder.read("x.svg").find(label), std::string::npos) << model;
  }
}

}  // namespace
}  // namespace rhodes::test
