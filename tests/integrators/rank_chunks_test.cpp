#include "support/checks.hpp"

#include <rhodes/integrators/sweep/rank_chunks.hpp>

namespace rhodes::test {
namespace {

using detail::deal_members;
using detail::rank_chunk;

// Of each rank: its members, and the sum of their numbers.
std::vector<std::pair<double, double>> loads_of(const std::vector<rank_chunk>& all, index_t count,
                                                int ranks) {
  std::vector<std::pair<double, double>> loads(ranks);
  index_t next = 0;
  for (const auto& [members, rank, so_far] : all) {
    EXPECT_EQ(members.first, std::exchange(next, members.end()));
    EXPECT_GT(members.count, 0);
    loads.at(rank).first += static_cast<double>(members.count);
    loads.at(rank).second +=
        static_cast<double>(members.count * (members.first + members.end())) / 2;
  }
  EXPECT_EQ(next, count);
  return loads;
}

TEST(Portions, CoverTheMembersEvenly) {
  for (int round = 0; round < 200; ++round) {
    const std::vector<double> drawn = random_values(3, round);
    const auto count = static_cast<index_t>(std::pow(1e6, drawn[0]));
    const int ranks = 1 + static_cast<int>(12 * drawn[1]);
    const auto enough = static_cast<index_t>(std::pow(1000, drawn[2]));
    for (const auto& load : loads_of(deal_members(count, ranks, enough, {}), count, ranks))
      EXPECT_NEAR(load.first, static_cast<double>(count) / ranks, 1);
  }
}

TEST(Portions, EvenOutACostThatRisesAlongTheMembers) {
  for (const auto& load : loads_of(deal_members(6400, 8, 16, {}), 6400, 8))
    EXPECT_EQ(load.second, 6400.0 * 6400 / 2 / 8);
}

TEST(Portions, ThatHaveBegunStayWholeAndTheRestIsDealtAfresh) {
  std::vector<rank_chunk> first = deal_members(100, 2, 1000, {});
  first[1].so_far.put("time", 1.0);
  first[1].so_far.put("finished", 0.0);
  first[1].so_far.put("sweep/reports/count", 6.0);
  first[1].so_far.put("chunk/size", 4.0);
  const checkpoint made = detail::compose({}, first, {0, 2}, false);
  EXPECT_EQ(made.time(), 0);

  const std::vector<rank_chunk> second = deal_members(100, 3, 1000, made);
  const auto loads = loads_of(second, 100, 3);
  EXPECT_EQ(loads[0].first, 40);
  EXPECT_EQ(loads[2].first, 30);
  for (const rank_chunk& each : second)
    EXPECT_EQ(each.so_far.has("time"), each.members.first == 50);
  EXPECT_REFUSED("differ in members", deal_members(70, 3, 1000, made));
}

}  // namespace
}  // namespace rhodes::test
