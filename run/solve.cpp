#include <rhodes/run/solve.hpp>

#include <rhodes/equations/quantities.hpp>
#include <rhodes/integrators/checkpoint/problem.hpp>
#include <rhodes/integrators/drivers/schedule.hpp>
#include <rhodes/integrators/solve.hpp>
#include <rhodes/io/results/draft_file.hpp>
#include <rhodes/run/checkpoints.hpp>
#include <rhodes/run/outputs.hpp>
#include <rhodes/run/recording.hpp>
#include <rhodes/run/solve_picture.hpp>

#include <cmath>

namespace rhodes::run {
namespace {

using detail::require;
using detail::text;

// Copying a history of this size to the host takes about 10 ms.
constexpr double max_history_kept_unasked = 0x1p25;

template <real T>
class solving {
 public:
  solving(const any_model& any, rhs<T>& model, const description& job, const solve_memory& memory,
          supervisor& front, solve_outcome& outcome)
      : any_(any),
        model_(model),
        job_(job),
        memory_(memory),
        front_(front),
        outcome_(outcome),
        options_(job.solving),
        own_(model.context(), memory.works_in_end ? 0 : model.size()),
        x_(memory.works_in_end ? view<T>(static_cast<T*>(memory.end), model.size())
                               : own_.values()) {
    if (x_.data() != memory.start) copy_state(memory.start, x_.data());
    if (memory.lists_saves && !job.observe.empty())
      observables_ = detail::observables_of(any.definition(), job.observe, model);
    for (const observable<T>& each : observables_)
      outcome.observed_names.insert(outcome.observed_names.end(), each.names.begin(),
                                    each.names.end());
    recorder_ = recorder_for(any, model, job, options_, nullptr, memory.lists_saves);
    // Nothing would list them.
    if (!memory.lists_saves && detail::traits_of(model).actions.events > 0)
      options_.log_events = false;
    open_files();
    plan_checkpoints();
  }

  void run(const continuation* earlier) {
    front_.watch(options_);
    if (out_) {
      options_.on_progress = [this](const progress& now) {
        with_output([this] { out_->flush_if_due(); });
        return front_.goes_on(now);
      };
    }
    const bool has_history = earlier != nullptr && any_.longest_delay();
    if (has_history) take_history(*earlier);
    front_.begin(0);
    try {
      static_cast<solve_statistics&>(outcome_) = take_steps(earlier != nullptr);
    } catch (const input_error& refused) {
      const std::string_view why = refused.what();
      if (!has_history || !why.starts_with(detail::of_another_run)) throw;
      throw input_error(text("the result's history of delays does not suit this solve",
                             why.substr(detail::of_another_run.size()),
                             ". Keep the model, its delays, the method, dt, noise and stop_at, or "
                             "start anew with a past"));
    } catch (const solve_error& failed) {
      outcome_.ending = failed.cause();
      outcome_.time = failed.time();
      outcome_.failure = failed.what();
      outcome_.carried.history.reset();
    }
    front_.end();
    if (recorder_) outcome_.recorded = recorder_->results();
    close_files();
    if (x_.data() != memory_.end) copy_state(x_.data(), memory_.end);
  }

 private:
  void copy_state(const void* from, void* to) const {
    detail::copy_bytes(model_.context(), from, to, x_.size() * sizeof(T));
  }

  [[nodiscard]] snapshot<T> state_at(double time) const { return {model_.context(), time, x_}; }

  void open_files() {
    if (!job_.checkpoint.empty())
      checkpoints_.emplace(job_, static_cast<double>(model_.layout().whole().size()) * sizeof(T),
                           front_);
    if (job_.out.empty() && job_.plot.empty()) return;
    if (recorder_)
      written_.layout = layout_of_recorded(any_, model_, job_, *recorder_, nullptr);
    else
      written_ = columns_of(any_, model_, job_);
    has_rows_ = !job_.out.empty();
    if (has_rows_ && job_.writes())
      out_ = std::make_unique<result_writer>(job_.out, written_.layout, earlier_rows(),
                                             job_.earlier_out);
    if (!job_.plot.empty())
      picture_ = std::make_unique<solve_picture<T>>(any_, model_, written_, job_);
    plan_samples();
    if (options_.resume && options_.resume->has("solving/last_row"))
      last_row_ = options_.resume->number("solving/last_row");
  }

  // Rows that went to a pipe are gone, and none can be copied into one.
  [[nodiscard]] std::optional<checkpoint> earlier_rows() const {
    if (!options_.resume || job_.out == job_.earlier_out) return options_.resume;
    if (options_.resume->has("output/draft") && job_.out != "-") return options_.resume;
    front_.report("note: ", text("the output starts after t = ", options_.resume->time()));
    return {};
  }

