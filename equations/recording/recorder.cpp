#include <rhodes/equations/recorder.hpp>

#include <rhodes/equations/recording/request.hpp>
#include <rhodes/equations/recording/twin_run.hpp>
#include <rhodes/integrators/steppers/tapped_saves.hpp>

#include <algorithm>
#include <deque>

namespace rhodes {
namespace {

using detail::require;

std::vector<double> times_of_saves(time_span span, const solve_options& options) {
  require(detail::is_finite(span.end - span.start), "the interval from ", span.start, " to ",
          span.end, " is not finite");
  const detail::save_schedule saves(span, options, true);
  constexpr index_t max_saves = index_t{1} << 30;
  require(saves.count() <= max_saves, "there can be only ", max_saves, " saves");
  std::vector<double> times(saves.count());
  for (index_t save = 0; save < saves.count(); ++save) times[save] = saves.time_of(save);
  return times;
}

std::vector<double> subdivided(const std::vector<double>& times, index_t parts) {
  constexpr index_t max_samples = index_t{1} << 27;
  require(parts <= max_samples / std::ssize(times), "there can be only ", max_samples,
          " samples to average");
  std::vector<double> samples{times.front()};
  for (std::size_t k = 1; k < times.size(); ++k) {
    for (index_t part = 1; part <= parts; ++part)
      samples.push_back(std::lerp(times[k - 1], times[k],
                                  static_cast<double>(part) / static_cast<double>(parts)));
  }
  return samples;
}

}  // namespace

template <real T>
class recorder<T>::machinery {
 public:
  machinery(rhs<T>& model, const recording& what, time_span span, const solve_options& options,
            const model_definition* definition, const members* all, bool keeps_rows)
      : model(model),
        what(what),
        times(times_of_saves(span, options)),
        request(detail::request_of(model, what, definition, std::ssize(times), keeps_rows)),
        is_solve(all == nullptr),
        direction(detail::direction_of(span)),
        kept(model.context(), planned(all)) {}

  // Twins take one slot at a time, since each has its own time.
  void take(const detail::saved_window<T>& window, std::span<const double> at,
            index_t first_member) {
    std::vector<const T*> sources(1 + twins.size(), window.saved);
    if (twins.empty()) return kept.take(window, sources, at, first_member);
    for (int slot = 0; slot < window.slots; ++slot) {
      detail::saved_window<T> one = window;
      one.first_save += slot;
      one.slots = 1;
      one.times = nullptr;
      sources[0] = window.state(slot, 0).data();
      for (std::size_t k = 0; k < twins.size(); ++k)
        sources[k + 1] = twins[k].evaluate(sources[0], at[slot], first_member, window.count);
      kept.take(one, sources, at.subspan(slot, 1), first_member);
    }
  }

  // Gives the times of those of a solve's samples that complete a save.
  std::vector<double> take_samples(const T* values, std::span<const double> at, bool is_tapped) {
    const context& ctx = model.context();
    detail::saved_window<T> window{1,       model.size(), samples, static_cast<int>(at.size()),
                                   nullptr, values};
    if (at.size() > 1) {
      times_on_device = {ctx, std::vector(at.begin(), at.end())};
      window.times = times_on_device.data();
    }
    if (is_tapped) {
      window.size = std::ssize(kept.tapped_sites()) * std::ssize(model.layout().fields);
      kept.take(window, {&values, 1}, at, 0, true);
    } else {
      take(window, at, 0);
    }
    std::vector<double> completed;
    for (const double t : at) {
      if (samples++ % what.average == 0) completed.push_back(t);
    }
    new_rows += std::ssize(completed);
    return completed;
  }

  void serialize(const detail::archive& ar) {
    ar.same("save", what.save);
    ar.same("sites", what.sites);
    ar.same("average", std::vector{what.average});
    ar.same("loss_terms", what.loss);
    ar("samples", samples);
    kept.serialize(ar, is_solve);
  }

  rhs<T>& model;
  recording what;
  std::vector<double> times;
  detail::recording_request request;
  bool is_solve;
  double direction;
  detail::accumulator<T> kept;
  std::deque<detail::twin_run<T>> twins;
  std::vector<double> sample_times;  ///< If they are more than the saves.
  index_t samples = 0;               ///< Of a solve, so far.
  index_t new_rows = 0;
  detail::save_taker<T> taker;
  detail::buffer<double> times_on_device;

