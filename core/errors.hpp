#pragma once

#include <rhodes/core/ending.hpp>

#include <initializer_list>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <variant>

namespace rhodes {

/// The base of everything that Rhodes throws.
class error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A bad argument, option or file. Nothing has been changed.
class input_error : public error {
 public:
  using error::error;
};

/// The problem is sound, but cannot be split across ranks. One process can solve it.
class split_error : public input_error {
 public:
  using input_error::input_error;
};

/// The GPU is absent, cannot run this code, or reported a fault.
class device_error : public error {
 public:
  using error::error;
};

/// An allocation did not fit.
class memory_error : public error {
 public:
  using error::error;
};

/// A solve stopped early. The caller's state holds the last good values, which belong to `time()`.
/// After `unstable` they are bounded, but may already carry the growing error. The low-storage
/// method keeps none, and says so.
class solve_error : public error {
 public:
  solve_error(ending cause, double time, const std::string& message)
      : error(message), cause_(cause), time_(time) {}

  /// One for which `is_failure` holds.
  [[nodiscard]] ending cause() const { return cause_; }
  [[nodiscard]] double time() const { return time_; }

 private:
  ending cause_;
  double time_;
};

namespace detail {

/// The shortest text that reads back as `value`.
std::string number_text(double value);
/// A byte count in the unit that suits it, such as "1.5 GiB".
std::string bytes_text(double bytes);
/// A user's text in quotes, cut short and with control characters replaced.
std::string in_quotes(std::string_view text);

/// A string or a number. Messages are put together out of line, which keeps builds short.
using text_part = std::variant<std::string_view, double, long long, unsigned long long>;

template <class Part>
text_part as_text_part(const Part& part) {
  if constexpr (std::is_floating_point_v<Part>)
    return static_cast<double>(part);
  else if constexpr (std::is_unsigned_v<Part>)
    return static_cast<unsigned long long>(part);
  else if constexpr (std::is_integral_v<Part>)
    return static_cast<long long>(part);
  else
    return std::string_view(part);
}

std::string join_parts(std::initializer_list<text_part> parts);
[[noreturn]] void refuse_with(std::initializer_list<text_part> parts);

/// Joins strings and numbers into a message.
template <class... Parts>
std::string text(const Parts&... parts) {
  return join_parts({as_text_part(parts)...});
}

/// Throws an `input_error` made of `parts` unless `holds`.
template <class... Parts>
void require(bool holds, const Parts&... parts) {
  if (!holds) refuse_with({as_text_part(parts)...});
}

/// Throws a `split_error` that says so of `what`, unless `holds`.
inline void require_to_split(bool holds, std::string_view what) {
  if (!holds) throw split_error(text(what, " cannot be split across ranks"));
}

}  // namespace detail
}  // namespace rhodes
