#include "ranks.hpp"

#include <rhodes/integrators/fit.hpp>
#include <rhodes/integrators/langevin.hpp>
#include <rhodes/integrators/sweep.hpp>
#include <rhodes/models/covariances.hpp>
#include <rhodes/models/heat.hpp>
#include <rhodes/models/kuramoto.hpp>
#include <rhodes/models/lorenz.hpp>
#include <rhodes/models/summaries.hpp>

#include <map>

namespace rhodes::test {
namespace {

using values = std::vector<double>;
RHODES_RANKS_SUITE(SharedSweep);
RHODES_RANKS_SUITE(SharedFit);

/// All that a result says, as numbers.
values digest(const sweep_result<double>& result, const std::string& summary = "") {
  values all = result.final_states();
  all.push_back(static_cast<double>(result.failure_count()));
  for (index_t m = 0; m < result.size(); ++m) {
    const member_report& report = result.reports()[m];
    all.insert(all.end(),
               {report.time, static_cast<double>(report.steps),
                static_cast<double>(std::hash<std::string>()(result.describe(m)) % 1000)});
    for (index_t save = 0; save < report.saves && !result.times.empty(); ++save)
      all.insert(all.end(), result.saved(m, save).begin(), result.saved(m, save).end());
    if (summary.empty()) continue;
    const double mean = result.summary(summary)[m].mean;
    all.push_back(std::isnan(mean) ? HUGE_VAL : mean);
  }
  return all;
}

void expect_as_alone(rhs<double>& model, const members& all, const state<double>& starts,
                     const solve_options& options) {
  const summary<double> mean = models::summaries::mean(model, model.layout().fields[0]);
  const sweep_options<double> kept{.summaries = {mean}, .keep_saves = true};
  sweep_options<double> shared = kept;
  shared.ranks = world();
  const auto found = sweep(model, all, starts, {0, 1}, options, shared);
  EXPECT_EQ(found.size(), world().rank() == 0 ? all.size() : 0);
  if (world().rank() > 0) return;
  EXPECT_EQ(digest(found, mean.name),
            digest(sweep(model, all, starts, {0, 1}, options, kept), mean.name));
}

members values_of(const char* name, double last, index_t count) {
  return members::grid({sweep_axis::evenly(name, count == 1 ? last : 0.1, last, count)});
}

TEST_P(SharedSweep, OfASystemGivesTheBitsOfOneProcess) {
  models::lorenz<double> model(alone());
  for (const index_t count : {1, 2, 7, 301}) {
    const state<double> starts(alone(), random_values(3 * count, 1));
    const members all = values_of("rho", 30, count);
    expect_as_alone(model, all, starts, {.save_every = 0.25});
    expect_as_alone(
        model, all, starts,
        {.method = method::heun, .dt = 0.01, .noise = 0.5, .seed = 7, .save_every = 0.5});
  }
}

TEST_P(SharedSweep, OfANetworkOrAGridGivesTheBitsOfOneProcess) {
  models::kuramoto<double> ring(alone(), ring_graph(20), {}, {.delays = {0.15}});
  members all = values_of("coupling", 3, 5);
  all.vary("omega", [](index_t member, index_t node) { return std::sin(member + 3.0 * node); });
  const solve_options noisy{.method = method::euler, .dt = 0.01, .noise = 0.1, .save_every = 0.5};
  expect_as_alone(ring, all, state<double>(alone(), random_values(20, 2)), noisy);

  models::heat<double> plate(alone(), {.x = {9}, .y = {7}});
  expect_as_alone(plate, values_of("diffusivity", 2, 3),
                  state<double>(alone(), random_values(63, 3)), noisy);
}

TEST_P(SharedSweep, AMemberThatFailsKeepsItsNumberAndItsMessage) {
  models::heat<double> rod(alone(), {.x = {16}});
  const members all = members::grid({{"diffusivity", {1, 1e4, 2, 3, 1e5}}});
  const state<double> start(alone(), random_values(16, 4));
  const solve_options options{.method = method::euler, .dt = 0.01, .save_at = {0}};
  expect_as_alone(rod, all, start, options);
  EXPECT_EQ(sweep(rod, all, start, {0, 1}, options, {.ranks = world()}).failure_count(),
            is_first() ? 2 : 0);
}

TEST_P(SharedSweep, HandsEverySaveToRankZero) {
  models::lorenz<double> model(alone());
  const members all = values_of("rho", 30, 150);
  const state<double> start(alone(), {1.0, 0.0, 0.0});
  std::map<std::pair<index_t, index_t>, double> seen;
  const auto note = [&seen](const sweep_save<double>& saved) {
    for (index_t m = 0; 3 * m < std::ssize(saved.states); ++m)
      seen[{saved.first_member + m, saved.save}] = saved.states[3 * m];
  };
  sweep(model, all, start, {0, 1}, {.save_every = 0.1}, {.on_save = note, .ranks = world()});
  const auto shared = std::exchange(seen, {});
  if (is_first()) sweep(model, all, start, {0, 1}, {.save_every = 0.1}, {.on_save = note});
  EXPECT_EQ(shared.size(), is_first() ? 150 * 11 : 0);
  EXPECT_EQ(shared, seen);
}

// Each leg is cancelled soon, by one rank. The legs take turns on all ranks and on one.
void expect_to_resume(rhs<double>& model, const members& all, const solve_options& plain,
                      index_t chunk) {
  const state<double> start(model.context(), random_values(model.size(), 5));
  const auto expected = digest(sweep(model, all, start, {0, 2}, plain));
  for (int first = 0; first < 2; ++first) {
    solve_options options = plain;
    checkpoint last;
    options.on_checkpoint = [&last](checkpoint& made) { last = made; };
    sweep_result<double> found;
    for (int leg = first; leg < first + 4; ++leg) {
      const communicator ranks = leg % 2 == 0 ? world() : communicator();
      options.on_progress = [&, calls = 0](const progress&) mutable {
        return leg == first + 3 || ranks.rank() < ranks.size() - 1 || ++calls < 3;
      };
      found = sweep(model, all, start, {0, 2}, options, {.chunk = chunk, .ranks = ranks});
      options.resume = from_first(last);
    }
    EXPECT_TRUE(options.resume && options.resume->is_finished());
    EXPECT_TRUE(world().rank() > 0 || digest(found) == expected);
  }
}

TEST_P(SharedSweep, ResumesOnAnotherNumberOfRanks) {
  models::lorenz<double> system(alone());
  const solve_options options{.save_every = 0.5, .stop_at = {0.3, 0.6, 0.9, 1.2, 1.5}};
  expect_to_resume(system, values_of("rho", 30, 200), options, 0);
  expect_to_resume(system, values_of("rho", 30, 23), options, 2);
  models::heat<double> rod(alone(), {.x = {16}});
  expect_to_resume(rod, values_of("diffusivity", 2, 7), options, 0);
}

TEST_P(SharedSweep, AnErrorInOneMemberEndsAllRanks) {
  models::heat<double> rod(alone(), {.x = {16}});
  members all(8);
  all.vary("source", [](index_t member, index_t /*cell*/) { return member == 7 ? NAN : 1.0; });
  const state<double> start(alone(), 16);
  EXPECT_REFUSED("for member 7", sweep(rod, all, start, {0, 1}, {}, {.ranks = world()}));
  if (world().size() == 1) return;
  EXPECT_REFUSED("different members",
                 sweep(rod, members(is_last() ? 5 : 4), start, {0, 1}, {}, {.ranks = world()}));
}

gaussian_data wave() {
  gaussian_data data{random_values(12, 6, 6), {}};
  for (const double x : data.inputs) data.y.push_back(std::sin(x) + 0.1 * std::cos(40 * x));
  return data;
}

TEST_P(SharedFit, EachMemberEndsWhereItDoesInOneProcess) {
  const auto covariance = models::covariance::parse("se + noise");
  for (const index_t count : {2, 7}) {
    models::gp<double> split(all(), wave(), covariance, count);
    models::gp<double> whole(alone(), wave(), covariance, count);
    EXPECT_EQ(split.members(), world().share_of(count).count);
    state<double> part = split.starts(3);
    state<double> theta = whole.starts(3);
    EXPECT_EQ(part.to_host(), split.part_of(theta.to_host()));

    state<double> own(all(), split.members());
    state<double> heights(alone(), count);
    EXPECT_EQ(split.log_likelihood(part, own).failures().size(), 0);
    EXPECT_EQ(whole.log_likelihood(theta, heights).failures().size(), 0);
    EXPECT_EQ(world().join(own.to_host()), heights.to_host());

    EXPECT_EQ(solve(split, part, {0, 0.01}).steps, solve(whole, theta, {0, 0.01}).steps);
    EXPECT_LT(largest_difference(part.to_host(), split.part_of(theta.to_host())), 1e-9);

    solve(split, part, {0, 0.01}, langevin(0.002));
    solve(whole, theta, {0, 0.01}, langevin(0.002));
    EXPECT_LT(largest_difference(part.to_host(), split.part_of(theta.to_host())), 1e-9);

    part.assign(split.part_of(theta.to_host()));
    const fit_result found = fit(split, part);
    const fit_result expected = fit(whole, theta);
    EXPECT_EQ(found.best, expected.best);
    for (index_t m = 0; m < count; ++m) {
      EXPECT_EQ(found.members.at(m).height, expected.members[m].height);
      EXPECT_EQ(split.values(part, m), whole.values(theta, m));
    }
  }
}

}  // namespace
}  // namespace rhodes::test
