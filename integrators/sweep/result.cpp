#include <rhodes/integrators/sweep/result.hpp>

#include <rhodes/integrators/diagnosis.hpp>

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

template class sweep_result<float>;
template class sweep_result<double>;

}  // namespace rhodes
