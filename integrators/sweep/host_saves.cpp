#include <rhodes/integrators/sweep/host_saves.hpp>

#include <algorithm>
#include <limits>

namespace rhodes::detail {

template <real T>
host_saves<T>::host_saves(sweep_result<T>& result, index_t count, index_t total, index_t size,
                          const save_schedule& saves, bool has_times, const sweep_options<T>& kept)
    : result_(result),
      count_(count),
      size_(size),
      kept_(kept),
      fills_result_(has_times &&
                    kept.keep_saves.value_or(kept.summaries.empty() && !kept.on_save)) {
  const auto states = (fills_result_ ? saves.count() : 0) + (kept.keep_final_states ? 1 : 0);
  const double bytes =
      static_cast<double>(total) *
      (static_cast<double>(states) * static_cast<double>(size) * sizeof(T) + sizeof(member_report) +
       static_cast<double>(kept.summaries.size() * sizeof(member_summary)));
  if (bytes > host_room()) {
    throw memory_error(text("the results of ", total, " members would take ", bytes_text(bytes),
                            " on the host: keep summaries in place of saves, or sweep fewer"));
  }
  if (!fills_result_) return;
  result.times.resize(saves.count());
  for (index_t save = 0; save < saves.count(); ++save) result.times[save] = saves.time_of(save);
  result.saves_.assign(count * saves.count() * size, std::numeric_limits<T>::quiet_NaN());
}

template <real T>
void host_saves<T>::take(const context& ctx, saved_window<T> window, std::span<const double> times,
                         index_t first_member, bool hands_on) {
  if (!fills_result_ && !kept_.on_save) return;
  const index_t slot_values = window.count * size_;
  std::vector<T> values = ctx.to_host(view(window.saved, window.slots * slot_values));
  std::vector<member_state> states;
  if (window.states != nullptr) {
    states = ctx.to_host(view(window.states, window.count));
    window.states = states.data();
  }
  index_t max_made = 0;
  for (index_t member = 0; member < window.count; ++member) {
    const index_t made = window.made_by(member);
    const index_t first = (first_member + member) * std::ssize(result_.times) + window.first_save;
    max_made = max(max_made, made);
    for (index_t slot = 0; slot < window.slots; ++slot) {
      T* state = &values[slot * slot_values + member * size_];
      if (slot >= made) std::fill_n(state, size_, std::numeric_limits<T>::quiet_NaN());
      if (slot < made && fills_result_)
        std::copy_n(state, size_, &result_.saves_[(first + slot) * size_]);
    }
  }
  for (index_t slot = 0; hands_on && kept_.on_save && slot < max_made; ++slot) {
    kept_.on_save({window.first_save + slot, times[slot], first_member,
                   std::span(values).subspan(slot * slot_values, slot_values)});
  }
}

template <real T>
void host_saves<T>::serialize(const archive& ar) {
  ar.same("keep_saves", std::vector<std::int32_t>{fills_result_ ? 1 : 0});
  if (!ar.reads()) return ar.list("saves", result_.saves_);
  // A later end gives each member more saves.
  std::vector<T> earlier;
  ar.list("saves", earlier);
  const index_t each = std::ssize(earlier) / count_;
  const index_t room = std::ssize(result_.times) * size_;
  for (index_t member = 0; each > 0 && member < count_; ++member)
    std::copy_n(&earlier[member * each], min(each, room), &result_.saves_[member * room]);
}

template class host_saves<float>;
template class host_saves<double>;

}  // namespace rhodes::detail
