#include "supervisor.hpp"

#include "save_spool.hpp"
#include "stored_run.hpp"

#include <rhodes/integrators/checkpoint/entries.hpp>
#include <rhodes/io/checkpoint_file.hpp>

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <ctime>

namespace rhodes::cli {
namespace {

namespace fs = std::filesystem;
using detail::require;
using detail::text;

std::atomic<int> caught{0};
std::atomic<std::time_t> caught_at{0};

// Some programs send a signal twice at once, so only one that comes much later insists.
extern "C" void note_signal(int number) {
  constexpr std::time_t patience = 3;
  if (caught == 0) caught_at = std::time(nullptr);
  if (caught.exchange(number) != 0 && std::time(nullptr) - caught_at >= patience)
    _exit(128 + number);
}

}  // namespace

void supervisor::catch_signals() {
  struct sigaction action{};
  sigaction(SIGHUP, nullptr, &action);
  const bool ignores_hangups = action.sa_handler == SIG_IGN;
  action = {};
  action.sa_handler = note_signal;
  action.sa_flags = SA_RESTART;
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  if (!ignores_hangups) sigaction(SIGHUP, &action, nullptr);
}

supervisor::supervisor(const run_description& job, checkpoint stored, double bytes, index_t members,
                       reporter report)
    : job_(job),
      stored_(std::move(stored)),
      report_(std::move(report)),
      // Rows on the same terminal would run into the bar.
      bar_(job.writes() && (members > 0 || job.out != "-" || isatty(STDOUT_FILENO) == 0 ||
                            (!job.solving.save_every && job.solving.save_at.empty())),
           members) {
  catch_signals();
  if (job.checkpoint.empty() || !job.writes()) return;
  std::error_code ignored;
  const bool exists = fs::exists(job.checkpoint, ignored);
  require(!detail::is_written_directly(job.checkpoint), "the checkpoint ", job.checkpoint,
          " must be a plain file");
  detail::draft_file::remove_abandoned(job.checkpoint);
  detail::draft_file(job.checkpoint).require_room(bytes);
  // Ctrl-C ends the reader of a pipe too, and the checkpoint must still be written.
  std::signal(SIGPIPE, SIG_IGN);
  if (!exists || fs::file_size(job.checkpoint) == 0 ||
      fs::equivalent(job.checkpoint, job.resumed_file, ignored))
    return;
  try {
    const checkpoint earlier = read_checkpoint(job.checkpoint, job.ranks());
    must_set_aside_ = !has_delivered(earlier, job.checkpoint);
    if (!must_set_aside_) stale_saves_ = save_spool::path_in(earlier, job.checkpoint);
  } catch (const input_error& unread) {
    throw input_error(text(unread.what(), "; remove it, or give --checkpoint another name"));
  }
}

void supervisor::set_earlier_aside() {
  std::string aside = job_.checkpoint + ".old";
  for (int number = 2; fs::exists(aside); ++number) aside = text(job_.checkpoint, ".old", number);
  fs::rename(detail::resolved(job_.checkpoint), aside);
  bar_.clear();
  report_(text("note: ", job_.checkpoint, " was of an unfinished run, and is now ", aside));
}

void supervisor::watch(solve_options& options, std::function<void(checkpoint&)> add,
                       std::function<void()> tick) {
  options.on_warning = [this](const std::string& warning) {
    bar_.clear();
    report_("warning: " + warning);
  };
  options.on_progress = [this, tick = std::move(tick)](const progress& now) {
    bar_.show(now);
    if (tick) tick();
    return !is_signalled();
  };
  began_ = std::chrono::steady_clock::now();
  if (job_.checkpoint.empty()) return;
  options.on_checkpoint = [this, add = std::move(add)](checkpoint& made) {
    detail::share_entries(stored_, "", made);
    add(made);
    if (std::exchange(must_set_aside_, false)) set_earlier_aside();
    write_checkpoint(job_.checkpoint, made);
    std::error_code ignored;
    fs::remove(std::exchange(stale_saves_, {}), ignored);
  };
}

std::string supervisor::stop_clock() {
  bar_.clear();
  if (const int any = std::ranges::max(job_.ranks().from_each(caught.load()))) caught = any;
  return duration_text(
      std::chrono::duration<double>(std::chrono::steady_clock::now() - began_).count());
}

bool supervisor::is_signalled() { return caught != 0; }

void supervisor::interrupt(const std::string& where, const std::string& left) const {
  throw interruption(
      caught, text("interrupted ", where,
                   !job_.checkpoint.empty() ? "; go on with: rhodes resume " + job_.checkpoint
                   : left.empty()           ? ""
                                            : "; the rows so far are in " + left));
}

}  // namespace rhodes::cli
