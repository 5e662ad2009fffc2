// Delayed, noisy phase oscillators on a connectome, swept over coupling and signal speed.
//   connectome WEIGHTS LENGTHS PICTURE [POINTS]
// The two files are square matrices, with lengths in millimetres. Time is in milliseconds, so the
// speeds are in metres a second. The picture is the mean synchrony at POINTS by POINTS settings.
#include <rhodes/core/random.hpp>
#include <rhodes/integrators/sweep.hpp>
#include <rhodes/io/figure.hpp>
#include <rhodes/io/read_delays.hpp>
#include <rhodes/io/read_graph.hpp>
#include <rhodes/models/kuramoto.hpp>
#include <rhodes/models/summaries.hpp>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <numbers>

namespace {

constexpr double turn = 2 * std::numbers::pi;
constexpr double slowest = 2;
constexpr double fastest = 40;
constexpr double strongest = 0.2;  // Of the mean node's whole input, in radians a millisecond.

std::vector<double> synchrony(const rhodes::context& ctx, const char* weights, const char* lengths,
                              int points) {
  const rhodes::graph brain = rhodes::read_graph(weights);
  std::vector<double> omega(brain.nodes());
  std::vector<double> phases(brain.nodes());
  for (rhodes::index_t i = 0; i < brain.nodes(); ++i) {
    omega[i] = turn * (0.040 + 0.001 * rhodes::random_sequence{.stream = 1}.normal(i));  // 40 Hz
    phases[i] = turn * rhodes::random_sequence{.stream = 2}.uniform(i);
  }
  rhodes::models::kuramoto<double> model(ctx, brain, {.omega = omega},
                                         {.delays = rhodes::read_delays(lengths, brain)});

  const double mean_input = brain.summary().weight_sum / static_cast<double>(brain.nodes());
  const auto settings = rhodes::members::grid(
      {rhodes::sweep_axis::evenly("signal_speed", slowest, fastest, points),
       rhodes::sweep_axis::evenly("coupling", 0, strongest / mean_input, points)});
  const auto result = rhodes::sweep(
      model, settings, rhodes::state<double>(ctx, phases), {0, 2000},
      {.method = rhodes::method::heun, .dt = 0.1, .noise = 0.05, .save_every = 10},
      {.summaries = {rhodes::models::summaries::order_parameter(model)}, .summarise_from = 500});
  if (result.failure_count() > 0)
    throw rhodes::input_error("some of the networks did not stay finite");
  std::vector<double> means;
  for (const auto& member : result.summary("r")) means.push_back(member.mean);
  return means;
}

}  // namespace

int main(int count, char** words) try {
  const bool has_points = count == 5;
  const long points = has_points ? std::strtol(words[4], nullptr, 10) : 2;
  if ((count != 4 && !has_points) || points < 2 || points > 1024) {
    std::fputs("usage: connectome WEIGHTS LENGTHS PICTURE [POINTS, from 2 to 1024]\n", stderr);
    return 2;
  }
  rhodes::check_figure_path(words[3]);
  const rhodes::context ctx;
  const int side = has_points ? static_cast<int>(points) : ctx.on_gpu() ? 64 : 8;
  const std::vector<double> means = synchrony(ctx, words[1], words[2], side);

  const double half = 0.5 / (side - 1);
  const rhodes::heat_map map{.label = "mean order parameter",
                             .columns = side,
                             .values = means,
                             .left = -half * strongest,
                             .right = (1 + half) * strongest,
                             .bottom = slowest - half * (fastest - slowest),
                             .top = fastest + half * (fastest - slowest)};
  rhodes::write_figure(words[3],
                       {"Synchrony of 40 Hz oscillators",
                        {{"coupling of the mean node (1/ms)", "signal speed (m/s)", {}, map}}});
  std::printf("%zu networks: synchrony from %.2f to %.2f\n", means.size(), std::ranges::min(means),
              std::ranges::max(means));
  return 0;
} catch (const rhodes::error& failed) {
  std::fprintf(stderr, "%s\n", failed.what());
  return 1;
}
