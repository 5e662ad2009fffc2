#include "ranks.hpp"

#include <rhodes/mpi.hpp>
#include <rhodes/mpi/messenger.hpp>

#include <chrono>
#include <numeric>
#include <thread>

namespace rhodes::test {
namespace {

using detail::text;

void expect_in_order(const communicator& ranks) {
  EXPECT_EQ(ranks.sum(ranks.rank() + 1), ranks.size() * (ranks.size() + 1) / 2);
}

// The message that a rank sees of what `culprit` has thrown.
std::string as_seen(int culprit, const std::string& message) {
  return world().rank() == culprit ? message : text("rank ", culprit, ": ", message);
}

TEST(Communicator, SharesCoverTheItemsEvenly) {
  for (const index_t count : {0, 1, 2, 7, 1000}) {
    const index_range own = world().share_of(count);
    std::vector<index_t> items(own.count);
    std::iota(items.begin(), items.end(), own.first);
    std::vector<index_t> expected(count);
    std::iota(expected.begin(), expected.end(), 0);
    EXPECT_EQ(world().join(items), expected);
    EXPECT_EQ(world().join_on_first(items),
              world().rank() == 0 ? expected : std::vector<index_t>());
    EXPECT_LE(std::abs(own.count * world().size() - count), world().size() - 1);
  }
}

TEST(Communicator, TakesPartOfTheWorld) {
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, world().rank() % 2, 0, &half);
  const communicator ranks = mpi::ranks_of(half);
  MPI_Comm_free(&half);
  EXPECT_EQ(ranks.rank(), world().rank() / 2);
  EXPECT_EQ(ranks.size(), (world().size() + 1 - world().rank() % 2) / 2);
  expect_in_order(ranks);
  EXPECT_REFUSED("MPI_COMM_NULL", mpi::ranks_of(MPI_COMM_NULL));
}

TEST(Communicator, GivesMpiTheMemoryOfTheCurrentCardAlone) {
  constexpr const char* variable = "RHODES_CUDA_AWARE_MPI";
  const char* given = std::getenv(variable);
  const std::string before = given != nullptr ? given : "";
  const auto direct_device = [](const char* aware) {
    setenv(variable, aware, 1);
    return detail::placement_in(MPI_COMM_WORLD).direct_device;
  };
  const context ctx({.ranks = world()});
  EXPECT_EQ(direct_device("0"), std::nullopt);
  EXPECT_EQ(direct_device("1"), ctx.on_gpu()
                                    ? std::optional(detail::gpu_of(ctx).properties().device_id)
                                    : std::nullopt);
  EXPECT_EQ(given != nullptr ? setenv(variable, before.c_str(), 1) : unsetenv(variable), 0);
}

TEST(Communicator, TheLauncherGivesTheRankOnTheHostBeforeMpiDoes) {
  EXPECT_EQ(detail::launched_local_rank(), world().placement().local_rank);
}

TEST(Communicator, AnErrorKeepsItsKind) {
  const int last = world().size() - 1;
  const auto throwing = [last](const auto& thrown) {
    return [=] {
      world().together([&] {
        if (world().rank() == last) throw thrown;  // NOLINT(misc-throw-by-value-catch-by-reference)
        static_cast<void>(world().sum(1));
      });
    };
  };
  EXPECT_TRUE(throws<memory_error>(as_seen(last, "full"), throwing(memory_error("full"))));
  EXPECT_TRUE(throws<device_error>(as_seen(last, "fault"), throwing(device_error("fault"))));
  EXPECT_TRUE(throws<std::exception>(as_seen(last, "own"), throwing(std::logic_error("own"))));
  const solve_error found = failure_of(throwing(solve_error(ending::unstable, 2.5, "grows")));
  EXPECT_EQ(found.cause(), ending::unstable);
  EXPECT_EQ(found.time(), 2.5);
}

// One step of a program that waits in every way that there is.
void take_turn(const communicator& ranks, int kind) {
  if (kind == 0) expect_in_order(ranks);
  if (kind == 1) {
    // Large enough that MPI sends it only to a rank that is receiving.
    const auto all = ranks.join_on_first(std::vector(20'000, ranks.rank()));
    EXPECT_TRUE(ranks.rank() > 0 || all.back() == ranks.size() - 1);
  }
  if (kind != 2 || ranks.size() == 1) return;
  ranks.together([&] {
    ranks.messenger()->post((ranks.rank() + 1) % ranks.size(), std::string(100'000, 'x'));
    EXPECT_EQ(ranks.messenger()->fetch(true).value_or(detail::message()).content.size(), 100'000);
  });
}

// Over a network, most of a long letter moves only while its sender is within MPI.
TEST(Communicator, LookingForLettersDoesNotWaitForABusySender) {
  if (world().size() == 1) return expect_in_order(world());
  using namespace std::chrono_literals;
  detail::messenger& post = *world().messenger();
  const std::string sent(8 << 20, 'x');
  for (const bool fails : {true, false}) {
    const auto exchange = [&] {
      expect_in_order(world());
      if (world().rank() == 1) {
        post.post(0, sent);
        post.post(0, "next");
        std::this_thread::sleep_for(2s);
      }
      if (world().rank() > 0) return;
      std::this_thread::sleep_for(100ms);
      const auto began = std::chrono::steady_clock::now();
      std::optional<detail::message> got;
      for (int look = 0; look < 10 && !got; ++look) got = post.fetch(false);
      EXPECT_LT(std::chrono::steady_clock::now() - began, 1s);
      if (fails) throw input_error("meanwhile");
      if (!got) got = post.fetch(true);
      EXPECT_TRUE(got && got->content == sent);
      EXPECT_EQ(post.fetch(true).value_or(detail::message()).content, "next");
    };
    if (fails)
      EXPECT_REFUSED("meanwhile", world().together(exchange));
    else
      world().together(exchange);
  }
}

// Both ranks look only now and then, as between launches.
TEST(Communicator, LongLettersArriveWhileBothRanksAreBusy) {
  if (world().size() == 1) return expect_in_order(world());
  using namespace std::chrono_literals;
  detail::messenger& post = *world().messenger();
  for (const std::size_t bytes : {std::size_t{300} << 20, std::size_t{100} << 20}) {
    world().together([&] {
      if (world().rank() > 1) return;
      if (world().rank() == 1) post.post(0, std::string(bytes, 'x'));
      std::optional<detail::message> got;
      for (int look = 0; look < 60 && !got; ++look) {
        std::this_thread::sleep_for(200ms);
        got = post.fetch(false);
      }
      EXPECT_TRUE(got);
      if (!got) got = post.fetch(true);
      if (world().rank() > 0) return;
      EXPECT_EQ(got.value_or(detail::message()).content.size(), bytes);
      post.post(1, "thanks");
    });
  }
}

TEST(Communicator, AnErrorAnywhereEndsAllRanksAndLeavesItUsable) {
  constexpr int turns = 6;
  for (std::uint64_t round = 0; round < 150; ++round) {
    const auto draw = [round](int which, int count) {
      return static_cast<int>(random_sequence{3, round}.uniform(which) * count);
    };
    const int culprit = draw(10, world().size());
    const int when = draw(11, turns + 1);
    const auto program = [&] {
      for (int turn = 0; turn <= turns; ++turn) {
        if (world().rank() == culprit && turn == when) throw input_error(text("round ", round));
        const auto step = [&] { take_turn(world(), draw(turn, 3)); };
        if (turn < turns) draw(20 + turn, 2) == 0 ? step() : world().together(step);
      }
    };
    EXPECT_REFUSED(as_seen(culprit, text("round ", round)), world().together(program));
    take_turn(world(), draw(12, 3));
  }
}

TEST(Communicator, RanksThatFailAtDifferentPlacesAgreeOnTheFirst) {
  const auto program = [] {
    for (int turn = 0; turn < world().size() - world().rank(); ++turn) take_turn(world(), 1);
    if (world().rank() > 0 || world().size() == 1) throw input_error("late");
    expect_in_order(world());
  };
  EXPECT_REFUSED("late", world().together(program));
  expect_in_order(world());
}

TEST(Communicator, NoRankWaitsForOneThatHasLeft) {
  const communicator ranks = mpi::ranks_of(MPI_COMM_WORLD);
  if (ranks.rank() == 0) return;
  EXPECT_TRUE(throws<error>("rank 0 has ended", [&] { static_cast<void>(ranks.sum(1)); }));
}

}  // namespace
}  // namespace rhodes::test
