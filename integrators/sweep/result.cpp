#include <rhodes/integrators/sweep/result.hpp>

#include <rhodes/integrators/checkpoint/fields.hpp>
#include <rhodes/integrators/checks/diagnosis.hpp>
#include <rhodes/integrators/checks/resolution.hpp>

#include <algorithm>

namespace rhodes {

using detail::require;
using detail::text;

template <real T>
void sweep_result<T>::check_member(index_t member) const {
  require(member >= 0 && member < size_, "there is no member ", member, " among ", size_);
}

template <real T>
std::string sweep_result<T>::describe(index_t member) const {
  check_member(member);
  if (const auto found = messages_.find(member); found != messages_.end())
    return text("member ", member, ": ", found->second);
  const member_report& report = reports()[member];
  std::string advice;
  if (report.ending == ending::too_many_steps) {
    advice = is_explicit_ ? ". Raise max_steps or, if it is stiff, " + detail::stiff_remedy(values_)
                          : ". Raise max_steps or the tolerances";
  }
  if (report.ending == ending::step_too_small) advice = ". The solution may blow up there";
  if (report.ending == ending::unstable)
    advice = ". The step dt is past the stability limit: try a smaller one, or an adaptive method";
  if (report.ending == ending::unresolved) {
    advice = text(", since ", std::is_same_v<T, float> ? "float" : "double",
                  " cannot resolve its steps. ", detail::unresolved_remedy<T>());
  }
  if (report.ending == ending::below_atol) advice = text(". ", detail::below_atol_remedy);
  if (report.ending == ending::not_finite) advice = ". Check the step and the equations there";
  return text("member ", member, ": ", name_of(report.ending), " at t = ", report.time, advice);
}

template <real T>
std::span<const T> sweep_result<T>::final_state(index_t member) const {
  check_member(member);
  require(values_ == 0 || !final_states().empty(), "the final states were not kept");
  return std::span(final_states()).subspan(member * values_, values_);
}

template <real T>
std::span<const T> sweep_result<T>::saved(index_t member, index_t save) const {
  check_member(member);
  require(times.empty() || !saves_.empty(), "the saves went to saves_into");
  require(save >= 0 && save < std::ssize(times), "there is no save ", save, " among the ",
          times.size(), " that were kept");
  return std::span(saves_).subspan((member * std::ssize(times) + save) * values_, values_);
}

template <real T>
const std::vector<member_summary>& sweep_result<T>::summary(std::string_view name) const {
  const auto found = summaries_.find(name);
  require(found != summaries_.end(), "the sweep has no summary ", detail::in_quotes(name));
  return found->second.all();
}

template <real T>
void sweep_result<T>::serialize(const detail::archive& ar) {
  ar("chunks", chunks);
  ar.records("events", events, detail::event_fields);
  ar.records("reports", reports_.all(), [](member_report& each, const auto& visit) {
    visit("ending", each.ending);
    visit("time", each.time);
    visit("steps", each.steps);
    visit("rejections", each.rejections);
    visit("saves", each.saves);
  });
  ar.list("final_states", states_.all());
  for (const auto& [name, each] : summaries_)
    ar.in("summaries").records(name, each.all(), detail::summary_fields);

  std::vector<std::int64_t> explained;
  std::vector<std::string> messages;
  for (const auto& [member, message] : messages_) {
    explained.push_back(member);
    messages.push_back(message);
  }
  ar.list("explained", explained);
  ar.list("messages", messages);
  if (!ar.reads()) return;
  ar.require_count("messages", std::ssize(messages), std::ssize(explained));
  for (std::size_t k = 0; k < messages.size(); ++k) messages_[explained[k]] = messages[k];
  size_ = std::ssize(reports());
  failures_ = std::ranges::count_if(reports(), is_failure, &member_report::ending);
}

template <real T>
void sweep_result<T>::pack(detail::packer& to) const {
  to.put(path, reason, formulation, times, values_, is_explicit_, chunks, failures_, events,
         reports(), final_states(), saves_, summaries_.size());
  for (const auto& [name, each] : summaries_) to.put(name, each.all());
  to.put(messages_.size());
  for (const auto& [member, message] : messages_) to.put(member, message);
}

template <real T>
void sweep_result<T>::append(const context& ctx, detail::unpacker from) {
  path = from.get<rhodes::path>();
  reason = from.get<std::string>();
  formulation = from.get<std::string>();
  times = from.get<std::vector<double>>();
  values_ = from.get<index_t>();
  is_explicit_ = from.get<bool>();
  chunks += from.get<index_t>();
  failures_ += from.get<index_t>();
  from.append_to(events);
  from.append_to(reports_.all());
  states_.keep(ctx, {});
  from.append_to(states_.all());
  from.append_to(saves_);
  for (auto left = from.get<std::size_t>(); left > 0; --left)
    from.append_to(summaries_[from.get<std::string>()].all());
  for (auto left = from.get<std::size_t>(); left > 0; --left) {
    const index_t member = size_ + from.get<index_t>();
    messages_[member] = from.get<std::string>();
  }
  size_ = std::ssize(reports());
}

template class sweep_result<float>;
template class sweep_result<double>;

}  // namespace rhodes