  // A picture needs more than the start and the end. Saves change no step, so it gets its own.
  void plan_samples() {
    constexpr double samples = 4000;
    if (!picture_ || !picture_->wants_samples() || options_.save_every || !options_.save_at.empty())
      return;
    double every = abs(job_.span.end - job_.span.start) / samples;
    const bool is_fixed = options_.fixed_step || !is_adaptive(options_.method);
    if (const double dt = abs(options_.dt.value_or(0)); is_fixed && dt > 0)
      every = dt * std::ceil(every / dt);
    has_samples_ = every > 0;
    if (has_samples_) options_.save_every = every;
  }

  [[nodiscard]] bool keeps_history() const {
    const std::optional<double> delay =
        job_.keeps_history != false ? any_.longest_delay() : std::nullopt;
    if (!delay || job_.keeps_history) return delay.has_value();
    const double states =
        (*delay / abs(options_.dt.value_or(1)) + 4) * (options_.method == method::rk4 ? 3 : 1);
    return states * static_cast<double>(any_.delayed_values()) * sizeof(T) <=
           max_history_kept_unasked;
  }

  void plan_checkpoints() {
    const bool keeps = keeps_history();
    if (!checkpoints_ && !keeps) return;
    if (!checkpoints_) options_.checkpoint_every = INFINITY;
    options_.on_checkpoint = [this, keeps](checkpoint& made) {
      if (keeps) outcome_.carried.history = made;
      if (!checkpoints_) return;
      with_output([&] { out_->keep(made); });
      if (recorder_) recorder_->keep(made);
      made.put("solving/last_row", last_row_);
      if (picture_) picture_->keep(made);
      checkpoints_->write(made);
    };
  }

  // The state, the parameters and the seed are this solve's own, and may differ from the
  // checkpoint's.
  void take_history(const continuation& earlier) {
    if (!earlier.history) {
      throw input_error(
          "the result has no history of its delays to resume: the solve had none or failed, or the "
          "history was large. Give the earlier solve keep_history=True");
    }
    checkpoint& from = options_.resume.emplace(*earlier.history);
    const detail::archive ar = detail::archive::writing(model_.context(), from);
    detail::serialize_parameters(ar.in("model"), model_);
    ar.values("solve/x", x_);
    from.put("solve/knows_slope", 0.0);
    from.put("settings/seed", std::to_string(options_.seed));
  }

  solve_statistics take_steps(bool continues) {
    observer<T> sink;
    if (memory_.saves != nullptr || !observables_.empty() || has_rows_ || picture_ || recorder_)
      sink = [this](const snapshot<T>& saved) { take(saved); };
    const detail::save_taker<T>* taker =
        recorder_ ? &recorder_->taker(std::bind_front(&solving::note_saves, this)) : nullptr;
    const auto solve_over = [&](time_span span) -> solve_statistics {
      return detail::solve_container<T>(model_, x_, span, options_, sink, nullptr, taker);
    };
    const time_span span = job_.span;
    const double origin = options_.resume ? options_.resume->number("run/start") : span.start;
    if (!options_.resume || (origin == span.start && !continues)) return solve_over(span);

    // The steps count from an earlier solve's start, but the saves and the progress from this
    // one's.
    std::optional<checkpoint> from = std::exchange(options_.resume, {});
    std::vector<double> times = save_times(span, options_);
    if (times.front() == span.start) {
      if (continues && sink) take(state_at(span.start));
      times.erase(times.begin());
    }
    if (times.empty() || !sink) sink = [](const snapshot<T>&) {};
    options_.save_every.reset();
    options_.save_at = std::move(times);
    options_.resume = from;
    options_.on_progress = [span, report = options_.on_progress](progress now) {
      now.fraction = (now.time - span.start) / (span.end - span.start);
      return report(now);
    };
    solve_statistics counts = solve_over({origin, span.end});
    if (continues && from) {
      std::erase_if(counts.events,
                    [&](const event_record& each) { return each.time <= span.start; });
      counts.steps -= static_cast<index_t>(from->number("solve/steps"));
      counts.evaluations -= static_cast<index_t>(from->number("solve/evaluations"));
    }
    return counts;
  }

  // Of those that the recorder has just completed.
  void note_saves(std::span<const double> times) {
    last_row_ = times.back();
    if (memory_.lists_saves)
      outcome_.times.insert(outcome_.times.end(), times.begin(), times.end());
    if (!recorder_->outline().front().is_over_time) return;
    with_output([&] {
      const auto rows = recorder_->last_rows(std::ssize(times));
      for (std::size_t k = 0; k < rows.size(); ++k) out_->write(times[k], rows[k]);
    });
  }

