#include "outputs.hpp"
#include "solve_picture.hpp"
#include "solving.hpp"
#include "supervisor.hpp"

#include <rhodes/integrators/solve.hpp>
#include <rhodes/io/results/draft_file.hpp>

#include <cmath>

namespace rhodes::cli {
namespace {

using detail::text;

template <real T>
class solving {
 public:
  solving(prepared_run<T>& ready, const run_description& job, const reporter& report)
      : ready_(ready),
        job_(job),
        report_(report),
        options_(job.solving),
        supervisor_(job, ready.stored,
                    static_cast<double>(ready.model.layout().whole().size()) * sizeof(T), 0,
                    report) {
    if (job.writes())
      out_ = std::make_unique<result_writer>(job.out, ready.written.layout, earlier_rows(),
                                             job.earlier_out);
    if (!job.plot.empty()) picture_.emplace(ready.model, ready.written, job);
    plan_samples();
    if (options_.resume) last_row_ = options_.resume->number("solving/last_row");
  }

  void run() {
    supervisor_.watch(
        options_, [this](checkpoint& made) { keep(made); },
        [this] { with_output([this] { out_->flush_if_due(); }); });
    solve_statistics counts;
    try {
      counts = solve(ready_.model, ready_.x, job_.span, options_,
                     [this](const snapshot<T>& saved) { take(saved); });
    } catch (const solve_error& failed) {
      supervisor_.stop_clock();
      end_rows(failed.time());
      finish(failed.time(), false);
      throw;
    }
    const std::string elapsed = supervisor_.stop_clock();
    if (counts.ending == ending::cancelled) {
      if (job_.checkpoint.empty()) end_rows(counts.time);
      supervisor_.interrupt(text("at t = ", counts.time),
                            job_.checkpoint.empty() && out_ ? out_->leave().string() : "");
    }
    if (has_samples_) end_rows(counts.time);
    finish(counts.time, true);
    if (!out_) return;
    report_(text(name_of(options_.method), " on the ", name_of(counts.path), " path (",
                 counts.reason, "): ", counts.steps, " steps, ", counts.rejections, " rejected, ",
                 counts.evaluations, " evaluations in ", elapsed,
                 options_.resume ? " since the checkpoint" : "",
                 counts.ending == ending::steady ? text("; steady at t = ", counts.time) : "",
                 output_summary(job_, out_->rows())));
  }

 private:
  // Rows that went to a pipe are gone, and none can be copied into one.
  [[nodiscard]] std::optional<checkpoint> earlier_rows() const {
    if (!options_.resume || job_.out == job_.earlier_out) return options_.resume;
    if (options_.resume->has("output/draft") && job_.out != "-") return options_.resume;
    report_(text("note: the output starts after t = ", options_.resume->time()));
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

  void take(const snapshot<T>& saved) {
    if (picture_) picture_->take(saved);
    if (!has_samples_ || saved.time() == job_.span.start || saved.time() == job_.span.end)
      write(saved);
  }

  // The signal may have ended a pipe's reader.
  void with_output(const auto& work) {
    try {
      if (out_) work();
    } catch (const input_error&) {
      if (!supervisor::is_signalled() || !detail::is_written_directly(job_.out)) throw;
    }
  }

  void write(const snapshot<T>& saved) {
    last_row_ = saved.time();
    const auto write_row = [&](const auto& values) {
      with_output([&] { out_->write(saved.time(), values); });
    };
    if (ready_.written.observed) return write_row(ready_.written.observed(saved));
    if (ready_.written.hold_state() && !ready_.model.layout().is_split())
      return with_output([&] { out_->write(saved); });
    ready_.written.pieces(saved, [&](index_t first, std::span<const T> values) {
      with_output([&] { out_->write_piece(saved.time(), first, values); });
    });
  }

  void keep(checkpoint& made) {
    with_output([&] { out_->keep(made); });
    made.put("solving/last_row", last_row_);
    if (picture_) picture_->keep(made);
  }

  void end_rows(double time) {
    if (std::isnan(last_row_) || (time - last_row_) * (job_.span.end - job_.span.start) > 0)
      write({ready_.model.context(), time, ready_.x});
  }

  void finish(double time, bool is_good) {
    if (out_) close_result(*out_, is_good, job_, report_);
    if (!picture_) return;
    const figure drawn = picture_->draw({ready_.model.context(), time, ready_.x});
    if (out_ && wants_picture(job_, is_good)) write_figure(job_.plot, drawn);
  }

  prepared_run<T>& ready_;
  const run_description& job_;
  const reporter& report_;
  solve_options options_;
  supervisor supervisor_;
  std::unique_ptr<result_writer> out_;  ///< Null on all ranks but the first.
  std::optional<solve_picture<T>> picture_;
  bool has_samples_ = false;
  double last_row_ = NAN;
};

}  // namespace

template <real T>
void solve_and_write(prepared_run<T>& ready, const run_description& job, const reporter& report) {
  solving<T>(ready, job, report).run();
}

template void solve_and_write(prepared_run<float>&, const run_description&, const reporter&);
template void solve_and_write(prepared_run<double>&, const run_description&, const reporter&);

}  // namespace rhodes::cli
