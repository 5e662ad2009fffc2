#include "program.hpp"
#include "support/checks.hpp"
#include "support/devices.hpp"

namespace rhodes::test {
namespace {

RHODES_DEVICE_SUITE(ForcedProgram);

std::string run_on(const context& ctx) {
  return ctx.on_gpu() ? "run --device gpu " : "run --device cpu ";
}

TEST_P(ForcedProgram, AddsNoiseToEveryFamily) {
  const scratch_folder folder;
  for (const char* model : {"diffusion --graph ring:n=20000,degree=2 --set diffusivity=0",
                            "heat --grid 100x200 --set diffusivity=0"}) {
    const std::string run =
        run_on(ctx()) + model + " --x0 0 --noise 0.5 --method euler --dt 0.1 --t1 2";
    const outcome first = call(folder, run);
    ASSERT_EQ(first.status, 0) << first.messages;
    const table rows = rows_of(first.out);
    double squares = -4;
    for (const double value : rows.back()) squares += value * value;
    EXPECT_NEAR(squares / 20'000, 0.5, 0.02);
    EXPECT_EQ(call(folder, run).out, first.out);
    EXPECT_NE(call(folder, run + " --seed 1").out, first.out);
  }
  const std::string lorenz = run_on(ctx()) + "lorenz --method sra1 --dt 0.01 --t1 0.01 ";
  const table swept = rows_of(call(folder, lorenz + "--sweep noise=0,1").out);
  EXPECT_NEAR(swept[1].back(), rows_of(call(folder, lorenz).out)[1].back(), 1e-15);
  EXPECT_NE(swept[3].back(), swept[1].back());
}

// Node 0 drifts at unit speed, and node 1 follows where it was 2 / 4 earlier.
TEST_P(ForcedProgram, TakesLengthsAndASpeedAndResumesWithoutThem) {
  const scratch_folder folder;
  folder.write("g.txt", "# Directed graph\n0 1\n");
  folder.write("lengths.txt", "0 9\n2 0\n");
  folder.write("past.txt", "-1\n0\n");
  const std::string run = run_on(ctx()) +
                          "diffusion --graph g.txt --set source=1,0 --x0 0 --delays lengths.txt "
                          "--signal-speed 4 --past past.txt --dt 0.01 --save-every 0.5 ";
  const table rows = rows_of(call(folder, run + "--method rk4 --t1 30").out);
  EXPECT_NEAR(rows[1][2], std::exp(-0.5) - 1, 1e-9);
  EXPECT_NEAR(rows.back()[2], 30 - 1.5, 1e-9);

  const std::string noisy = run + "--method heun --noise 0.1 --seed 4 ";
  const std::string whole = call(folder, noisy + "--t1 3").out;
  ASSERT_EQ(call(folder, noisy + "--t1 1 --checkpoint c --out part.csv").status, 0);
  std::filesystem::remove(folder / "lengths.txt");
  std::filesystem::remove(folder / "past.txt");
  const outcome resumed = call(folder, "resume c --t1 3");
  ASSERT_EQ(resumed.status, 0) << resumed.messages;
  EXPECT_EQ(folder.read("part.csv"), whole);
}

TEST(ForcedInput, IsRefusedWithItsCause) {
  const scratch_folder folder;
  folder.write("small.txt", "0 1\n1 0\n");
  const std::string run = "run kuramoto --graph ring:n=4,degree=2 ";
  const std::string heun = run + "--method heun --dt 0.1 ";
  for (const auto& [arguments, words] : std::vector<std::pair<std::string, std::string>>{
           {run + "--noise 1", "dopri5 cannot integrate noise"},
           {run + "--delays 1", "dopri5 cannot integrate delays"},
           {heun + "--noise=-1", "not negative"},
           {heun + "--noise 1,2", "given for 2 fields"},
           {heun + "--delays=-1", "which is negative"},
           {heun + "--delays small.txt", "the matrix is 2 by 2"},
           {heun + "--delays absent.txt", "absent.txt"},
           {heun + "--delays 1e12", "the history of 4 values"},
           {heun + "--delays small.txt --out small.txt", "small.txt"},
           {heun + "--signal-speed 2", "--delays"},
           {heun + "--delays 1 --signal-speed 2 --sweep signal_speed=1,2", "both set and swept"},
           {"run heat --grid 8 --delays 1", "does not apply to heat"}}) {
    const outcome refused = call(folder, arguments);
    EXPECT_EQ(refused.status, 2) << arguments;
    EXPECT_NE(refused.messages.find(words), std::string::npos) << refused.messages;
  }
}

TEST(ForcedRun, ReportsWhatWouldGoUnseen) {
  const scratch_folder folder;
  const std::string run = "run kuramoto --graph ring:n=4,degree=2 --method euler --dt 0.001 ";
  const std::string frozen = run + "--precision f32 --x0 1000 --set omega=0.025 ";
  for (const auto& [arguments, words] : std::vector<std::pair<std::string, std::string>>{
           {frozen + "--noise 1e-9", "float cannot resolve"},
           {frozen + "--delays 0.1", "float cannot resolve"},
           {frozen + "--delays 0.1 --sweep coupling=1,2", "float cannot resolve"},
           {run + "--delays 0.1 --t1 0.0105 --checkpoint a.ck", "cannot go on to a later end"}}) {
    const outcome done = call(folder, arguments);
    EXPECT_EQ(done.status != 0, words.starts_with("float")) << arguments;
    EXPECT_NE(done.messages.find(words), std::string::npos) << arguments << done.messages;
  }
}

// Eight like regions lock if their signals come soon, and do not without coupling.
TEST(ConnectomeExample, DrawsAMapOfSynchrony) {
  const scratch_folder folder;
  std::string weights;
  std::string lengths;
  for (int entry = 0; entry < 64; ++entry) {
    const char* end = entry % 8 == 7 ? "\n" : " ";
    weights += detail::text(entry % 9 == 0 ? 0 : 1, end);
    lengths += detail::text(entry % 9 == 0 ? 0 : 20 + entry, end);
  }
  folder.write("weights.txt", weights);
  folder.write("lengths.txt", lengths);
  const outcome drawn = call(folder, "weights.txt lengths.txt map.svg 3", "connectome");
  ASSERT_EQ(drawn.status, 0) << drawn.messages;
  EXPECT_LT(std::stod(drawn.out.substr(drawn.out.find("from") + 4)), 0.45) << drawn.out;
  EXPECT_GT(std::stod(drawn.out.substr(drawn.out.find("to") + 2)), 0.95) << drawn.out;
  EXPECT_NE(folder.read("map.svg").find("signal speed"), std::string::npos);
}

}  // namespace
}  // namespace rhodes::test
