#include "program.hpp"
#include "support/checks.hpp"
#include "support/devices.hpp"

namespace rhodes::test {
namespace {

RHODES_DEVICE_SUITE(FitProgram);

void write_sine(const scratch_folder& folder) {
  std::string rows = "time,level\n";
  for (int i = 0; i < 40; ++i)
    rows += detail::text(i * 0.2, ",", 10 + std::sin(i * 0.2) + 0.02 * random_sequence{}.normal(i),
                         "\n");
  folder.write("sine.csv", rows + "9,\n");
}

std::string gp_on(device where) {
  return detail::text("run gp --starts 8 --device ", where == device::gpu ? "gpu" : "cpu",
                      " --data ");
}

// Noise alone has its maximum at the mean square, here 5.
TEST_P(FitProgram, ReportsTheBestParametersAndLikelihood) {
  const scratch_folder folder;
  folder.write("four.csv", "0,11\n1,9\n2,13\n3,7\n");
  const outcome run = call(folder, gp_on(GetParam()) + "four.csv --covariance noise");
  ASSERT_EQ(run.status, 0) << run.messages;
  EXPECT_TRUE(run.out.starts_with("start,log_likelihood,converged,noise.variance\n"));
  const table rows = rows_of(run.out);
  ASSERT_EQ(rows.size(), 1);
  EXPECT_NEAR(rows[0][1], -2 * (1 + std::log(10 * M_PI)), 1e-8);
  EXPECT_NEAR(rows[0][3], 5, 1e-3);

  const table all = rows_of(
      call(folder,
           gp_on(GetParam()) +
               "four.csv --covariance noise --mean 0 --all-starts --bounds noise.variance=1:50")
          .out);
  ASSERT_EQ(all.size(), 8);
  EXPECT_EQ(all[7][3], 50);
}

TEST_P(FitProgram, Predicts) {
  const scratch_folder folder;
  write_sine(folder);
  folder.write("at.csv", "id,Time\n5,1\n6,3\n7,5\n");
  const outcome run = call(folder, gp_on(GetParam()) + "sine.csv --predict 1:5:3");
  ASSERT_EQ(run.status, 0) << run.messages;
  EXPECT_NE(run.messages.find("left out 1 of 41 rows"), std::string::npos);
  EXPECT_TRUE(run.out.starts_with("time,mean,variance,observed_variance\n"));
  ASSERT_EQ(rows_of(run.out).size(), 3);
  for (const std::vector<double>& row : rows_of(run.out)) {
    EXPECT_NEAR(row[1], 10 + std::sin(row[0]), 4 * std::sqrt(row[2]));
    EXPECT_NEAR(std::sqrt(row[3] - row[2]), 0.02, 0.008);
  }
  EXPECT_EQ(call(folder, gp_on(GetParam()) + "sine.csv --predict at.csv").out, run.out);
}

TEST(FitProgramOptions, AreRefusedWithTheirCause) {
  const scratch_folder folder;
  write_sine(folder);
  folder.write("flat.csv", "1,0.1\n2,0.1\n3,0.1\n");
  const std::string gp = "run gp --device cpu --starts 2 --data sine.csv ";
  for (const auto& [arguments, cause] : std::vector<std::pair<std::string, std::string>>{
           {"run gp", "needs --data"},
           {"run gp --data flat.csv", "nothing to fit"},
           {gp + "--t1 3", "--t1 does not apply to gp"},
           {gp + "--graph ring:n=3", "--graph does not apply"},
           {"run kuramoto --graph ring:n=3 --starts 3", "--starts does not apply"},
           {gp + "--out sine.csv", "replace the input"},
           {gp + "--columns level", "one column"},
           {gp + "--set length=1", "there are se.variance"},
           {gp + "--set ''", "NAME=VALUE"},
           {gp + "--bounds se.length=1", "NAME=LOW:HIGH"},
           {gp + "--fix se.length=1 --set se.length=2", "is fixed"},
           {gp + "--predict 0:1:0.5", "whole count"}}) {
    const outcome run = call(folder, arguments);
    EXPECT_EQ(run.status, 2) << arguments;
    EXPECT_NE(run.messages.find(cause), std::string::npos) << run.messages;
  }
  const outcome unfinished = call(folder, gp + "--max-steps 1");
  EXPECT_EQ(unfinished.status, 1);
  EXPECT_EQ(rows_of(unfinished.out).at(0).at(2), 0);
}

}  // namespace
}  // namespace rhodes::test
