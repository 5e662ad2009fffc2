#include "members.hpp"
#include "outputs.hpp"
#include "save_spool.hpp"
#include "set_up.hpp"
#include "solving.hpp"
#include "supervisor.hpp"
#include "sweep_picture.hpp"

#include <rhodes/integrators/sweep.hpp>

#include <algorithm>
#include <limits>

namespace rhodes::cli {
namespace {

using detail::require;
using detail::text;
using words = std::vector<std::string>;

template <real T>
words names_in(const rhs<T>& model) {
  words names = model.layout().all_fields();
  for (const parameter_info& each : dynamic_cast<const with_parameters<T>&>(model).parameters())
    names.push_back(each.name);
  return names;
}

template <real T>
void explain_failures(const sweep_result<T>& result, const reporter& report) {
  constexpr index_t max_explained = 10;
  index_t explained = 0;
  member_report last;
  for (index_t member = 0; explained < min(result.failure_count(), max_explained); ++member) {
    last = result.reports()[member];
    if (!is_failure(last.ending)) continue;
    report(result.describe(member));
    ++explained;
  }
  if (explained == 0) return;
  throw solve_error(last.ending, last.time,
                    text(result.failure_count(), " of ", result.size(), " members failed"));
}

template <real T>
class sweeping {
 public:
  sweeping(prepared_run<T>& ready, const run_description& job, const reporter& report)
      : model_(ready.model),
        start_(ready.x),
        written_(ready.written),
        job_(job),
        report_(report),
        all_(with_usual_starts(members_of(job, names_in(model_), ready.stored, report), job,
                               model_)),
        options_(job.solving),
        saves_(job.span, options_, true),
        is_rectangular_(kind_of_result(job.out) == result_kind::hdf5),
        supervisor_(job, ready.stored, static_cast<double>(start_.size()) * sizeof(T), all_.size(),
                    report) {
    layout_.leading = {"member", "t"};
    layout_.axes.push_back({"member", all_.size()});
    for (const sweep_axis& each : all_.axes()) {
      std::erase_if(layout_.arrays, [&](const result_array& array) {
        return array.name == "parameters/" + each.name();
      });
    }
    if (job.summarise_from)
      plan_summaries();
    else
      plan_saves();
    kept_.ranks = job.ranks();
    if (job.writes()) result_writer::check(job.out, layout_);
  }

  void run() {
    supervisor_.watch(options_, [this](checkpoint& made) {
      if (spool_) spool_->keep(made);
      made.put("sweeping/draws", kept_.summaries.empty() ? 0.0 : 1.0);
    });
    result_ = sweep(model_, all_, start_, job_.span, options_, kept_);
    const std::string elapsed = supervisor_.stop_clock();
    const bool is_stopped = supervisor::is_signalled() && !has_finished();
    stop_if_resumable("in the sweep");
    if (is_stopped) supervisor_.interrupt("in the sweep", job_.writes() ? leave_begun() : "");
    if (!job_.writes()) return;
    result_writer out = write_members(all_.size());
    const bool is_good = result_.failure_count() < result_.size();
    close_result(out, is_good, job_, report_);
    if (wants_picture(job_, is_good)) draw();
    report_(text(name_of(options_.method), " on the ", name_of(result_.path), " path (",
                 result_.reason, "): ", result_.size(),
                 result_.size() == 1 ? " member in " : " members in ", elapsed,
                 options_.resume ? " since the checkpoint" : "",
                 is_good ? output_summary(job_, out.rows()) : ""));
    explain_failures(result_, report_);
  }

 private:
  // Without a checkpoint, to stop would lose what has been solved.
  void stop_if_resumable(const char* where) const {
    if (supervisor::is_signalled() && !job_.checkpoint.empty()) supervisor_.interrupt(where);
  }

  [[nodiscard]] bool is_cancelled(index_t member) const {
    return result_.reports()[member].ending == ending::cancelled;
  }

