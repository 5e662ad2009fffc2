#include <rhodes/integrators/sweep/kept_saves.hpp>

#include <algorithm>
#include <utility>

namespace rhodes::detail {
namespace {

// Two pieces take turns: the GPU fills one while the host's threads empty the other.
constexpr index_t piece_bytes = index_t{4} << 20;

/// Writes a window's values from `first` on, in the order of members. Each member's start `stride`
/// after the last one's.
template <class T>
struct reordering {
  saved_window<T> window;
  index_t first;
  T* to;
  index_t stride;

  // Division is much faster in 32 bits.
  RHODES_FN void operator()(index_t i) const {
    if (window.count * window.slots * window.size <= 0xffff'ffff)
      move(static_cast<unsigned>(first + i));
    else
      move(first + i);
  }

  template <class Index>
  RHODES_INLINE void move(Index i) const {
    const auto size = static_cast<Index>(window.size);
    const Index member = i / (size * window.slots);
    const Index place = i - member * size * window.slots;
    const Index slot = place / size;
    const bool is_made = window.saved != nullptr && index_t{slot} < window.made_by(member);
    to[member * stride + place - first] =
        is_made ? window.state(slot, member)[place - slot * size] : static_cast<T>(no_number);
  }
};

}  // namespace

template <real T>
kept_saves<T>::kept_saves(const context& ctx, sweep_result<T>& result, index_t count, index_t total,
                          index_t size, const save_schedule& saves, bool has_times,
                          const sweep_options<T>& kept)
    : context_(ctx),
      result_(result),
      count_(count),
      size_(size),
      row_(saves.count() * size),
      kept_(kept),
      fills_result_(has_times && kept.saves_into.size() == 0 &&
                    kept.keep_saves.value_or(kept.summaries.empty() && !kept.on_save)),
      all_(kept.saves_into) {
  const auto states = (fills_result_ ? saves.count() : 0) + (kept.keep_final_states ? 1 : 0);
  const double bytes =
      static_cast<double>(total) *
      (static_cast<double>(states) * static_cast<double>(size) * sizeof(T) + sizeof(member_report) +
       static_cast<double>(kept.summaries.size() * sizeof(member_summary)));
  if (bytes > host_room()) {
    throw memory_error(text("the results of ", total, " members would take ", bytes_text(bytes),
                            " on the host: keep summaries in place of saves, or sweep fewer"));
  }
  if (fills_result_) {
    result.saves_.assign(count * row_, static_cast<T>(no_number));
    all_ = {result.saves_.data(), count * row_, memory_space::host};
  }
  if (all_.size() == 0) return;
  require(all_.size() == count * row_, "saves_into has ", all_.size(), " values, but ", count,
          " members save ", saves.count(), " states of ", size);
  result.times.resize(saves.count());
  for (index_t save = 0; save < saves.count(); ++save) result.times[save] = saves.time_of(save);
  is_reached_ = reaches(ctx, all_.data(), all_.space());
  require(is_reached_ || (ctx.on_gpu() && all_.space() != memory_space::device),
          "the memory for the saves is on a GPU that the model is not on");
}

template <real T>
void kept_saves<T>::take(const saved_window<T>& window, std::span<const double> times,
                         index_t first_member, bool hands_on) {
  if (all_.size() > 0) place(window, all_.data() + first_member * row_ + window.first_save * size_);
  placed_ = window.first_save + window.slots;
  if (hands_on && kept_.on_save) hand_on(window, times, first_member);
}

template <real T>
void kept_saves<T>::close(index_range members) {
  const index_t saves = row_ / size_;
  if (fills_result_ || all_.size() == 0 || members.count == 0) return;
  for (index_t first = std::exchange(placed_, 0); first < saves;) {
    const auto slots = static_cast<int>(min<index_t>(saves - first, 1 << 20));
    place({members.count, size_, first, slots}, all_.data() + members.first * row_ + first * size_);
    first += slots;
  }
}

template <real T>
void kept_saves<T>::place(const saved_window<T>& window, T* to) const {
  const index_t length = window.slots * size_;
  const index_t values = window.count * length;
  if (is_reached_) return context_.for_each(values, reordering<T>{window, 0, to, row_});

  const index_t piece = min(values, piece_bytes / index_t{sizeof(T)});
  T* const pieces = static_cast<T*>(pinned_scratch(context_, 2 * piece * sizeof(T)));
  const auto piece_at = [&](index_t first) { return pieces + first / piece % 2 * piece; };
  const auto fetch = [&](index_t first) {
    context_.for_each(min(piece, values - first),
                      reordering<T>{window, first, piece_at(first), length});
  };
  fetch(0);
  for (index_t first = 0; first < values; first += piece) {
    context_.synchronize();
    fetch(first + piece);
    share_ranges(context_, min(piece, values - first), 2 * tuning::cpu_grain,
                 [&, from = piece_at(first)](index_t i, index_t last) {
                   while (i < last) {
                     const index_t member = (first + i) / length;
                     const index_t place = first + i - member * length;
                     const index_t run = min(length - place, last - i);
                     std::copy_n(from + i, run, to + member * row_ + place);
                     i += run;
                   }
                 });
  }
}

template <real T>
void kept_saves<T>::hand_on(saved_window<T> window, std::span<const double> times,
                            index_t first_member) const {
  std::vector<member_state> states;
  if (window.states != nullptr) {
    states = context_.to_host(view(window.states, window.count));
    window.states = states.data();
  }
  const index_t values = window.count * size_;
  std::vector<T> all = context_.to_host(view(window.saved, window.slots * values));
  for (index_t slot = 0; slot < window.slots; ++slot) {
    const std::span<T> saved = std::span(all).subspan(slot * values, values);
    bool is_made = false;
    for (index_t member = 0; member < window.count; ++member) {
      if (slot < window.made_by(member))
        is_made = true;
      else
        std::fill_n(&saved[member * size_], size_, static_cast<T>(no_number));
    }
    if (is_made) kept_.on_save({window.first_save + slot, times[slot], first_member, saved});
  }
}

template <real T>
void kept_saves<T>::serialize(const archive& ar) {
  ar.same("keep_saves", std::vector<std::int32_t>{fills_result_ ? 1 : 0});
  if (!ar.reads()) return ar.list("saves", result_.saves_);
  // A later end gives each member more saves.
  std::vector<T> earlier;
  ar.list("saves", earlier);
  const index_t each = std::ssize(earlier) / count_;
  for (index_t member = 0; fills_result_ && each > 0 && member < count_; ++member)
    std::copy_n(&earlier[member * each], min(each, row_), &result_.saves_[member * row_]);
}

template class kept_saves<float>;
template class kept_saves<double>;

}  // namespace rhodes::detail
