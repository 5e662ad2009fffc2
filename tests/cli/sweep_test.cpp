#include "program.hpp"
#include "support/checks.hpp"

#include <gtest/gtest.h>

#include <cmath>

namespace rhodes::test {
namespace {

std::string header_of(const outcome& run) { return run.out.substr(0, run.out.find('\n')); }

TEST(ProgramSweep, SolvesASmallStiffSystem) {
  const outcome run = call(scratch_folder(),
                           "run robertson --method rosenbrock --t1 1e11 --rtol 1e-8 --atol "
                           "1e-16,1e-22,1e-10 --x0 1,0,0");
  ASSERT_EQ(run.status, 0) << run.messages;
  EXPECT_EQ(header_of(run), "t,a,b,c");
  EXPECT_NEAR(rows_of(run.out).at(1)[1], 2.083340149701255e-8, 1e-13);
}

// With mu = 0, x = start cos(t / sqrt(epsilon)).
TEST(ProgramSweep, TakesAGridOrATable) {
  const scratch_folder folder;
  folder.write("members.csv",
               "\xEF\xBB\xBF"
               "epsilon;x\r\n1;0,5\r\n1;2\r\n4;0,5\r\n4;2\r\n");
  const std::string command = "run van-der-pol --set mu=0 --t1 2 --rtol 1e-9 --sweep ";
  const outcome run = call(folder, command + "epsilon=1:4:2 --sweep x=0.5,2");
  ASSERT_EQ(run.status, 0) << run.messages;
  EXPECT_EQ(header_of(run), "member,t,x,v");
  const table rows = rows_of(run.out);
  ASSERT_EQ(rows.size(), 8U);
  EXPECT_EQ(rows[2], (std::vector<double>{1, 0, 2, 0}));
  EXPECT_NEAR(rows[5][2], 0.5 * std::cos(1.0), 1e-8);
  EXPECT_EQ(call(folder, command + "members.csv").out, run.out);
}

TEST(ProgramSweep, SummarisesAndObservesEachMember) {
  const scratch_folder folder;
  const std::string command = "run kuramoto --graph ring:n=4 --x0 0 --t1 2 --sweep omega=1,3 ";
  const outcome run =
      call(folder, command + "--save-every 0.5 --summarise-from 1 --observe mean,order");
  EXPECT_EQ(header_of(run),
            "member,t,omega,failed,mean(mean[x]),min(mean[x]),max(mean[x]),mean(r),min(r),max(r)");
  const std::vector<double> expected{1, 2, 3, 0, 4.5, 3, 6, 1, 1, 1};
  for (std::size_t i = 0; i < expected.size(); ++i)
    EXPECT_NEAR(rows_of(run.out).at(1).at(i), expected[i], 1e-12);
  EXPECT_NEAR(rows_of(call(folder, command + "--observe max").out).at(3).at(2), 6, 1e-12);
}

TEST(ProgramSweep, AFailedMemberIsNamedAndTheOthersAreWritten) {
  const outcome run = call(scratch_folder(), "run van-der-pol --sweep mu=1e7,1 --max-steps 1000");
  EXPECT_EQ(run.status, 1);
  EXPECT_NE(run.messages.find("member 0: too many steps"), std::string::npos) << run.messages;
  EXPECT_NE(run.messages.find("1 of 2 members failed"), std::string::npos);
  const table rows = rows_of(run.out);
  ASSERT_EQ(rows.size(), 4U);
  EXPECT_LT(rows[1][1], 1e-3);
  EXPECT_EQ(rows[3][1], 10);
}

TEST(ProgramSweep, RefusesBadSweeps) {
  const scratch_folder folder;
  folder.write("bare.csv", "1,2\n3,4\n");
  for (const auto& [arguments, words] : {std::pair{"rho=1:2", "NAME=A:B:COUNT"},
                                         {"rho=1:2:2.5", "whole count"},
                                         {"rho=1:2:1", "cannot be both"},
                                         {"r=1:2:3", "it has sigma"},
                                         {"rho=1 --set rho=2", "both set and swept"},
                                         {"bare.csv", "needs a header"},
                                         {"bare.csv --sweep rho=1", "the only --sweep"},
                                         {"bare.csv --out bare.csv", "would replace"},
                                         {"rho=1 --summarise-from 1", "--save-every"},
                                         {"rho=1 --graph ring:n=3", "is a small system"},
                                         {"rho=1 --repeats 0", "at least 1"},
                                         {"seed=1,2", "there is no noise"},
                                         {"rho=1,2 --sweep x=1 --paired", "the first has 2"},
                                         {"rho=1 --x0 1,2", "needs 3"}}) {
    const outcome run = call(folder, std::string("run lorenz --sweep ") + arguments);
    EXPECT_EQ(run.status, 2) << arguments;
    EXPECT_NE(run.messages.find(words), std::string::npos) << run.messages;
    EXPECT_EQ(run.out, "");
  }
}

TEST(ProgramSweep, RepeatsDrawAnewAndAlikeAtEachPoint) {
  const scratch_folder folder;
  const std::string run =
      "run kuramoto --device cpu --graph ring:n=3 --set omega=normal:0,1 --x0 uniform:0,1 --seed "
      "3 ";
  const table alone = rows_of(call(folder, run + "--set coupling=0").out);
  const table all = rows_of(call(folder, run + "--sweep coupling=0,1 --repeats 2").out);
  ASSERT_EQ(all.size(), 8);
  const auto state = [&all](int row) { return std::vector(all[row].begin() + 1, all[row].end()); };
  EXPECT_EQ(state(0), alone[0]);
  EXPECT_LT(largest_difference(state(1), alone[1]), 1e-12);
  EXPECT_NE(state(2), state(0));
  EXPECT_GT(std::abs(all[3][2] - all[2][2] - (all[1][2] - all[0][2])), 1e-3);
  EXPECT_EQ(state(4), state(0));
  EXPECT_EQ(state(6), state(2));
}

TEST(ProgramSweep, ASeedOrAMemberRunsAgainAlone) {
  const scratch_folder folder;
  const auto end = [&folder](const std::string& words) {
    const std::string run = "run lorenz --device cpu --method euler --dt 0.01 --t1 1 --noise 1 ";
    return rows_of(call(folder, run + words).out).back().back();
  };
  EXPECT_NEAR(end("--sweep seed=4,9"), end("--seed 9"), 1e-10);
  EXPECT_NEAR(end("--repeats 3"), end("--member 2"), 1e-10);
  EXPECT_GT(std::abs(end("--member 2") - end("--member 1")), 1e-3);
}

TEST(SweepOutput, AMemberGetsItsOwnSavesAmongFewOrMany) {
  const scratch_folder folder;
  const std::string run = "run lorenz --device cpu --save-every 0.002 --t1 3 ";
  const table alone = rows_of(call(folder, run + "--set rho=28").out);
  for (const char* values : {"1:28:3", "1:28:50"}) {
    const table all = rows_of(call(folder, run + "--sweep rho=" + values).out);
    for (std::size_t k = 0; k < alone.size(); ++k) {
      const std::vector<double>& row = all.at(all.size() - alone.size() + k);
      ASSERT_EQ(std::vector(row.begin() + 1, row.end()), alone[k]);
    }
  }
}

}  // namespace
}  // namespace rhodes::test
