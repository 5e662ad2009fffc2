#include <rhodes/rhs/network/separation_check.hpp>

#include <rhodes/core/random.hpp>

#include <algorithm>
#include <array>
#include <cmath>

namespace rhodes::detail {
namespace {

// Each link is tried once in every range of states, so that some lie inside any usual domain.
constexpr std::array<std::array<double, 2>, 4> ranges{{{0, 1}, {-1, 1}, {-7, 7}, {0, 30}}};
constexpr int sampled_links = 96;

template <class T>
separation_trial<T> trial_at(const incoming_links& links, index_t slot) {
  const auto after = std::upper_bound(links.offsets.begin(), links.offsets.end(), slot);
  const int target = static_cast<int>(after - links.offsets.begin()) - 1;
  const int source = links.sources[slot];
  return {source, target, links.degree(source), links.degree(target),
          in_precision<T>(links.weight(static_cast<int>(slot), target))};
}

// A link with the least weight and one with the greatest.
std::vector<index_t> extreme_slots(const incoming_links& links) {
  if (links.kind == weighting::common) return {};
  const auto [least, most] = std::minmax_element(links.weights.begin(), links.weights.end());
  std::vector<index_t> slots{least - links.weights.begin(), most - links.weights.begin()};
  if (links.kind == weighting::by_link) return slots;
  for (index_t& row : slots) row = std::min(links.offsets[row], links.offsets.back() - 1);
  return slots;
}

template <class T>
std::vector<separation_trial<T>> in_every_range(const std::vector<separation_trial<T>>& links) {
  // Later times would round the two forms apart.
  constexpr double latest = std::is_same_v<T, float> ? 200 : 1e5;
  std::vector<separation_trial<T>> trials;
  for (separation_trial<T> trial : links) {
    for (std::size_t range = 0; range < ranges.size(); ++range) {
      trial.time = 0.01 * std::pow(100 * latest, random_sequence{}.uniform(std::ssize(trials)));
      trials.push_back(trial);
    }
  }
  return trials;
}

template <class T>
std::vector<T> draw_states(std::size_t trials, std::size_t per_trial) {
  std::vector<T> drawn(trials * per_trial);
  for (std::size_t k = 0; k < drawn.size(); ++k) {
    const auto [low, high] = ranges[k / per_trial % ranges.size()];
    const double u = random_sequence{.stream = 2}.uniform(static_cast<index_t>(k));
    drawn[k] = static_cast<T>(low + (high - low) * u);
  }
  return drawn;
}

template <class T>
double per_weight(T value, const separation_trial<T>& trial) {
  return trial.weight == 0 ? value : value / std::abs(double{trial.weight});
}

// Throws if a trial of this range fails, and says whether any could be judged. One that is not
// finite is passed over: in a solve, that would be an error and not a wrong answer.
template <class T>
bool judge(const std::vector<separation_trial<T>>& trials, std::size_t range) {
  std::vector<separation_trial<T>> finite;
  std::vector<double> sizes;
  for (std::size_t i = range; i < trials.size(); i += ranges.size()) {
    if (!std::isfinite(trials[i].size + trials[i].difference)) continue;
    finite.push_back(trials[i]);
    if (trials[i].size > 0) sizes.push_back(per_weight(trials[i].size, trials[i]));
  }
  // The median, since a coupling with a pole has no useful maximum.
  std::sort(sizes.begin(), sizes.end());
  const double typical = sizes.empty() ? 0 : sizes[sizes.size() / 2];
  constexpr double tolerance = std::is_same_v<T, float> ? 1e-3 : 1e-9;
  for (const separation_trial<T>& trial : finite) {
    const double allowed = tolerance * (typical + per_weight(trial.size, trial));
    require(per_weight(trial.difference, trial) <= allowed,
            "send and receive do not give what edge gives: from node ", trial.source, " to node ",
            trial.target, " at t = ", trial.time, ", with the weight ", trial.weight,
            " and states between ", ranges[range][0], " and ", ranges[range][1],
            ", they differ by ", trial.difference, " in a value of size ", trial.size,
            ". Correct them, or set the option `separate` to false");
  }
  return !finite.empty();
}

}  // namespace

template <real T>
separation_check<T>::separation_check(const graph& topology, const incoming_links* links,
                                      bool trusted)
    : trusted_(trusted) {
  if (topology.links() == 0) return;
  const auto pick = [](int draw, index_t count) {
    const double u = random_sequence{.stream = 1}.uniform(draw);
    return static_cast<index_t>(u * static_cast<double>(count));
  };
  for (int i = 0; i < sampled_links; ++i) {
    if (links != nullptr) {
      trials_.push_back(trial_at<T>(*links, pick(i, topology.links())));
      continue;
    }
    const edge drawn = topology.edge_at(pick(i, topology.edges()));
    const auto degree = static_cast<int>(topology.nodes() - 1);
    trials_.push_back({static_cast<int>(drawn.source), static_cast<int>(drawn.target), degree,
                       degree, in_precision<T>(topology.common_weight().value_or(1))});
    if (i % 2 == 0) std::swap(trials_.back().source, trials_.back().target);
  }
  if (links == nullptr) return;
  for (const index_t slot : extreme_slots(*links)) trials_.push_back(trial_at<T>(*links, slot));
}

template <real T>
bool separation_check<T>::run(const context& ctx, const network_program<T>& program,
                              const parameter_store<T>& parameters) const {
  if (trials_.empty()) return true;
  std::vector<separation_trial<T>> trials = trials_;
  for (const int node : parameters.extreme_nodes()) {
    trials.emplace_back(trials_[0]).source = node;
    trials.emplace_back(trials_[1]).target = node;
  }
  trials = in_every_range(trials);
  const buffer<T> states(ctx, draw_states<T>(trials.size(), 3 * program.variables.size()));
  const buffer<separation_trial<T>> stored(ctx, trials);
  program.trial.run(ctx, static_cast<int>(trials.size()),
                    {parameters.equations(), stored.data(), states.data()});
  trials = ctx.to_host(stored.values());

  bool judged = program.is_separation_derived;
  for (std::size_t range = 0; range < ranges.size() && !program.is_separation_derived; ++range)
    judged = judge(trials, range) || judged;
  require(judged || trusted_,
          "send and receive cannot be checked against edge, since they are not finite at any trial "
          "state from -7 to 30. Set the option `separate` to false, or to true if they are right");
  return std::all_of(trials.begin(), trials.end(), [](const auto& t) { return t.sent_state; });
}

template class separation_check<float>;
template class separation_check<double>;

}  // namespace rhodes::detail
