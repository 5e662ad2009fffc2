#include <rhodes/io/archives/cell_format.hpp>

#include <rhodes/core/errors.hpp>
#include <rhodes/io/input/fields.hpp>

#include <array>
#include <chrono>
#include <cmath>
#include <cstdio>

namespace rhodes::detail {
namespace {

constexpr long long milliseconds_per_day = 86'400'000;
constexpr double days_to_year_10000 = 2'958'466;

std::string time_text(long long milliseconds) {
  std::array<char, 96> spelled{};
  const long long seconds = milliseconds / 1000;
  std::snprintf(spelled.data(), spelled.size(), "%02lld:%02lld:%02lld.%03lld", seconds / 3600,
                seconds / 60 % 60, seconds % 60, milliseconds % 1000);
  const std::string whole = spelled.data();
  return whole.ends_with(".000") ? whole.substr(0, whole.size() - 4) : whole;
}

std::string date_text(long long serial, bool counts_from_1904) {
  using namespace std::chrono;
  // Excel counts a 29 February 1900, which is day 60.
  const sys_days origin = counts_from_1904            ? 1904y / 1 / 1
                          : serial > 0 && serial < 60 ? 1899y / 12 / 31
                                                      : 1899y / 12 / 30;
  const year_month_day date{origin + days(serial)};
  std::array<char, 32> spelled{};
  std::snprintf(spelled.data(), spelled.size(), "%04d-%02u-%02u", static_cast<int>(date.year()),
                static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()));
  return spelled.data();
}

}  // namespace

cell_format::cell_format(std::string_view code) {
  // Only what is outside quotes, brackets and escapes has a meaning; but [h] counts hours past 24.
  std::string bare;
  bool is_duration = false;
  const std::string lower = lower_case(code);
  for (std::size_t at = 0; at < lower.size() && lower[at] != ';'; ++at) {
    const char c = lower[at];
    if (c == '"' || c == '[') {
      const std::size_t end = std::min(lower.find(c == '[' ? ']' : '"', at + 1), lower.size());
      is_duration |= c == '[' && end > at + 1 && lower.find_first_not_of("hms", at + 1) == end;
      at = end;
    } else if (c == '\\' || c == '_' || c == '*') {
      ++at;
    } else {
      bare += c;
    }
  }
  const auto has = [&bare](const char* letters) {
    return bare.find_first_of(letters) != std::string::npos;
  };
  if (is_duration)
    meaning_ = meaning::duration;
  else if (has("dy") || (has("m") && !has("hs")))
    meaning_ = meaning::date;
  else if (has("hs"))
    meaning_ = meaning::time;
  else if (bare.find_first_not_of('0') == std::string::npos)
    digits_ = bare.size();
}

// ECMA-376, part 1, 18.8.30. Those from 27 on are for East Asian and Thai dates.
cell_format cell_format::built_in(unsigned id) {
  const auto within = [id](unsigned first, unsigned last) { return id >= first && id <= last; };
  if (id == 46) return cell_format("[h]");
  if (within(18, 21) || within(32, 33) || within(45, 47)) return cell_format("h");
  if (within(14, 22) || within(27, 36) || within(50, 58) || within(71, 81)) return cell_format("d");
  return {};
}

std::string cell_format::spell(const std::string& stored, bool counts_from_1904) const {
  if (meaning_ == meaning::number) {
    const bool is_code =
        stored.size() < digits_ && stored.find_first_not_of("0123456789") == std::string::npos;
    return is_code ? std::string(digits_ - stored.size(), '0') + stored : stored;
  }
  const double days = parse_number(stored).value_or(NAN);
  if (!(std::abs(days) < days_to_year_10000)) return "#VALUE!";
  const long long milliseconds = std::llround(days * milliseconds_per_day);
  if (meaning_ == meaning::duration || (meaning_ == meaning::time && std::abs(days) < 1))
    return text(milliseconds < 0 ? "-" : "", time_text(std::abs(milliseconds)));
  const long long serial =
      milliseconds / milliseconds_per_day - (milliseconds % milliseconds_per_day < 0 ? 1 : 0);
  const long long rest = milliseconds - serial * milliseconds_per_day;
  return date_text(serial, counts_from_1904) + (rest == 0 ? "" : text("T", time_text(rest)));
}

}  // namespace rhodes::detail
