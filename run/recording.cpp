#include <rhodes/run/recording.hpp>

#include <rhodes/run/columns.hpp>
#include <rhodes/run/outputs.hpp>
#include <rhodes/run/set_up.hpp>

#include <algorithm>

namespace rhodes::run {
namespace {

index_t values_in_row(const recorded& each) {
  return each.is_matrix ? each.width * each.width : each.width;
}

bool has_no_result(const member_report& report) {
  return is_failure(report.ending) || report.ending == ending::cancelled;
}

/// The axes of one value for each site, link or probe. It adds what the layout lacks.
std::vector<std::string> axes_over(result_layout& layout, const recorded& each,
                                   const std::vector<std::string>& of_sites, const description& job,
                                   const graph* topology) {
  const auto add = [&layout](const result_axis& axis) {
    if (std::ranges::count(layout.axes, axis.name, &result_axis::name) == 0)
      layout.axes.push_back(axis);
    return axis.name;
  };
  if (each.over == recorded::extent::one) return {};
  std::vector<std::string> axes =
      each.over == recorded::extent::links ? std::vector<std::string>{"link"} : of_sites;
  if (each.over == recorded::extent::probes) {
    result_axis probes{"probe", each.width, {}, {}, job.recorded.sites};
    for (const index_t site : job.recorded.sites) {
      if (topology != nullptr) probes.names.push_back(topology->node_name(site));
    }
    if (topology != nullptr) probes.ids.clear();
    axes = {add(probes)};
  }
  for (std::size_t k = 0, count = axes.size(); each.is_matrix && k < count; ++k) {
    result_axis other = layout.axis(axes[k]);
    other.name = "other_" + other.name;
    axes.push_back(add(other));
  }
  return axes;
}

}  // namespace

template <real T>
std::unique_ptr<recorder<T>> recorder_for(const any_model& any, rhs<T>& model,
                                          const description& job, solve_options& options,
                                          const members* all, bool keeps_rows) {
  if (job.recorded.empty() && job.recorded.data.empty()) return {};
  const twin_maker<T> make = [&any](const model_definition& definition, bool needs_edges) {
    const std::shared_ptr<const any_model> twin = any.twin(definition, needs_edges);
    return std::shared_ptr<rhs<T>>(twin, twin->visit([]<real Other>(rhs<Other>& typed) -> rhs<T>* {
      if constexpr (std::is_same_v<Other, T>) return &typed;
      return nullptr;
    }));
  };
  auto made = std::make_unique<recorder<T>>(model, recording_of(job), job.span, options,
                                            any.is_function() ? nullptr : &any.definition(), make,
                                            all, keeps_rows);
  if (options.resume) made->resume(*options.resume);
  return made;
}

template <real T>
result_layout layout_of_recorded(const any_model& any, rhs<T>& model, const description& job,
                                 const recorder<T>& kept, const members* all) {
  const std::vector<recorded>& outline = kept.outline();
  const bool is_over_time = outline.front().is_over_time;
  detail::require(
      std::ranges::count(outline, is_over_time, &recorded::is_over_time) == std::ssize(outline),
      "a result file holds saves over time or statistics, but not both");
  const graph* topology = any.setting().topology.get();
  result_layout layout = layout_of_result(model, job.span, job.solving, topology);
  describe_run(layout, job, any.name(), any.is_function() ? nullptr : &any.definition());
  const std::vector<std::string> of_sites = layout.variables.front().axes;
  layout.variables.clear();
  layout.single_precision = layout.single_precision && is_over_time;
  layout.rows = is_over_time ? layout.rows : 1;
  if (all != nullptr) {
    layout.leading = {"member", "t"};
    layout.axes.push_back({"member", all->size()});
    layout.rows *= all->size();
    layout.may_end_early = false;
    layout.row_axes = {"member"};
    std::erase_if(layout.arrays, [all](const result_array& array) {
      return all->varies(array.name.substr(array.name.find('/') + 1));
    });
    for (const sweep_axis& each : is_over_time ? std::span<const sweep_axis>() : all->axes())
      layout.variables.push_back({each.name()});
    if (!is_over_time) layout.variables.push_back({"failed", {}, true});
  }
  for (const recorded& each : outline) {
    // HDF5 would take a slash for a group.
    std::string name = each.name;
    for (std::size_t at = 0; (at = name.find('/', at)) != std::string::npos;)
      name.replace(at, 1, "÷");
    layout.variables.push_back({name, axes_over(layout, each, of_sites, job, topology)});
  }
  return layout;
}

std::vector<double> row_of(const std::vector<recorded>& all, index_t member, index_t save,
                           index_t saves) {
  std::vector<double> row;
  for (const recorded& each : all) {
    const auto first = each.values.begin() + (member * saves + save) * values_in_row(each);
    row.insert(row.end(), first, first + values_in_row(each));
  }
  return row;
}

void blank_failures(std::vector<recorded>& all, std::span<const member_report> reports) {
  for (recorded& each : all) {
    const index_t size = values_in_row(each);
    for (index_t member = 0; !each.is_over_time && member < std::ssize(each.values) / size;
         ++member) {
      if (member >= std::ssize(reports) || has_no_result(reports[member]))
        std::fill_n(each.values.begin() + member * size, size, detail::no_number);
    }
  }
}

void write_recorded_sweep(const description& job, result_layout layout, const members& all,
                          const std::vector<recorded>& results, std::span<const double> times,
                          std::span<const member_report> reports, supervisor& front,
                          file_outcome& outcome) {
  const bool is_over_time = results.front().is_over_time;
  const auto report_of = [&](index_t member) {
    return member < std::ssize(reports) ? reports[member]
                                        : member_report{ending::cancelled, job.span.start};
  };
  const auto add = [&](const std::string& name, bool is_reserved, const auto& value_of) {
    result_array& added = layout.arrays.emplace_back(result_array{{name, {"member"}, is_reserved}});
    for (index_t member = 0; member < all.size(); ++member)
      added.values.push_back(value_of(member));
  };
  add("ending", true, [&](index_t member) { return static_cast<int>(report_of(member).ending); });
  if (is_over_time) {
    layout.row_axes = {"member", "t"};
    layout.axes.push_back({"t", std::ssize(times)});
    for (const sweep_axis& each : all.axes())
      add(each.name(), false, [&each](index_t member) { return each.value_of(member); });
  }
  result_writer out(job.out, layout);
  for (index_t member = 0; member < all.size(); ++member) {
    for (index_t save = 0; is_over_time && save < std::ssize(times); ++save)
      out.write(member, times[save], row_of(results, member, save, std::ssize(times)));
    if (is_over_time) continue;
    std::vector<double> row;
    for (const sweep_axis& each : all.axes()) row.push_back(each.value_of(member));
    row.push_back(has_no_result(report_of(member)) ? 1 : 0);
    std::ranges::copy(row_of(results, member), std::back_inserter(row));
    out.write(member, report_of(member).time, row);
  }
  outcome.rows = out.rows();
  if (!outcome.interrupted.empty())
    outcome.draft = out.leave();
  else
    close_result(out, !std::ranges::all_of(reports, has_no_result), job, front);
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define RHODES_INSTANTIATE(T)                                                               \
  template std::unique_ptr<recorder<T>> recorder_for(                                       \
      const any_model&, rhs<T>&, const description&, solve_options&, const members*, bool); \
  template result_layout layout_of_recorded(const any_model&, rhs<T>&, const description&,  \
                                            const recorder<T>&, const members*)
// NOLINTEND(bugprone-macro-parentheses)

RHODES_INSTANTIATE(float);
RHODES_INSTANTIATE(double);
#undef RHODES_INSTANTIATE

}  // namespace rhodes::run
