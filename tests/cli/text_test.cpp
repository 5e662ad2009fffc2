#include "cli/program.hpp"
#include "support/checks.hpp"
#include "support/devices.hpp"

namespace rhodes::test {
namespace {

RHODES_DEVICE_SUITE(TextProgram);

constexpr const char* decay =
    "[parameters]\nk = 1\n[initial]\ny = '2 * k'\n[equations]\ny = '-k * y'\n";

std::string on(device which) { return which == device::gpu ? " --device gpu" : " --device cpu"; }

std::vector<double> last_row(const outcome& found) {
  EXPECT_EQ(found.status, 0) << found.messages;
  return rows_of(found.out).at(rows_of(found.out).size() - 1);
}

TEST_P(TextProgram, SetsAndSweepsParameters) {
  const scratch_folder folder;
  folder.write("m.toml", decay);
  const std::string run = "run m.toml --t1 1 --rtol 1e-10" + on(GetParam());
  EXPECT_NEAR(last_row(call(folder, run + " --set k=3")).back(), 6 * std::exp(-3), 1e-8);
  EXPECT_NEAR(last_row(call(folder, run + " --sweep k=1,2")).back(), 4 * std::exp(-2), 1e-8);
  EXPECT_NEAR(last_row(call(folder, run + " --sweep k=1,2 --x0 y=1")).back(), std::exp(-2), 1e-8);
}

TEST_P(TextProgram, ResumesWithTheFileGone) {
  const scratch_folder folder;
  folder.write("m.toml", decay);
  ASSERT_EQ(
      call(folder, "run m.toml --t1 1 --rtol 1e-10 --checkpoint c --out y.csv" + on(GetParam()))
          .status,
      0);
  std::filesystem::remove(folder / "m.toml");
  ASSERT_EQ(call(folder, "resume c --t1 2").status, 0);
  EXPECT_NEAR(rows_of(folder.read("y.csv")).back().back(), 2 * std::exp(-2), 1e-8);
}

TEST_P(TextProgram, TakesTheOptionsOfTheBuiltInModels) {
  const scratch_folder folder;
  folder.write("kuramoto.toml",
               "kind = 'network'\nangles = ['x']\nnode_parameters.omega = 0\nedges.s = 'weight * "
               "sin(x_j - x_i)'\nequations.x = 'omega + s'");
  folder.write("heat.toml",
               "kind = 'stencil'\nequations.u = 'lap(u)'\nboundaries.all = 'neumann=1'");
  folder.write("mask.txt", "1 1 1 1\n1 0 1 1\n1 1 1 1\n");
  for (const auto& [model, options] :
       {std::pair{"kuramoto",
                  " --graph ring:n=9 --normalise --set omega=normal:0,1 --observe order --delays "
                  "0.25 --noise 0.1"},
        {"heat",
         " --grid 3x4 --spacing 2 --boundary dirichlet=1 --mask mask.txt --precision f32"}}) {
    const std::string rest =
        options + on(GetParam()) +
        " --x0 uniform:0,1 --seed 3 --method heun --dt 0.1 --t1 1 --plot p.svg";
    EXPECT_LT(largest_difference(last_row(call(folder, detail::text("run ", model, ".toml", rest))),
                                 last_row(call(folder, detail::text("run ", model, rest)))),
              1e-6);
  }
}

TEST_P(TextProgram, FitsACovariance) {
  const scratch_folder folder;
  folder.write("k.toml",
               "kind = 'covariance'\nparameters.variance = 1\nequations.k = 'variance * same'");
  folder.write("data.csv", "x,y\n1,3\n2,-3\n3,1\n4,-1\n");
  EXPECT_NEAR(last_row(call(folder, "run k.toml --data data.csv" + on(GetParam()))).back(), 5,
              1e-3);
}

TEST(TextProgramInput, IsRefusedWithItsCause) {
  const scratch_folder folder;
  folder.write("m.toml", decay);
  folder.write("bad.toml", "[equations]\ny = '-z'");
  for (const auto& [arguments, words] :
       {std::pair{"run absent.toml", "absent.toml"},
        {"run bad.toml", "bad.toml, line 2"},
        {"run m.toml --grid 4", "does not apply"},
        {"run m.toml --checkpoint m.toml", "would replace the input"},
        {"compare m.toml", "only networks"}}) {
    const outcome found = call(folder, arguments);
    EXPECT_EQ(found.status, 2) << arguments;
    EXPECT_NE(found.messages.find(words), std::string::npos) << found.messages;
  }
  EXPECT_EQ(folder.read("m.toml"), decay);
}

}  // namespace
}  // namespace rhodes::test
