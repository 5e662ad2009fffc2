#include <rhodes/integrators/recorder/accumulator.hpp>

#include <rhodes/core/device/tiles.hpp>
#include <rhodes/integrators/recorder/following.hpp>
#include <rhodes/integrators/vectors/segments.hpp>

#include <algorithm>
#include <limits>
#include <set>

namespace rhodes::detail {
namespace {

template <class X>
struct blanking {
  X* values;

  RHODES_FN void operator()(index_t i) const { values[i] = static_cast<X>(no_number); }
};

template <class X>
buffer<X> blank_buffer(const context& ctx, index_t size) {
  buffer<X> made(ctx, size);
  ctx.for_each(size, blanking<X>{made.data()});
  return made;
}

constexpr int place_of(statistic which) { return static_cast<int>(which); }

}  // namespace

template <real T>
accumulator<T>::accumulator(const context& ctx, recording_plan plan)
    : context_(ctx),
      plan_(std::move(plan)),
      probes_(ctx, plan_.probes),
      made_(zeroed_buffer<double>(ctx, plan_.members)),
      first_counted_(std::numeric_limits<index_t>::max()) {
  for (recorded_quantity& each : plan_.quantities) open(each);
  if (!plan_.loss.operands.empty()) open_loss();
  const auto is_probed = [](const recorded_quantity& each) {
    return each.is_at_probes && each.source == 0;
  };
  if (std::ranges::all_of(plan_.quantities, is_probed)) open_taps();
}

template <real T>
void accumulator<T>::open_taps() {
  const std::set<index_t> distinct(plan_.probes.begin(), plan_.probes.end());
  tapped_sites_.assign(distinct.begin(), distinct.end());
  std::vector<index_t> places = plan_.probes;
  for (index_t& each : places)
    each = std::ranges::lower_bound(tapped_sites_, each) - tapped_sites_.begin();
  tapped_probes_ = {context_, places};
}

template <real T>
void accumulator<T>::open(recorded_quantity& wanted) {
  const auto wants = [&wanted](statistic which) -> bool& { return wanted.wants[place_of(which)]; };
  wants(statistic::mean) |= wants(statistic::variance);
  wants(statistic::previous) = wants(statistic::previous_time) =
      wants(statistic::first_positive) || wants(statistic::first_crossing);
  wants(statistic::shift) = wants(statistic::shifted_sum) = wants(statistic::correlation);
  wants(statistic::window_sum) = plan_.samples_in_window > 1;
  plan_.shows_rows |= wants(statistic::correlation);
  const index_t values = plan_.members * wanted.width;
  const index_t each =
      max(wanted.keeps_rows ? plan_.rows : 1, wants(statistic::correlation) ? wanted.width : 1);
  if (static_cast<double>(values) * static_cast<double>(each) > 0x1p56)
    throw memory_error("what is to be saved does not fit any memory");
  memory& own = memory_.emplace_back(row_width_);
  row_width_ += wanted.width;
  if (wanted.keeps_rows) own.rows = blank_buffer<T>(context_, values * plan_.rows);
  for (int k = 0; k < statistics; ++k) {
    if (!wanted.wants[k]) continue;
    own.kept[k] = k == place_of(statistic::correlation)
                      ? zeroed_buffer<double>(context_, values * wanted.width)
                      : blank_buffer<double>(context_, values);
  }
}

template <real T>
void accumulator<T>::open_loss() {
  plan_.shows_rows = true;
  loss_operand* next = loss_.operands;
  for (const auto& [quantity, data] : plan_.loss.operands) {
    *next = quantity >= 0 ? loss_operand{memory_[quantity].offset, plan_.quantities[quantity].width}
                          : loss_operand{0, std::ssize(data) / plan_.rows,
                                         data_.emplace_back(context_, data).data()};
    loss_.sites = max(loss_.sites, next++->width);
  }
  loss_sums_ = zeroed_buffer<double>(context_, plan_.members * loss_.sites);
  loss_.sums = loss_sums_.data();
}

template <real T>
void accumulator<T>::take(const saved_window<T>& window, std::span<const T* const> sources,
                          std::span<const double> times, index_t first_member, bool is_tapped) {
  for (index_t slot = 0; slot < window.slots; ++slot) {
    const index_t sample = window.first_save + slot;
    const double early = plan_.from - plan_.direction * times[slot];
    if (sample % plan_.samples_in_window == 0 && early <= time_slack(times[slot], times[slot]))
      first_counted_ = min(first_counted_, row_of(sample));
  }
  recent_rows<T> recent{nullptr,      row_of(window.first_save),
                        window.count, row_width_,
                        first_member, first_counted_,
                        made_.data()};
  const index_t rows = row_of(window.first_save + window.slots) - recent.first;
  require(plan_.loss.operands.empty() || recent.first + rows <= plan_.rows,
          "the data of the loss have rows for only ", plan_.rows, " saves");
  if (plan_.shows_rows && recent_.size() < rows * window.count * row_width_)
    recent_ = {context_, rows * window.count * row_width_};
  recent.values = plan_.shows_rows ? recent_.data() : nullptr;
  for (std::size_t k = 0; k < memory_.size(); ++k) {
    const recorded_quantity& wanted = plan_.quantities[k];
    const memory& own = memory_[k];
    following<T> job{window,
                     times[0],
                     wanted.first,
                     wanted.width,
                     wanted.is_at_probes ? probes_.data() : nullptr,
                     plan_.samples_in_window,
                     recent,
                     own.offset,
                     made_.data(),
                     own.rows.data(),
                     plan_.rows,
                     first_kept_,
                     {}};
    job.window.saved = sources[wanted.source];
    if (is_tapped) {
      job.first = wanted.first / plan_.sites * std::ssize(tapped_sites_);
      job.probes = tapped_probes_.data();
    }
    std::ranges::transform(own.kept, job.kept, &buffer<double>::data);
    job.splits_slots = window.count == 1 && std::ranges::count(wanted.wants, true) == 0;
    for_each_in_rows(context_, job.splits_slots ? window.slots : window.count, wanted.width, job);
    if (rows == 0 || !wanted.wants[place_of(statistic::correlation)]) continue;
    for_each_in_rows(context_, window.count * wanted.width, wanted.width,
                     multiplying_pairs<T>{recent, own.offset, wanted.width,
                                          own.kept[place_of(statistic::shift)].data(),
                                          own.kept[place_of(statistic::correlation)].data()});
  }
  loss_.rows = recent;
  if (rows > 0 && loss_.sums != nullptr)
    plan_.loss.terms.run(context_, window.count * loss_.sites, loss_, tuning::cpu_grain);
}

template <real T>
std::vector<double> accumulator<T>::rows_of(int quantity) const {
  const std::vector<T> values = context_.to_host(memory_[quantity].rows.values());
  return {values.begin(), values.end()};
}

template <real T>
std::vector<double> accumulator<T>::statistic_of(int quantity, statistic which) const {
  if (which == statistic::correlation) return correlation_of(quantity);
  return context_.to_host(memory_[quantity].kept[place_of(which)].values());
}

template <real T>
std::vector<double> accumulator<T>::correlation_of(int quantity) const {
  const index_t width = plan_.quantities[quantity].width;
  const std::vector<double> made = context_.to_host(made_.values());
  const std::vector<double> sums =
      context_.to_host(memory_[quantity].kept[place_of(statistic::shifted_sum)].values());
  std::vector<double> all =
      context_.to_host(memory_[quantity].kept[place_of(statistic::correlation)].values());
  std::vector<double> deviations(width);
  for (index_t member = 0; member < plan_.members; ++member) {
    const double count = made[member] - static_cast<double>(first_counted_);
    const double* const sum = &sums[member * width];
    double* const matrix = &all[member * width * width];
    const auto covariance = [&](index_t i, index_t j) {
      return matrix[i * width + j] - sum[i] * sum[j] / count;
    };
    for (index_t i = 0; i < width; ++i) deviations[i] = std::sqrt(covariance(i, i));
    for (index_t i = 0; i < width; ++i) {
      for (index_t j = i; j < width; ++j) {
        const double found = covariance(i, j) / deviations[i] / deviations[j];
        matrix[j * width + i] = matrix[i * width + j] =
            std::isnan(found) ? found : std::clamp(found, -1.0, 1.0);
      }
    }
  }
  return all;
}

template <real T>
std::vector<double> accumulator<T>::losses() const {
  const buffer<double> totals(context_, plan_.members);
  sum_segments(context_, whole_members(plan_.members, loss_.sites), piece_sum<double>{loss_.sums},
               totals.data());
  std::vector<double> found = context_.to_host(totals.values());
  const std::vector<double> made = context_.to_host(made_.values());
  // A run that ended early must not seem to fit better.
  for (index_t member = 0; member < plan_.members; ++member) {
    if (made[member] < static_cast<double>(plan_.rows)) found[member] = no_number;
  }
  return found;
}

template <real T>
std::vector<T> accumulator<T>::last_rows(index_t count) const {
  return context_.to_host(recent_.values().part(0, count * row_width_));
}

template <real T>
void accumulator<T>::serialize(const archive& ar, bool is_solve) {
  ar("first_counted", first_counted_);
  ar.values("made", made_.values());
  if (loss_sums_.size() > 0) ar.values("loss", loss_sums_.values());
  for (std::size_t k = 0; k < memory_.size(); ++k) {
    const archive own = ar.in(text(k));
    if (!is_solve && memory_[k].rows.size() > 0) own.values("rows", memory_[k].rows.values());
    for (int which = 0; which < statistics; ++which) {
      if (memory_[k].kept[which].size() > 0)
        own.values(text(which), memory_[k].kept[which].values());
    }
  }
  if (is_solve && ar.reads())
    first_kept_ = static_cast<index_t>(context_.to_host(made_.values())[0]);
}

template class accumulator<float>;
template class accumulator<double>;

}  // namespace rhodes::detail
