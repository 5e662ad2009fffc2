#include <rhodes/run/sweep.hpp>

#include <rhodes/core/stable_hash.hpp>
#include <rhodes/equations/quantities.hpp>
#include <rhodes/integrators/drivers/schedule.hpp>
#include <rhodes/integrators/sweep.hpp>
#include <rhodes/run/checkpoints.hpp>
#include <rhodes/run/recording.hpp>
#include <rhodes/run/save_spool.hpp>
#include <rhodes/run/sweep_files.hpp>

#include <algorithm>
#include <cstring>
#include <limits>

namespace rhodes::run {
namespace {

using detail::require;

template <real T>
class sweeping {
 public:
  sweeping(any_model& any, rhs<T>& model, const description& job, const members& all,
           const sweep_memory& memory, supervisor& front)
      : any_(any),
        model_(model),
        job_(job),
        all_(all),
        memory_(memory),
        front_(front),
        options_(job.solving),
        starts_(std::make_shared<detail::buffer<T>>(model.context(),
                                                    memory.start_count * model.size())) {
    detail::copy_bytes(model.context(), memory.starts, starts_->data(),
                       starts_->size() * sizeof(T));
    // Nothing would list them.
    if (job.is_command() && detail::traits_of(model).actions.events > 0)
      options_.log_events = false;
    kept_.ranks = job.ranks();
    kept_.keep_saves = false;
    kept_.keep_final_states = memory.ends != nullptr || job.summaries.empty();
    kept_.summarise_from = job.summarise_from;
    if (!job.checkpoint.empty())
      checkpoints_.emplace(job, static_cast<double>(model.size()) * sizeof(T), front);
    plan_summaries();
    recorder_ = recorder_for(any, model, job, options_, &all, true);
    if (recorder_)
      plan_recording();
    else if (!job.out.empty() || !job.plot.empty())
      files_ = std::make_unique<sweep_files<T>>(any, model, job, all, kept_.summaries, front);
    if (!recorder_) plan_saves();
    if (checkpoints_ || options_.resume) plan_checkpoints();
  }

  sweep_outcome run() {
    front_.watch(options_);
    front_.begin(all_.size());
    sweep_result<T> result =
        rhodes::sweep(model_, all_, starts_->values(), job_.span, options_, kept_);
    front_.end();
    sweep_outcome outcome;
    hand_over(result);
    const bool is_stopped = front_.is_interrupted() && (checkpoints_ || !has_finished(result));
    if (is_stopped) outcome.files.interrupted = "in the sweep";
    if (files_ && job_.writes() && !(is_stopped && checkpoints_))
      files_->write(result, spool_.get(), outcome.files);
    if (recorder_) {
      outcome.recorded = recorder_->results();
      blank_failures(outcome.recorded, result.reports());
      if (!job_.out.empty() && !(is_stopped && checkpoints_)) {
        write_recorded_sweep(job_, recorded_layout_, all_, outcome.recorded, recorder_->times(),
                             result.reports(), front_, outcome.files);
      }
    }
    for (std::size_t k = 0; !job_.summaries.empty() && k < kept_.summaries.size(); ++k)
      outcome.summaries.push_back(kept_.summaries[k].name);
    outcome.result = std::move(result);
    outcome.restore_parameters = any_.keep_parameters();
    outcome.start_of = [starts = starts_, ctx = model_.context(),
                        size = model_.size()](index_t member) {
      const std::vector<T> start =
          ctx.to_host(starts->values().part(starts->size() > size ? member * size : 0, size));
      return std::vector<double>(start.begin(), start.end());
    };
    return outcome;
  }

 private:
  static constexpr T absent = std::numeric_limits<T>::quiet_NaN();

  // A picture of a sweep that keeps its saves has summaries of its own.
  void plan_summaries() {
    const bool had_drawn = options_.resume && options_.resume->has("sweeping/draws") &&
                           options_.resume->number("sweeping/draws") != 0;
    const bool draws = options_.resume ? had_drawn : !job_.plot.empty();
    std::vector<std::string> names = job_.summaries;
    require(draws || !names.empty() || job_.plot.empty(),
            "this sweep has kept nothing to draw: give ", job_.spell("plot"),
            " when a sweep starts");
    if (names.empty() && draws) names = job_.observe;
    if (names.empty() && draws) {
      names = {detail::has_phases(any_.definition()) ? "order"
               : model_.layout().has_even_volumes    ? "mean"
                                                     : "max"};
    }
    if (!names.empty()) kept_.summaries = detail::summaries_of(any_.definition(), names, model_);
  }

  void plan_recording() {
    recorder_->attach(kept_);
    kept_.keep_final_states = memory_.ends != nullptr;
    if (job_.out.empty()) return;
    recorded_layout_ = layout_of_recorded(any_, model_, job_, *recorder_, &all_);
    result_writer::check(job_.out, recorded_layout_);
  }