  void take(const snapshot<T>& saved) {
    if (recorder_) {
      if (recorder_->take(saved)) note_saves(std::array{saved.time()});
      return;
    }
    if (picture_) picture_->take(saved);
    if (has_samples_ && saved.time() != job_.span.start && saved.time() != job_.span.end) return;
    keep(saved);
    write(saved);
  }

  void keep(const snapshot<T>& saved) {
    if (!memory_.lists_saves) return;
    if (memory_.saves != nullptr) {
      const index_t made = std::ssize(outcome_.times);
      require(made < memory_.room, "there is room for only ", memory_.room, " saves");
      copy_state(saved.values().data(), static_cast<T*>(memory_.saves) + made * x_.size());
    }
    for (const double value : measure(observables_, saved)) outcome_.observed.push_back(value);
    outcome_.times.push_back(saved.time());
  }

  // A signal may have ended a pipe's reader.
  void with_output(const auto& work) {
    try {
      if (out_) work();
    } catch (const input_error&) {
      if (!front_.is_interrupted() || !detail::is_written_directly(job_.out)) throw;
    }
  }

  void write(const snapshot<T>& saved) {
    last_row_ = saved.time();
    if (!has_rows_) return;
    if (written_.observed) {
      const std::vector<double> values = written_.observed(saved);
      return with_output([&] { out_->write(saved.time(), values); });
    }
    if (written_.hold_state() && !model_.layout().is_split())
      return with_output([&] { out_->write(saved); });
    written_.pieces(saved, [&](index_t first, std::span<const T> values) {
      with_output([&] { out_->write_piece(saved.time(), first, values); });
    });
  }

  void close_files() {
    const snapshot<T> last = state_at(outcome_.time);
    const bool is_good = outcome_.failure.empty();
    const bool is_cancelled = outcome_.ending == ending::cancelled;
    const bool is_ahead =
        std::isnan(last_row_) || (last.time() - last_row_) * (job_.span.end - job_.span.start) > 0;
    if (is_ahead && has_samples_ && is_good && !is_cancelled) keep(last);
    if (!recorder_ && is_ahead && (is_cancelled ? !checkpoints_ : has_samples_ || !is_good))
      write(last);
    if (recorder_ && !recorder_->outline().front().is_over_time && !(is_cancelled && checkpoints_))
      with_output([&] { out_->write(last.time(), row_of(outcome_.recorded)); });
    if (is_cancelled) {
      outcome_.files.interrupted = text("at t = ", last.time());
      if (!checkpoints_ && out_) outcome_.files.draft = out_->leave();
      return;
    }
    if (out_) close_result(*out_, is_good, job_, front_);
    if (out_) outcome_.files.rows = out_->rows();
    if (!picture_) return;
    const figure drawn = picture_->draw(last);
    if (job_.writes() && wants_picture(job_, is_good)) write_figure(job_.plot, drawn);
  }

  const any_model& any_;
  rhs<T>& model_;
  const description& job_;
  const solve_memory& memory_;
  supervisor& front_;
  solve_outcome& outcome_;
  solve_options options_;
  detail::buffer<T> own_;
  view<T> x_;
  std::vector<observable<T>> observables_;
  std::unique_ptr<recorder<T>> recorder_;
  std::optional<checkpoint_writer> checkpoints_;
  columns<T> written_;
  std::unique_ptr<result_writer> out_;  ///< Null on all ranks but the first.
  std::unique_ptr<solve_picture<T>> picture_;
  bool has_rows_ = false;
  bool has_samples_ = false;
  double last_row_ = NAN;
};

}  // namespace

std::vector<double> save_times(time_span span, const solve_options& options) {
  require(detail::is_finite(span.end - span.start), "the interval from ", span.start, " to ",
          span.end, " is not finite");
  const detail::save_schedule saves(span, options, true);
  if (static_cast<double>(saves.count()) * sizeof(double) > detail::host_room())
    throw memory_error(text(saves.count(), " saves do not fit the host"));
  std::vector<double> times(saves.count());
  for (index_t save = 0; save < saves.count(); ++save) times[save] = saves.time_of(save);
  return times;
}

solve_outcome solve(any_model& model, const description& job, const solve_memory& memory,
                    supervisor& front, const continuation* earlier) {
  solve_outcome outcome;
  if (earlier != nullptr) outcome.carried.changes = earlier->changes;
  try {
    model.with_changes(outcome.carried.changes, job.solving.resume && !job.is_command(), [&] {
      model.visit([&]<real T>(rhs<T>& typed) {
        solving<T>(model, typed, job, memory, front, outcome).run(earlier);
      });
    });
  } catch (...) {
    // The caller may free its memory as soon as this returns.
    model.context().synchronize();
    throw;
  }
  model.context().synchronize();
  if (job.solving.resume || earlier != nullptr)
    note_parameters(outcome.carried.changes, model, front);
  return outcome;
}

}  // namespace rhodes::run