 private:
  [[nodiscard]] detail::recording_plan planned(const members* all) const {
    detail::recording_plan plan = request.plan;
    plan.members = all != nullptr ? all->size() : 1;
    plan.direction = direction;
    plan.shows_rows = all == nullptr;
    if (what.from) plan.from = direction * *what.from;
    return plan;
  }
};

template <real T>
recorder<T>::recorder(rhs<T>& model, const recording& what, time_span span, solve_options& options,
                      const model_definition* definition, const twin_maker<T>& make,
                      const members* all, bool keeps_rows) {
  detail::require_to_split(!model.layout().is_split(), "a solve that saves chosen quantities");
  require(what.average >= 1, "a save is the average over 1 interval or more, not ", what.average);
  parts_ = std::make_unique<machinery>(model, what, span, options, definition, all, keeps_rows);
  const bool summarises = std::ranges::any_of(
      parts_->request.outputs, [](const auto& each) { return each.kept.has_value(); });
  require(!summarises || options.save_every || !options.save_at.empty(),
          "statistics are taken at the saves, so give the times to save at");
  for (const auto& [twin, needs_edges] : parts_->request.twins->twins) {
    require(static_cast<bool>(make), "a recorder needs a twin_maker to save more than fields");
    parts_->twins.emplace_back(model, make(twin, needs_edges), all);
  }
  if (what.average == 1) return;
  options.save_every.reset();
  options.save_at = parts_->sample_times = subdivided(parts_->times, what.average);
}

template <real T>
recorder<T>::~recorder() = default;

template <real T>
bool recorder<T>::take(const snapshot<T>& sample) {
  machinery& own = *parts_;
  const double t = sample.time();
  // A solve that ends early saves its end, which completes no window.
  const auto is_earlier = [&own](double a, double b) {
    return own.direction * a < own.direction * b;
  };
  if (!own.sample_times.empty() && !std::ranges::binary_search(own.sample_times, t, is_earlier))
    return false;
  return !own.take_samples(sample.values().data(), {&t, 1}, false).empty();
}

template <real T>
const detail::save_taker<T>& recorder<T>::taker(
    std::function<void(std::span<const double>)> on_saves) {
  machinery& own = *parts_;
  own.taker.sites = own.kept.tapped_sites();
  own.taker.take = [&own, tell = std::move(on_saves)](const T* rows,
                                                      std::span<const double> times) {
    // Twins leave only the row of their last slot for `last_rows`.
    const std::size_t at_once = own.twins.empty() ? times.size() : 1;
    for (std::size_t k = 0; k < times.size(); k += at_once) {
      const std::vector<double> completed = own.take_samples(
          rows + k * own.model.size(), times.subspan(k, at_once), !own.taker.sites.empty());
      if (tell && !completed.empty()) tell(completed);
    }
  };
  return own.taker;
}

template <real T>
void recorder<T>::attach(sweep_options<T>& kept) {
  detail::require_to_split(kept.ranks.size() == 1, "a sweep that saves chosen quantities");
  kept.keep_saves = kept.keep_saves.value_or(false);
  kept.on_window = std::bind_front(&machinery::take, parts_.get());
}

template <real T>
const std::vector<double>& recorder<T>::times() const {
  return parts_->times;
}

template <real T>
const std::vector<recorded>& recorder<T>::outline() const {
  return parts_->request.outline;
}

template <real T>
std::vector<recorded> recorder<T>::results() const {
  std::vector<recorded> all = outline();
  for (std::size_t k = 0; k < all.size(); ++k) {
    const auto& [quantity, which] = parts_->request.outputs[k];
    const detail::accumulator<T>& kept = parts_->kept;
    std::vector<double>& values = all[k].values = quantity < 0 ? kept.losses()
                                                  : which      ? kept.statistic_of(quantity, *which)
                                                               : kept.rows_of(quantity);
    if (all[k].is_over_time && parts_->is_solve)
      values.resize(std::min<std::size_t>(values.size(), parts_->new_rows * all[k].width));
  }
  return all;
}

template <real T>
std::vector<std::vector<double>> recorder<T>::last_rows(index_t count) const {
  const std::vector<T> rows = parts_->kept.last_rows(count);
  const std::vector<detail::recorded_quantity>& quantities = parts_->request.plan.quantities;
  std::vector<std::vector<double>> found(count);
  for (const auto& [quantity, which] : parts_->request.outputs) {
    if (quantity < 0 || which) continue;
    index_t offset = 0;
    for (int k = 0; k < quantity; ++k) offset += quantities[k].width;
    for (index_t row = 0; row < count; ++row) {
      const auto first = rows.begin() + row * (std::ssize(rows) / count) + offset;
      found[row].insert(found[row].end(), first, first + quantities[quantity].width);
    }
  }
  return found;
}

template <real T>
void recorder<T>::keep(checkpoint& made) {
  parts_->serialize(detail::archive::writing(parts_->model.context(), made).in("recorder"));
}

template <real T>
void recorder<T>::resume(const checkpoint& from) {
  require(from.has("recorder/save"), detail::of_another_run, ": that saved no chosen quantities");
  parts_->serialize(detail::archive::reading(parts_->model.context(), from).in("recorder"));
}

template class recorder<float>;
template class recorder<double>;

}  // namespace rhodes
