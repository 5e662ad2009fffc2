// Every path against a plain solver, on awkward sizes.
#include "plain_stencil.hpp"

namespace rhodes::test {
namespace {

RHODES_DEVICE_SUITE(StencilPaths);
using StencilPathsOnGpu = on_gpu;

TEST_P(StencilPaths, AgreeOnALine) {
  expect_plain_results<lopsided<1, 2, 1, false>>(
      ctx(), {{3, 1, 1}, {33, 1, 1}, {64, 1, 1}, {597, 1, 1}, {200'003, 1, 1}});
}

TEST_P(StencilPaths, AgreeOnALineWithAWideStencilInFloat) {
  expect_plain_results<lopsided<1, 1, 3, false>, float>(ctx(),
                                                        {{7, 1, 1}, {129, 1, 1}, {1000, 1, 1}});
}

TEST_P(StencilPaths, AgreeOnAPlane) {
  expect_plain_results<lopsided<2, 1, 1, false>>(
      ctx(), {{3, 3, 1}, {113, 5, 1}, {4, 171, 1}, {597, 43, 1}, {228, 97, 1}});
}

// The first nearly fills an H100 with tiles, and the others are too large for that.
TEST_F(StencilPathsOnGpu, AgreeOnLargePlanes) {
  for (const place& size : {place{497, 513, 1}, place{1001, 803, 1}, place{900, 900, 1}}) {
    for (const int seed : {0, 3, 11})
      expect_plain_result<lopsided<2, 1, 1, false>, double>(ctx(), size, seed, method::euler, 19,
                                                            true);
  }
}

TEST_P(StencilPaths, AgreeWithTwoFieldsAndAWideStencil) {
  expect_plain_results<lopsided<2, 2, 2, false, false>, float>(
      ctx(), {{5, 5, 1}, {49, 18, 1}, {130, 101, 1}});
}

TEST_P(StencilPaths, AgreeWithCorners) {
  expect_plain_results<lopsided<2, 1, 2, true>, float>(ctx(),
                                                       {{5, 6, 1}, {57, 19, 1}, {130, 101, 1}});
}

TEST_P(StencilPaths, AgreeWithThreeFields) {
  expect_plain_results<lopsided<2, 3, 1, false, false>>(ctx(),
                                                        {{3, 4, 1}, {57, 19, 1}, {130, 101, 1}});
}

TEST_P(StencilPaths, AgreeInSpace) {
  expect_plain_results<lopsided<3, 1, 1, false>>(ctx(), {{3, 3, 3}, {25, 41, 10}, {70, 5, 37}});
}

TEST_P(StencilPaths, AgreeInSpaceWithTwoFields) {
  expect_plain_results<lopsided<3, 2, 1, false, false>, float>(ctx(), {{4, 3, 5}, {25, 37, 11}});
}

TEST_P(StencilPaths, AgreeInSpaceWithCorners) {
  expect_plain_results<lopsided<3, 1, 1, true>>(ctx(), {{3, 4, 3}, {35, 9, 33}}, false);
}

}  // namespace
}  // namespace rhodes::test
