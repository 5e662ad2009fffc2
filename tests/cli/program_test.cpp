#include "program.hpp"
#include "support/checks.hpp"
#include "support/devices.hpp"

namespace rhodes::test {
namespace {

using ProgramOnGpu = on_gpu;

TEST(Program, SolvesTwoOscillatorsFromFiles) {
  const scratch_folder folder;
  folder.write("pair.csv", "source,target\nleft,right\n");
  folder.write("start.txt", "0\n2\n");
  const outcome run =
      call(folder,
           "run --set coupling=-1 kuramoto --graph pair.csv --undirected --x0 start.txt "
           "--t1 -1 --rtol 1e-10 --save-at -0.5,-1 --out x.csv");
  ASSERT_EQ(run.status, 0) << run.messages;
  EXPECT_TRUE(run.out.empty());
  EXPECT_TRUE(folder.read("x.csv").starts_with("t,x[left],x[right]\n-0.5,"));
  for (const auto& row : rows_of(folder.read("x.csv"))) {
    EXPECT_NEAR(row[2] - row[1], 2 * std::atan(std::tan(1.0) * std::exp(2 * row[0])), 1e-8);
  }
}

TEST(Program, TakesNamesAsCppAndPythonSpellThem) {
  const scratch_folder folder;
  const outcome run = call(folder, "run van_der_pol --method cash_karp --precision float32");
  ASSERT_EQ(run.status, 0) << run.messages;
  EXPECT_EQ(run.out, call(folder, "run van-der-pol --method cash-karp --precision f32").out);
}

TEST(Program, StopsWhereTheEquationsJump) {
  const scratch_folder folder;
  folder.write("m.toml", "kind = 'ode'\ninitial.y = 0\nequations.y = 't < 0.3 ? 1 : 0'\n");
  const outcome run = call(folder, "run m.toml --t1 1 --stop-at 0.3 --rtol 0.01 --atol 0.01");
  ASSERT_EQ(run.status, 0) << run.messages;
  EXPECT_NEAR(rows_of(run.out).back()[1], 0.3, 1e-12);
}

TEST(Program, RepeatsForASeed) {
  const scratch_folder folder;
  const std::string job =
      "run kuramoto --graph regular:n=100,degree=3 --set omega=normal:0,1 --method rk4 --dt 0.1 "
      "--precision f32";
  const std::string first = call(folder, job).out;
  EXPECT_EQ(rows_of(first).size(), 2U);
  EXPECT_EQ(call(folder, job).out, first);
  EXPECT_NE(call(folder, job + " --seed 1").out, first);
}

TEST(Program, DescribesItselfAndGraphs) {
  const scratch_folder folder;
  EXPECT_EQ(call(folder, "info regular:n=10,degree=3 --json").out,
            "{\"nodes\": 10, \"entries\": 30, \"weight_sum\": 30, \"max_degree\": 3, "
            "\"symmetric\": true}\n");
  EXPECT_NE(call(folder, "info --device cpu").out.find("device: cpu"), std::string::npos);
  EXPECT_TRUE(call(folder, "models").out.starts_with("kuramoto"));
}

TEST(Program, RunsEveryNetworkWithItsDefaults) {
  const scratch_folder folder;
  std::istringstream listed(call(folder, "models").out);
  int models = 0;
  for (std::string line; std::getline(listed, line);) {
    if (line.starts_with(' ') || line.ends_with(')')) continue;
    const outcome run = call(folder, "run " + line + " --graph ring:n=5 --t1 1");
    EXPECT_EQ(run.status, 0) << run.messages;
    ++models;
  }
  EXPECT_EQ(models, 9);
}

TEST(Program, NamesEdgesAndStartsFieldsApart) {
  const scratch_folder folder;
  folder.write("pair.csv", "source,target\nleft,right\n");
  EXPECT_EQ(call(folder, "run adaptive-kuramoto --graph pair.csv --undirected --x0 x=2 --t1 0").out,
            "t,x[left],x[right],k[left->right],k[right->left]\n0,2,2,1,1\n");
}

// With every neighbour alike and weights that add up to 1, x' = 2 x (1 - x) - x.
TEST(Program, SavesObservablesOfANormalisedGraph) {
  const scratch_folder folder;
  const outcome run = call(folder,
                           "run sis --graph barabasi-albert:n=300,m=2 --normalise --set "
                           "infection=2 --x0 0.25 --t1 1 --rtol 1e-10 --observe min,max");
  EXPECT_TRUE(run.out.starts_with("t,min[x],max[x]\n")) << run.messages;
  const double exact = 0.5 / (1 + std::exp(-1.0));
  EXPECT_LT(largest_difference(rows_of(run.out).at(1), std::vector{1.0, exact, exact}), 1e-9);
}

TEST(Program, ComparesFormulations) {
  const scratch_folder folder;
  const std::string job = "compare consensus --graph complete:n=50 --device cpu";
  const std::string shown = call(folder, job).out;
  EXPECT_NE(shown.find("\n* "), std::string::npos) << shown;
  EXPECT_NE(shown.find("the dense formulation needs a separable coupling"), std::string::npos);
  EXPECT_NE(call(folder, job + " --json").out.find(R"("automatic": "all-to-all")"),
            std::string::npos);
}

TEST(Program, BadInputIsStatusTwoAndLosesNothing) {
  const scratch_folder folder;
  folder.write("x.csv", "earlier");
  folder.write("g.csv", "# Directed graph\n1,2\n2,3\n3,1\n");
  for (const auto& [arguments, words] : {std::pair{"--dt 0", "dt is zero"},
                                         {"--method rk4", "needs a step"},
                                         {"--method rk5", "rk5"},
                                         {"--set coupling=nan", "not finite"},
                                         {"--set coupling=normal:0,1", "is one number"},
                                         {"--set K=1", "it has coupling"},
                                         {"--set omega=uniform:1", "uniform:LOW,HIGH"},
                                         {"--x0 absent.txt", "not a number, a file"},
                                         {"--t1 ten", "needs a number"},
                                         {"--seed -1", "whole number"},
                                         {"--x0 y=1", "no field 'y'; it has x"},
                                         {"--observe median", "no observable"},
                                         {"--formulation all-to-all", "needs a complete graph"},
                                         {"--formulation balanced", "needs a GPU"},
                                         {"--save-at 11", "outside the interval"}}) {
    const outcome run = call(
        folder, std::string("run kuramoto --device cpu --graph g.csv --out x.csv ") + arguments);
    EXPECT_EQ(run.status, 2) << arguments;
    EXPECT_NE(run.messages.find(words), std::string::npos) << run.messages;
  }
  EXPECT_EQ(call(folder, "run kuramoto --graph g.csv --out g.csv").status, 2);
  EXPECT_EQ(call(folder, "run kuramoto --device cpu --graph g.csv --dt 0").out, "");
  EXPECT_EQ(folder.read("x.csv"), "earlier");
}

TEST(Program, AFailedSolveIsStatusOneAndKeepsTheLastGoodState) {
  const scratch_folder folder;
  const outcome run = call(
      folder,
      "run kuramoto --graph regular:n=2,degree=0 --set omega=1e308 --x0 0 --method euler --dt 1");
  EXPECT_EQ(run.status, 1);
  EXPECT_EQ(rows_of(run.out), (table{{0, 0, 0}, {1, 1e308, 1e308}}));
}

TEST_F(ProgramOnGpu, AgreesWithTheCpuOnAPowerGrid) {
  const std::string grid = std::filesystem::absolute(public_graph("out.opsahl-powergrid"));
  if (!std::filesystem::exists(grid)) GTEST_SKIP() << grid << " is absent";
  const scratch_folder folder;
  const std::string job = "run kuramoto --graph '" + grid +
                          "' --set omega=normal:0,1 --x0 uniform:0,6.28 --t1 10 --device ";
  EXPECT_LT(largest_difference(rows_of(call(folder, job + "cpu").out).at(1),
                               rows_of(call(folder, job + "gpu").out).at(1)),
            1e-6);
}

}  // namespace
}  // namespace rhodes::test
