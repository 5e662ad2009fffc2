#include <rhodes/integrators/drivers/batch_driver.hpp>

#include <rhodes/integrators/drivers/adaptive_loop.hpp>

namespace rhodes::detail {
namespace {

template <real T>
class own_steps final : public batch_driver<T> {
 public:
  explicit own_steps(const batch_problem<T>& problem)
      : problem_(problem),
        run_(problem.model, {problem.x, problem.members.count * problem.members.size},
             problem.options, problem.plan.method ? &*problem.plan.method : nullptr, statistics_,
             &problem.members),
        loop_(run_, problem.plan.steps_by, problem.plan.fixed, problem.allowed,
              problem.members.equations.first_member, problem.as_member) {
    run_.saves = problem.saves;
  }

  void run_members(const member_run<T>& run) override {
    const context& ctx = run_.f.context();
    const std::span<member_state> members = loop_.members();
    // A checkpoint or a check of the members may have changed them.
    if (!run.fresh) copy_bytes(ctx, run.states, members.data(), members.size_bytes());
    ctx.synchronize();
    if (run.restarts) loop_.restart(run.interval);
    loop_.save_into({run.saved, run.first_save, run.window});
    loop_.advance(run.interval);

    counts_ = {};
    for (index_t member = 0; member < run.count; ++member) {
      counts_.waiting += loop_.waits(member) ? 1 : 0;
      counts_.busy += !loop_.waits(member) && members[member].driver.goes_on(run.interval) ? 1 : 0;
    }
    const step_limits& interval = run.interval;
    const bool is_at_end = interval.start != interval.end && !interval.has_more();
    counts_.doubtful = is_at_end && counts_.busy + counts_.waiting == 0 ? 1 : 0;
    copy_bytes(ctx, members.data(), run.states, members.size_bytes());
    copy_bytes(ctx, &counts_, run.counts, sizeof(counts_));
    for (const event_record& each : std::exchange(statistics_.events, {}))
      problem_.log.push_back(each);
    for (const auto& [member, message] : std::exchange(loop_.messages, {}))
      problem_.explain(member, message);
  }

  void serialize(const archive& ar) override { loop_.serialize(ar.lenient()); }

 private:
  batch_problem<T> problem_;
  solve_statistics statistics_;
  trajectory<T> run_;
  adaptive_loop<T> loop_;
  member_counts counts_;
};

}  // namespace

template <real T>
std::unique_ptr<batch_driver<T>> own_steps_driver(const batch_problem<T>& problem) {
  return std::make_unique<own_steps<T>>(problem);
}

template std::unique_ptr<batch_driver<float>> own_steps_driver(const batch_problem<float>&);
template std::unique_ptr<batch_driver<double>> own_steps_driver(const batch_problem<double>&);

}  // namespace rhodes::detail
