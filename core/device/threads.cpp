#include <rhodes/core/device/threads.hpp>

#include <rhodes/core/context.hpp>
#include <rhodes/core/device/machine.hpp>

#include <omp.h>
#include <pthread.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <exception>

namespace rhodes::detail {
namespace {

constexpr double max_gain_kept = 0.02;
constexpr double max_loss = 0.01;
constexpr double least_patience = 0.05;
constexpr double max_patience = 1;

// A forked child has none of its parent's threads, and OpenMP would wait for them for ever.
[[maybe_unused]] const int ends_threads_before_fork =
    pthread_atfork([] { omp_pause_resource_all(omp_pause_hard); }, nullptr, nullptr);

}  // namespace

int usual_threads(int sharers) {
  const int offered = omp_get_max_threads();
  if (std::getenv("OMP_NUM_THREADS") != nullptr) return offered;
  const double allowed = std::min<double>(offered, std::ceil(own_limits().cores));
  return std::max(1, static_cast<int>(allowed) / sharers);
}

int team_size::at(double now, int wanted) {
  if (halvings_ > 0 && now - changed_at_ > patience_) {
    --halvings_;
    changed_at_ = now;
    gained_ = 0;
  }
  return std::max(1, wanted >> halvings_);
}

void team_size::note(double now, double taken, double worked) {
  gained_ = std::min(gained_ + worked - taken, max_gain_kept);
  if (gained_ >= -max_loss) return;
  const bool is_repeated = now - changed_at_ < max_patience;
  patience_ = std::clamp(is_repeated ? 2 * patience_ : 0, least_patience, max_patience);
  ++halvings_;
  changed_at_ = now;
  gained_ = 0;
}

void run_ranges(const context& ctx, index_t count, index_t grain, range_function function,
                const void* body) {
  const index_t ranges = divide_up(count, grain);
  const auto run = [=](index_t range) {
    function(body, range * grain, std::min(count, (range + 1) * grain));
  };
  // OpenMP too keeps a team for each thread that calls it.
  thread_local team_size team;
  const bool may_share = ranges > 1 && ctx.threads() > 1 && omp_in_parallel() == 0;
  const double began = may_share ? omp_get_wtime() : 0;
  const int threads = may_share ? team.at(began, ctx.threads()) : 1;
  if (threads == 1) {
    for (index_t range = 0; range < ranges; ++range) run(range);
    return;
  }
  std::exception_ptr thrown;  // An exception must not leave an OpenMP region.
  double worked = 0;
#pragma omp parallel num_threads(threads) reduction(+ : worked)
  {
    const double joined = omp_get_wtime();
#pragma omp for schedule(static) nowait
    for (index_t range = 0; range < ranges; ++range) {
      try {
        run(range);
      } catch (...) {
#pragma omp critical(rhodes_exception)
        thrown = std::current_exception();
      }
    }
    worked += omp_get_wtime() - joined;
  }
  const double now = omp_get_wtime();
  team.note(now, now - began, worked);
  if (thrown) std::rethrow_exception(thrown);
}

}  // namespace rhodes::detail
