// Stencil models through the program.
#include "program.hpp"
#include "support/checks.hpp"

namespace rhodes::test {
namespace {

TEST(ProgramOnAGrid, RunsEveryModel) {
  const scratch_folder folder;
  const std::string listed = call(folder, "models").out;
  for (const std::string model : {"heat", "gray-scott", "brusselator", "wave", "burgers",
                                  "cahn-hilliard", "ginzburg-landau", "shallow-water"}) {
    EXPECT_NE(listed.find(model + " (on a grid)"), std::string::npos);
    const outcome run = call(folder, "run " + model + " --grid 6x7 --t1 1 --observe mean");
    EXPECT_EQ(run.status, 0) << run.messages;
    EXPECT_EQ(rows_of(run.out).size(), 2U);
  }
}

TEST(ProgramOnAGrid, ReadsRowsAndNamesCells) {
  const scratch_folder folder;
  folder.write("start.csv", "0,0,0,0\r\n0,8,0,0\r\n0,0,0,0\r\n");
  const outcome run =
      call(folder,
           "run heat --grid 3x4 --spacing 2x1 --x0 start.csv --method euler --dt 0.125 --t1 0.125");
  ASSERT_EQ(run.status, 0) << run.messages;
  EXPECT_TRUE(run.out.starts_with("t,u[0][0],u[0][1],u[0][2],u[0][3],u[1][0],"));
  EXPECT_EQ(rows_of(run.out).back(),
            (std::vector{0.125, 0., 0.25, 0., 0., 1., 5.5, 1., 0., 0., 0.25, 0., 0.}));
}

TEST(ProgramOnAGrid, TakesBoundariesAndAMask) {
  const scratch_folder folder;
  folder.write("mask.txt", "1 1 1 1 0\n");
  const outcome run = call(
      folder,
      "run heat --grid 5 --x0 -1 --mask mask.txt --boundary neumann --boundary u:x-low:dirichlet=1 "
      "--boundary obstacle:robin=1,2,7 --t1 200 --rtol 1e-10");
  ASSERT_EQ(run.status, 0) << run.messages;
  EXPECT_LT(largest_difference(rows_of(run.out).back(), std::vector{200., 1.5, 2.5, 3.5, 4.5, -1.}),
            1e-7);
}

TEST(ProgramOnAGrid, SavesAuxiliaryFields) {
  const scratch_folder folder;
  const outcome run = call(folder, "run cahn-hilliard --grid 3 --x0 2 --fields mu,c --t1 0");
  EXPECT_EQ(run.out, "t,mu[0],mu[1],mu[2],c[0],c[1],c[2]\n0,6,6,6,2,2,2\n");
}

TEST(ProgramOnAGrid, SaysWhenAStepIsTooLong) {
  const scratch_folder folder;
  const outcome run = call(folder, "run heat --grid 20x20 --method euler --dt 0.3 --t1 100");
  EXPECT_EQ(run.status, 1);
  EXPECT_NE(run.messages.find("past the stability limit at t = "), std::string::npos);
}

TEST(ProgramOnAGrid, NamesWhatIsWrong) {
  const scratch_folder folder;
  folder.write("turned.txt", "1 2 3\n1 2 3\n1 2 3\n1 2 3\n");
  const std::pair<std::string, std::string> cases[] = {
      {"wave --grid 4x3 --x0 turned.txt", "--x0 FIELD=FILE"},
      {"cahn-hilliard --grid 4x4 --boundary c:neumann", "'mu' has no condition"},
      {"heat", "a grid is needed"},
      {"heat --grid 2x9", "smaller than the stencil"},
      {"heat --grid 4x", "whole numbers"},
      {"heat --grid 4x4x4x4", "at most three axes"},
      {"heat --grid 4x4 --spacing 1x1x1", "one for each axis"},
      {"heat --grid 4x4 --spacing 0", "must be positive"},
      {"heat --grid 4x4 --boundary x-low:dirichlet=1", "opposite side"},
      {"heat --grid 4x4 --boundary open", "is not periodic, dirichlet=V"},
      {"heat --grid 4x4 --boundary dirichlet=hot", "needs a number"},
      {"heat --grid 4x4 --boundary u:top:dirichlet", "where a side is"},
      {"heat --grid 3x4 --x0 turned.txt", "rows of 4 numbers"},
      {"heat --grid 3x3 --mask turned.txt", "the mask has 12 values"},
      {"heat --grid 4x3 --mask turned.txt --out turned.txt", "would replace"},
      {"heat --grid 4x4 --fields v", "no field"},
      {"heat --grid 4x4 --graph ring:n=5,degree=2", "--graph does not apply"},
      {"kuramoto --grid 4x4", "--grid does not apply"},
      {"shallow-water --grid 4x4x4", "in 2D"}};
  for (const auto& [arguments, words] : cases) {
    const outcome run = call(folder, "run " + arguments);
    EXPECT_EQ(run.status, 2) << arguments;
    EXPECT_TRUE(run.out.empty()) << arguments;
    EXPECT_NE(run.messages.find(words), std::string::npos) << run.messages;
  }
}

}  // namespace
}  // namespace rhodes::test