  // Saves wait in a spool for a result file, which lists them in another order, and for a resumed
  // sweep, which needs those from before its checkpoint.
  void plan_saves() {
    const bool has_rows = !job_.out.empty() && job_.summaries.empty();
    const bool had_spool = options_.resume && options_.resume->has("program/spool");
    if (!job_.writes() || (!has_rows && !had_spool && memory_.saves == nullptr)) return;
    saves_ = detail::save_schedule(job_.span, options_, true).count();
    if (!checkpoints_ && !options_.resume && memory_.saves != nullptr)
      kept_.saves_into = {static_cast<T*>(memory_.saves), all_.size() * saves_ * model_.size()};
    if (!has_rows && !checkpoints_ && !options_.resume) return;
    spool_ =
        std::make_unique<save_spool>(job_, all_.size(), model_.size() * index_t{sizeof(T)}, saves_);
    kept_.on_save = [this](const sweep_save<T>& made) {
      spool_->put(made.save, made.first_member,
                  detail::bytes_of(made.states.data(), made.states.size()));
    };
  }

  // Of what the engine's checkpoint does not describe. A command's own words do.
  [[nodiscard]] std::string hash_of_arrays() const {
    detail::stable_hash sum;
    const auto add = [&sum](const auto& values) {
      for (const double each : values) sum.add_rounded(each);
    };
    if (job_.is_command()) return {};
    add(model_.context().to_host(starts_->values()));
    add(options_.past.constant);
    for (const site_function& each : all_.site_functions()) {
      for (index_t member = 0; member < all_.size(); ++member) {
        if (each.row) add(each.row(member));
        sum.add_rounded(each.value(member, 0));
      }
    }
    return std::to_string(sum.value());
  }

  void plan_checkpoints() {
    const std::string hash = hash_of_arrays();
    if (options_.resume && options_.resume->has("sweeping/arrays") && !hash.empty()) {
      require(options_.resume->get<std::string>("sweeping/arrays") == hash, detail::of_another_run,
              ": they differ in the starts, the past or the "
              "swept arrays");
    }
    if (!checkpoints_) return;
    options_.on_checkpoint = [this, hash](checkpoint& made) {
      if (spool_) spool_->keep(made);
      if (recorder_) recorder_->keep(made);
      made.put("sweeping/draws", kept_.summaries.empty() ? 0.0 : 1.0);
      if (!hash.empty()) made.put("sweeping/arrays", hash);
      checkpoints_->write(made);
    };
  }

  [[nodiscard]] bool has_finished(const sweep_result<T>& result) const {
    return result.size() == all_.size() &&
           std::ranges::count(result.reports(), ending::cancelled, &member_report::ending) == 0;
  }

  void hand_over_spool(const sweep_result<T>& result) {
    const index_t size = model_.size();
    std::vector<T> row(saves_ * size);
    for (index_t m = 0; m < all_.size(); ++m) {
      std::ranges::fill(row, absent);
      for (index_t save = 0; m < result.size() && save < result.reports()[m].saves; ++save)
        std::memcpy(&row[save * size], spool_->get(m, save), size * sizeof(T));
      detail::copy_bytes(model_.context(), row.data(),
                         static_cast<T*>(memory_.saves) + m * row.size(), row.size() * sizeof(T));
      model_.context().synchronize();
    }
  }

  void hand_over(const sweep_result<T>& result) {
    const index_t size = model_.size();
    if (spool_ && memory_.saves != nullptr && kept_.saves_into.size() == 0) hand_over_spool(result);
    if (memory_.ends == nullptr) return;
    auto* ends = static_cast<T*>(memory_.ends);
    result.copy_final_states({ends, result.size() * size});
    if (result.size() == all_.size()) return;
    const std::vector<T> rest((all_.size() - result.size()) * size, absent);
    detail::copy_bytes(model_.context(), rest.data(), ends + result.size() * size,
                       rest.size() * sizeof(T));
    model_.context().synchronize();
  }

  any_model& any_;
  rhs<T>& model_;
  const description& job_;
  const members& all_;
  const sweep_memory& memory_;
  supervisor& front_;
  solve_options options_;
  std::shared_ptr<detail::buffer<T>> starts_;
  sweep_options<T> kept_;
  index_t saves_ = 0;
  std::optional<checkpoint_writer> checkpoints_;
  std::unique_ptr<sweep_files<T>> files_;
  std::unique_ptr<save_spool> spool_;
  std::unique_ptr<recorder<T>> recorder_;
  result_layout recorded_layout_;
};

}  // namespace

sweep_outcome sweep(any_model& model, const description& job, const members& all,
                    const sweep_memory& memory, supervisor& front) {
  sweep_outcome outcome;
  const auto work = [&] {
    model.visit([&]<real T>(rhs<T>& typed) {
      outcome = sweeping<T>(model, typed, job, all, memory, front).run();
    });
  };
  std::vector<changed_parameter> changes;
  try {
    if (job.solving.resume && !job.is_command())
      model.with_changes(changes, true, work);
    else
      work();
  } catch (...) {
    // The caller may free its memory as soon as this returns.
    model.context().synchronize();
    throw;
  }
  note_parameters(changes, model, front);
  return outcome;
}

}  // namespace rhodes::run