  [[nodiscard]] bool has_finished() const {
    return result_.size() == all_.size() &&
           std::ranges::count(result_.reports(), ending::cancelled, &member_report::ending) == 0;
  }

  std::string leave_begun() {
    return result_.size() > 0 ? write_members(result_.size()).leave().string() : "";
  }

  // The first `count`.
  result_writer write_members(index_t count) {
    std::ranges::find(layout_.axes, "member", &result_axis::name)->size = count;
    layout_.rows = layout_.rows / all_.size() * count;
    if (is_rectangular_) describe_members(count);
    result_writer out(job_.out, layout_);
    for (index_t member = 0; member < count; ++member) {
      if (job_.summarise_from)
        write_summaries(out, member);
      else
        write_saves(out, member);
    }
    return out;
  }

  // A system's field is one value, which is its own mean.
  [[nodiscard]] std::string name_of_summary(const std::string& name) const {
    const std::size_t first = name.find('[') + 1;
    return job_.kind() == family::system ? name.substr(first, name.size() - first - 1) : name;
  }

  void plan_summaries() {
    require(options_.save_every || !options_.save_at.empty(),
            "summaries are taken at the saves: give --save-every or --save-at");
    kept_.summaries = detail::summaries_of(
        job_.definition(), job_.observe.empty() ? words{"mean"} : job_.observe, model_);
    kept_.summarise_from = job_.summarise_from;
    kept_.keep_final_states = false;
    layout_.single_precision = false;
    layout_.variables.clear();
    for (const sweep_axis& each : all_.axes()) layout_.variables.push_back({each.name()});
    layout_.variables.push_back({"failed", {}, true});
    for (const auto& each : kept_.summaries) {
      for (const char* word : {"mean", "min", "max"})
        layout_.variables.push_back({text(word, "(", name_of_summary(each.name), ")")});
    }
    layout_.row_axes = {"member"};
    layout_.rows = all_.size();
    layout_.may_end_early = false;
  }

  void plan_saves() {
    require(saves_.count() <= (index_t{1} << 60) / all_.size() / model_.size(),
            "the sweep has too many saves to write");
    layout_.rows = all_.size() * saves_.count();
    layout_.may_end_early = layout_.may_end_early && !is_rectangular_;
    const bool draws =
        options_.resume ? options_.resume->number("sweeping/draws") != 0 : !job_.plot.empty();
    require(draws || job_.plot.empty(),
            "this sweep has kept nothing to draw: give --plot when a sweep starts");
    if (draws) {
      const bool has_phases = detail::has_phases(job_.definition());
      kept_.summaries = detail::summaries_of(
          job_.definition(),
          job_.observe.empty() ? words{has_phases ? "order" : "mean"} : job_.observe, model_);
    }
    if (!job_.writes()) return;
    save_spool& spool =
        spool_.emplace(job_, all_.size(), model_.size() * index_t{sizeof(T)}, saves_.count());
    kept_.on_save = [&spool](const sweep_save<T>& saved) {
      spool.put(saved.save, saved.first_member,
                detail::bytes_of(saved.states.data(), saved.states.size()));
    };
  }

  // Calls `use` with a member's row for this state.
  void with_row(index_t member, double t, std::span<const T> values, const auto& use) {
    stop_if_resumable("while writing the result");
    if (written_.hold_state()) return use(values);
    // An auxiliary field may depend on the parameters.
    for (const sweep_axis& each : all_.axes()) {
      if (written_.has_fields && !is_field(each.name()))
        dynamic_cast<with_parameters<T>&>(model_).set(each.name(), each.value_of(member));
    }
    start_.assign(std::vector(values.begin(), values.end()));
    written_.row({model_.context(), t, start_}, use);
  }

  [[nodiscard]] bool is_field(const std::string& name) const {
    return std::ranges::count(model_.layout().all_fields(), name) > 0;
  }

