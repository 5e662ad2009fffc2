#include "terminal.hpp"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <ctime>

namespace rhodes::cli {
namespace {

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

void terminal::catch_signals() {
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

terminal::terminal(const description& job) : job_(job) {
  catch_signals();
  // Ctrl-C ends the reader of a pipe too, and the checkpoint must still be written.
  if (!job.checkpoint.empty() && job.writes()) std::signal(SIGPIPE, SIG_IGN);
}

void terminal::begin(index_t members) {
  // Rows on the same terminal would run into the bar.
  const bool shows_rows = members == 0 && job_.out == "-" && isatty(STDOUT_FILENO) != 0 &&
                          (job_.solving.save_every || !job_.solving.save_at.empty());
  bar_ = std::make_unique<progress_bar>(job_.writes() && !shows_rows, members);
  began_ = std::chrono::steady_clock::now();
}

bool terminal::goes_on(const progress& now) {
  bar_->show(now);
  return !is_interrupted();
}

void terminal::end() {
  bar_.reset();
  if (const int any = std::ranges::max(job_.ranks().from_each(caught.load()))) caught = any;
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - began_;
  elapsed_ = duration_text(taken.count()) + (job_.solving.resume ? " since the checkpoint" : "");
}

bool terminal::is_interrupted() const { return caught != 0; }

void terminal::report(const char* label, const std::string& message) {
  if (bar_) bar_->clear();
  cli::report(message, label);
}

void terminal::throw_if_interrupted(const run::file_outcome& files) const {
  if (files.interrupted.empty()) return;
  const std::string left = !job_.checkpoint.empty()
                               ? "; go on with: rhodes resume " + job_.checkpoint
                           : files.draft.empty() ? ""
                                                 : "; the rows so far are in " + files.draft;
  throw interruption(caught, "interrupted " + files.interrupted + left);
}

}  // namespace rhodes::cli
