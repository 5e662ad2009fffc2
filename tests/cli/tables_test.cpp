// What the program makes of users' tables.
#include "program.hpp"
#include "support/checks.hpp"

namespace rhodes::test {
namespace {

void expect_refusal(const outcome& run, const char* words) {
  EXPECT_EQ(run.status, 2);
  EXPECT_NE(run.messages.find(words), std::string::npos) << run.messages;
}

TEST(ProgramTables, AListWithNoDirectionIsDescribedButNotSolved) {
  const scratch_folder folder;
  folder.write("g.txt", "007 008\n008 100\n100 007\n");
  expect_refusal(call(folder, "run diffusion --graph g.txt"), "--undirected");
  EXPECT_TRUE(call(folder, "info g.txt").out.starts_with("nodes: 3\nentries: 3\n"));
  EXPECT_TRUE(call(folder, "run diffusion --graph g.txt --undirected --t1 0")
                  .out.starts_with("t,x[007],x[008],x[100]\n"));
}

TEST(ProgramTables, OptionsSettleWhatIsInDoubt) {
  const scratch_folder folder;
  folder.write("g.csv", "hunter,prey\nfox,hare\nowl,hare\nhare,owl\n");
  expect_refusal(call(folder, "info g.csv"), "--header");
  EXPECT_TRUE(call(folder, "info g.csv --header yes --undirected --both-ways twice")
                  .out.starts_with("nodes: 3\nentries: 4\nweight_sum: 6\n"));
}

TEST(ProgramTables, ASweepKeepsEveryMember) {
  const scratch_folder folder;
  const auto sweep = [&](const char* content) {
    folder.write("s.csv", content);
    return call(folder, "run lorenz --t1 1 --sweep s.csv");
  };
  const outcome plain = sweep("rho,beta\n2,1\n20,3\n");
  ASSERT_EQ(plain.status, 0) << plain.messages;
  for (const char* content :
       {"regime;RHO;beta\nstill;2;1\nlively;20;3\n", "run,rho,beta,note\n1,2,1,\n2,20,3,again\n"})
    EXPECT_EQ(sweep(content).out, plain.out) << content;
  expect_refusal(sweep("rho,beta\n2,1\n,3\n"), "line 3: the value in column 1 ('rho') is missing");
  expect_refusal(sweep("rho,beta\nlow,1\nhigh,3\n"), "line 2: the value 'low'");
  expect_refusal(sweep("rho,betta\n2,1\n20,3\n"), "betta");
  expect_refusal(sweep("regime,rho\nstill,2\nlively,20\nTotal,22\n"), "totals");
}

TEST(ProgramTables, PredictsAtDates) {
  const scratch_folder folder;
  folder.write("d.csv", "date,y\n20/01/2010,1\n03/02/2010,3\n01/03/2010,2\n09/04/2010,5\n");
  folder.write("at.csv", "Date\n01/02/2010\n03/02/2010\n");
  folder.write("named.csv", "date\nFeb 1, 2010\nFeb 3, 2010\n");
  const std::string gp = "run gp --device cpu --starts 2 --data d.csv --predict ";
  const outcome iso = call(folder, gp + "2010-02-01:2010-02-03:2");
  ASSERT_EQ(iso.status, 0) << iso.messages;
  EXPECT_NEAR(rows_of(iso.out).at(0).at(0), 2000 + (3653 + 31) / 365.2425, 1e-9);
  for (const char* same : {"at.csv", "named.csv", "01/02/2010:03/02/2010:2", "20100201:20100203:2",
                           "2010-02-01T00:00:2010-02-03T01:00+01:00:2"})
    EXPECT_EQ(call(folder, gp + same).out, iso.out) << same;
  expect_refusal(call(folder, gp + "2010-02-01:2011:2"), "two numbers or two dates");
  folder.write("d.csv", "y,date\n1,2010-01-20\n3,2010-02-03\n");
  expect_refusal(call(folder, gp + "0:1:2"), "--columns");
}

}  // namespace
}  // namespace rhodes::test