  // What the rows of a table show, and an array over members and saves cannot.
  void describe_members(index_t count) {
    const auto add = [&](const std::string& name, bool is_reserved, const auto& value_of) {
      result_array& added =
          layout_.arrays.emplace_back(result_array{{name, {"member"}, is_reserved}});
      for (index_t member = 0; member < count; ++member) added.values.push_back(value_of(member));
    };
    add("ending", true,
        [this](index_t member) { return static_cast<int>(result_.reports()[member].ending); });
    if (job_.summarise_from) return;
    layout_.row_axes = {"member", "t"};
    layout_.axes.push_back({"t", saves_.count()});
    for (const sweep_axis& each : all_.axes())
      add((is_field(each.name()) ? "start_" : "") + each.name(), false,
          [&each](index_t member) { return each.value_of(member); });
    add("final_t", true, [this](index_t member) { return result_.reports()[member].time; });
    const std::size_t first = layout_.arrays.size();
    for (result_variable each : layout_.variables) {
      each.axes.insert(each.axes.begin(), "member");
      layout_.arrays.push_back({{"final_" + each.name, each.axes, true}});
    }
    for (index_t member = 0; member < count; ++member) {
      with_row(member, result_.reports()[member].time, result_.final_state(member),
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
  void write_saves(result_writer& out, index_t member) {
    const auto write = [&](double t, std::span<const T> values) {
      with_row(member, t, values, [&](const auto& row) { out.write(member, t, row); });
    };
    const member_report& report = result_.reports()[member];
    for (index_t save = 0; spool_ && save < report.saves; ++save)
      write(saves_.time_of(save), {reinterpret_cast<const T*>(spool_->get(member, save)),
                                   static_cast<std::size_t>(model_.size())});
    for (index_t save = report.saves; is_rectangular_ && save < saves_.count(); ++save)
      out.write(member, saves_.time_of(save),
                std::vector(layout_.width(), std::numeric_limits<T>::quiet_NaN()));
    const bool is_ahead =
        report.saves == 0 ||
        (report.time - saves_.time_of(report.saves - 1)) * (job_.span.end - job_.span.start) > 0;
    if (!is_rectangular_ && report.ending != ending::reached && is_ahead)
      write(report.time, result_.final_state(member));
  }

  void write_summaries(result_writer& out, index_t member) const {
    stop_if_resumable("while writing the result");
    const member_report& report = result_.reports()[member];
    std::vector<double> row;
    row.reserve(layout_.variables.size());
    for (const sweep_axis& each : all_.axes()) row.push_back(each.value_of(member));
    row.push_back(is_failure(report.ending) || is_cancelled(member) ? 1 : 0);
    for (const auto& each : kept_.summaries) {
      const member_summary found =
          is_cancelled(member) ? member_summary() : result_.summary(each.name)[member];
      row.insert(row.end(), {found.mean, found.min, found.max});
    }
    out.write(member, report.time, row);
  }

  void draw() const {
    figure drawn{text(job_.model, ", ", all_.size(), " members")};
    for (const auto& each : kept_.summaries) {
      drawn.panels.push_back(sweep_panel(all_, name_of_summary(each.name),
                                         result_.summary(each.name),
                                         job_.summarise_from.has_value()));
    }
    write_figure(job_.plot, drawn);
  }

  rhs<T>& model_;
  state<T>& start_;  ///< After the sweep, room for any state.
  const columns<T>& written_;
  const run_description& job_;
  const reporter& report_;
  members all_;
  solve_options options_;
  detail::save_schedule saves_;
  bool is_rectangular_;
  supervisor supervisor_;
  result_layout layout_ = written_.layout;
  sweep_options<T> kept_;
  std::optional<save_spool> spool_;
  sweep_result<T> result_;
};

}  // namespace

template <real T>
void sweep_and_write(prepared_run<T>& ready, const run_description& job, const reporter& report) {
  sweeping<T>(ready, job, report).run();
}

template void sweep_and_write(prepared_run<float>&, const run_description&, const reporter&);
template void sweep_and_write(prepared_run<double>&, const run_description&, const reporter&);

}  // namespace rhodes::cli
