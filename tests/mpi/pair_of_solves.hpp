#pragma once

#include "ranks.hpp"

#include <rhodes/integrators/solve.hpp>
#include <rhodes/rhs/stencil/grid.hpp>

namespace rhodes::test {

inline std::vector<std::uint8_t> scattered_obstacles(const grid& cells) {
  std::vector<std::uint8_t> mask;
  for (const double drawn : random_values(cells.cells(), 8)) mask.push_back(drawn > 0.15 ? 1 : 0);
  return mask;
}

/// Solves a model on all ranks and on one, from the same start.
struct pair_of_solves {
  template <real T>
  pair_of_solves(rhs<T>& split, rhs<T>& whole, const solve_options& options, double end = 1) {
    const std::vector<T> start = random_values<T>(whole.size(), 1);
    state<T> part(split.context(), split.part_of(start));
    state<T> x(whole.context(), start);
    found = solve(split, part, {0, end}, options);
    expected = solve(whole, x, {0, end}, options);
    difference = largest_difference(part.to_host(), split.part_of(x.to_host()));
    const std::vector<T> gathered = split.gather(part);
    EXPECT_EQ(std::ssize(gathered), world().rank() == 0 ? whole.size() : 0);
    EXPECT_TRUE(gathered.empty() || split.part_of(gathered) == part.to_host());
    EXPECT_EQ(found.steps, expected.steps);
    EXPECT_EQ(found.evaluations, world().from_each(found.evaluations).front());
    EXPECT_EQ(found.rejections, expected.rejections);
    EXPECT_EQ(found.ending, expected.ending);
    EXPECT_EQ(found.events.size(), expected.events.size());
    for (std::size_t k = 0; k < std::min(found.events.size(), expected.events.size()); ++k) {
      EXPECT_EQ(found.events[k].index, expected.events[k].index);
      EXPECT_NEAR(found.events[k].time, expected.events[k].time, 1e-9);
    }
  }

  solve_statistics found;
  solve_statistics expected;
  double difference;
};

}  // namespace rhodes::test
