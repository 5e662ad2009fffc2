#include <rhodes/run/sweep_files.hpp>

#include <rhodes/run/members.hpp>
#include <rhodes/run/outputs.hpp>
#include <rhodes/run/sweep_picture.hpp>

#include <algorithm>
#include <limits>

namespace rhodes::run {

template <real T>
sweep_files<T>::sweep_files(any_model& any, rhs<T>& model, const description& job,
                            const members& all, const std::vector<summary<T>>& summaries,
                            supervisor& front)
    : any_(any),
      model_(model),
      job_(job),
      all_(all),
      summaries_(summaries),
      front_(front),
      written_(columns_of(any, model, job)),
      layout_(written_.layout),
      saves_(job.span, job.solving, true),
      is_rectangular_(!job.out.empty() && kind_of_result(job.out) == result_kind::hdf5) {
  for (const result_axis& each : layout_.axes) {
    if (each.name != "link" && each.name != "edge") site_axes_.push_back(each.name);
  }
  layout_.leading = {"member", "t"};
  layout_.axes.push_back({"member", all.size()});
  std::erase_if(layout_.arrays, [&all](const result_array& array) {
    return all.varies(array.name.substr(array.name.find('/') + 1));
  });
  if (summarises()) {
    plan_summaries();
  } else {
    detail::require(saves_.count() <= (index_t{1} << 60) / all.size() / model.size(),
                    "the sweep has too many saves to write");
    layout_.rows = all.size() * saves_.count();
    layout_.may_end_early = layout_.may_end_early && !is_rectangular_;
  }
  if (job.writes() && !job.out.empty()) result_writer::check(job.out, layout_);
}

template <real T>
bool sweep_files<T>::is_field(const std::string& name) const {
  return std::ranges::count(model_.layout().all_fields(), name) > 0;
}

// A system's field is one value, which is its own mean.
template <real T>
std::string sweep_files<T>::name_of_summary(const std::string& name) const {
  constexpr std::string_view mean = "mean[";
  const bool is_plain = any_.family() == family::system && name.starts_with(mean);
  return is_plain ? name.substr(mean.size(), name.size() - mean.size() - 1) : name;
}

template <real T>
void sweep_files<T>::plan_summaries() {
  detail::require(job_.solving.save_every || !job_.solving.save_at.empty(),
                  "summaries are taken at the saves: give ", job_.spell("save_every"),
                  ", or the times to save at");
  layout_.single_precision = false;
  layout_.variables.clear();
  for (const sweep_axis& each : all_.axes()) layout_.variables.push_back({each.name()});
  if (job_.repeats) layout_.variables.push_back({"repeat", {}, true});
  layout_.variables.push_back({"failed", {}, true});
  for (const summary<T>& each : summaries_) {
    for (const char* word : {"mean", "min", "max"})
      layout_.variables.push_back({detail::text(word, "(", name_of_summary(each.name), ")")});
  }
  layout_.row_axes = {"member"};
  layout_.rows = all_.size();
  layout_.may_end_early = false;
}

// Calls `use` with a member's row for this state.
template <real T>
void sweep_files<T>::with_row(index_t member, double t, std::span<const T> values,
                              const auto& use) {
  if (written_.hold_state()) return use(values);
  // An auxiliary field may depend on the parameters.
  for (const parameter_info& each :
       written_.has_fields ? any_.parameters() : std::vector<parameter_info>()) {
    if (all_.varies(each.name)) any_.set(each.name, values_of(all_, any_, each.name, {member, 1}));
  }
  if (scratch_.size() == 0) scratch_ = state<T>(model_.context(), model_.size());
  scratch_.assign(values);
  written_.row({model_.context(), t, scratch_}, use);
}

// Those that differ among members, each over `member` and its sites or edges.
template <real T>
void sweep_files<T>::describe_arrays(index_t count) {
  const std::vector<parameter_info> known = any_.parameters();
  for (const site_function& each : all_.site_functions()) {
    const auto parameter = std::ranges::find(known, each.name, &parameter_info::name);
    if (parameter != known.end() && parameter->kind == parameter_kind::series) continue;
    const bool is_start = parameter == known.end() && is_field(each.name);
    const bool is_by_edge =
        parameter != known.end() ? parameter->kind == parameter_kind::per_edge : !is_start;
    std::vector<std::string> axes = site_axes_;
    if (is_start && std::ranges::count(model_.layout().link_fields, each.name) > 0) axes = {"link"};
    if (is_by_edge) axes = {"edge"};
    if (is_by_edge && std::ranges::count(layout_.axes, "edge", &result_axis::name) == 0)
      layout_.axes.push_back({"edge", width_of(any_, each.name)});
    axes.insert(axes.begin(), "member");
    layout_.arrays.push_back({{(is_start ? "start_" : "") + each.name, axes},
                              values_of(all_, any_, each.name, {0, count})});
  }
}

// What the rows of a table show, and an array over members and saves cannot.
template <real T>
void sweep_files<T>::describe_members(const sweep_result<T>& result) {
  const index_t count = result.size();
  const auto add = [&](const std::string& name, bool is_reserved, const auto& value_of) {
    result_array& added =
        layout_.arrays.emplace_back(result_array{{name, {"member"}, is_reserved}});
    for (index_t member = 0; member < count; ++member) added.values.push_back(value_of(member));
  };
  add("ending", true,
      [&result](index_t member) { return static_cast<int>(result.reports()[member].ending); });
  describe_arrays(count);
  if (summarises()) return;
  layout_.row_axes = {"member", "t"};
  layout_.axes.push_back({"t", saves_.count()});
  for (const sweep_axis& each : all_.axes())
    add((is_field(each.name()) ? "start_" : "") + each.name(), false,
        [&each](index_t member) { return each.value_of(member); });
  if (const index_t repeats = job_.repeats.value_or(0); repeats > 0)
    add("repeat", true, [repeats](index_t member) { return member % repeats; });
  add("final_t", true, [&result](index_t member) { return result.reports()[member].time; });
  const std::size_t first = layout_.arrays.size();
  for (result_variable each : layout_.variables) {
    each.axes.insert(each.axes.begin(), "member");
    layout_.arrays.push_back({{"final_" + each.name, each.axes, true}});
  }
  for (index_t member = 0; member < count; ++member) {
    with_row(member, result.reports()[member].time, result.final_state(member),
             [&](const auto& row) {
               auto from = row.begin();
               for (std::size_t k = 0; k < layout_.variables.size(); ++k) {
                 std::vector<double>& values = layout_.arrays[first + k].values;
                 const auto to = from + layout_.size_of(layout_.variables[k]);
                 values.insert(values.end(), std::exchange(from, to), to);
               }
             });
  }
}

// As a solve does, a member that ends early ends its rows with its last good state.
template <real T>
void sweep_files<T>::write_saves(result_writer& out, index_t member, const sweep_result<T>& result,
                                 save_spool& spool) {
  const auto write_row = [&](double t, std::span<const T> values) {
    with_row(member, t, values, [&](const auto& row) { out.write(member, t, row); });
  };
  const member_report& report = result.reports()[member];
  for (index_t save = 0; save < report.saves && !must_stop(); ++save)
    write_row(saves_.time_of(save), {reinterpret_cast<const T*>(spool.get(member, save)),
                                     static_cast<std::size_t>(model_.size())});
  if (must_stop()) return;
  for (index_t save = report.saves; is_rectangular_ && save < saves_.count(); ++save)
    out.write(member, saves_.time_of(save),
              std::vector(layout_.width(), std::numeric_limits<T>::quiet_NaN()));
  const bool is_ahead =
      report.saves == 0 ||
      (report.time - saves_.time_of(report.saves - 1)) * (job_.span.end - job_.span.start) > 0;
  if (!is_rectangular_ && report.ending != ending::reached && is_ahead)
    write_row(report.time, result.final_state(member));
}

template <real T>
void sweep_files<T>::write_summaries(result_writer& out, index_t member,
                                     const sweep_result<T>& result) const {
  const member_report& report = result.reports()[member];
  const bool is_cancelled = report.ending == ending::cancelled;
  std::vector<double> row;
  row.reserve(layout_.variables.size());
  for (const sweep_axis& each : all_.axes()) row.push_back(each.value_of(member));
  if (job_.repeats) row.push_back(static_cast<double>(member % *job_.repeats));
  row.push_back(is_failure(report.ending) || is_cancelled ? 1 : 0);
  for (const summary<T>& each : summaries_) {
    const member_summary found =
        is_cancelled ? member_summary() : result.summary(each.name)[member];
    row.insert(row.end(), {found.mean, found.min, found.max});
  }
  out.write(member, report.time, row);
}

template <real T>
void sweep_files<T>::write_rows(const sweep_result<T>& result, save_spool* spool,
                                file_outcome& outcome) {
  std::ranges::find(layout_.axes, "member", &result_axis::name)->size = result.size();
  layout_.rows = layout_.rows / all_.size() * result.size();
  if (is_rectangular_) describe_members(result);
  result_writer out(job_.out, layout_);
  for (index_t member = 0; member < result.size() && !must_stop(); ++member) {
    if (summarises())
      write_summaries(out, member, result);
    else
      write_saves(out, member, result, *spool);
  }
  outcome.rows = out.rows();
  if (must_stop())
    outcome.interrupted = "while writing the result";
  else if (!outcome.interrupted.empty())
    outcome.draft = out.leave();
  else
    close_result(out, result.failure_count() < result.size(), job_, front_);
}

template <real T>
void sweep_files<T>::write(const sweep_result<T>& result, save_spool* spool,
                           file_outcome& outcome) {
  if (!job_.out.empty() && result.size() > 0) {
    const std::function<void()> restore = any_.keep_parameters();
    try {
      write_rows(result, spool, outcome);
    } catch (...) {
      restore();
      throw;
    }
    restore();
  }
  if (!outcome.interrupted.empty() || !wants_picture(job_, result.failure_count() < result.size()))
    return;
  figure drawn{detail::text(any_.name(), ", ", all_.size(), " members")};
  for (const summary<T>& each : summaries_) {
    drawn.panels.push_back(
        sweep_panel(all_, name_of_summary(each.name), result.summary(each.name), summarises()));
  }
  write_figure(job_.plot, drawn);
}

template class sweep_files<float>;
template class sweep_files<double>;

}  // namespace rhodes::run
