#include "progress_bar.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <utility>

namespace rhodes::cli {
namespace {

using detail::text;

std::string rounded(double value, int digits) {
  std::array<char, 32> shown{};
  std::snprintf(shown.data(), shown.size(), "%.*g", digits, value);
  return shown.data();
}

std::string count_text(double count) {
  if (count < 999.5) return rounded(count, 3);
  return count < 999'500 ? rounded(count / 1e3, 3) + "k" : rounded(count / 1e6, 3) + "M";
}

std::size_t terminal_width() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

std::string duration_text(double seconds) {
  if (seconds < 0.9995) return rounded(seconds * 1e3, 3) + " ms";
  if (seconds < 60) return rounded(seconds, 3) + " s";
  if (seconds > 2 * 86'400) return rounded(seconds / 86'400, 3) + " days";
  const auto whole = std::lround(seconds);
  return whole < 3600 ? text(whole / 60, " min ", whole % 60, " s")
                      : text(whole / 3600, " h ", whole / 60 % 60, " min");
}

progress_bar::progress_bar(bool is_wanted, index_t members)
    : is_on_(is_wanted && isatty(STDERR_FILENO) != 0), members_(members) {}

void progress_bar::show(const progress& now) {
  if (!is_on_) return;
  if (!first_) {
    first_ = now;
    began_ = drawn_at_ = clock::now();
  }
  if (clock::now() - drawn_at_ < std::chrono::milliseconds(200)) return;
  drawn_at_ = clock::now();
  const double seconds = std::chrono::duration<double>(drawn_at_ - began_).count();
  const double pace = (now.fraction - first_->fraction) / seconds;
  constexpr int length = 20;
  const double share = std::clamp(now.fraction, 0.0, 1.0);
  const auto filled = static_cast<int>(share * length);
  std::string line = text(
      "[", std::string(filled, '#'), std::string(length - filled, '-'), "] ",
      static_cast<int>(100 * share), "%, ",
      members_ > 0
          ? count_text(std::max(pace, 0.0) * static_cast<double>(members_)) + " members/s"
          : text("t = ", rounded(now.time, 4), ", ",
                 count_text(static_cast<double>(now.steps - first_->steps) / seconds), " steps/s"),
      pace > 0 ? ", " + duration_text(std::ceil((1 - share) / pace)) + " left" : "");
  line.resize(std::min(line.size(), terminal_width() - 1));
  std::fprintf(stderr, "\r%s\x1b[K", line.c_str());
  is_drawn_ = true;
}

void progress_bar::clear() {
  if (std::exchange(is_drawn_, false)) std::fputs("\r\x1b[K", stderr);
}

}  // namespace rhodes::cli
