#include <rhodes/io/tables/dates.hpp>

#include <rhodes/core/errors.hpp>
#include <rhodes/io/input/fields.hpp>

#include <algorithm>
#include <chrono>
#include <cmath>

namespace rhodes::detail {
namespace {

constexpr double seconds_in_day = 86400;
constexpr std::string_view decimal_digits = "0123456789";
constexpr std::string_view small_letters = "abcdefghijklmnopqrstuvwxyz";

// NaN if there is no such day.
double years_at(int y, int m, int d, double seconds) {
  using namespace std::chrono;
  if (m > 12 || d > 31) return NAN;
  const year_month_day date{year(y), month(m), day(d)};
  if (!date.ok()) return NAN;
  const duration<double, years::period> since =
      sys_days(date) - sys_days(year(2000) / 1 / 1) + duration<double>(seconds);
  return 2000 + since.count();
}

// From 1; 0 unless `word` is three or more of a name's first letters.
int place_among(std::string_view word, std::initializer_list<std::string_view> names) {
  const auto* found = std::ranges::find_if(
      names, [word](std::string_view name) { return word.size() > 2 && name.starts_with(word); });
  return found == names.end() ? 0 : static_cast<int>(found - names.begin()) + 1;
}

int month_named(std::string_view word) {
  return place_among(word, {"january", "february", "march", "april", "may", "june", "july",
                            "august", "september", "october", "november", "december"});
}

bool is_weekday(std::string_view word) {
  return place_among(word, {"monday", "tuesday", "wednesday", "thursday", "friday", "saturday",
                            "sunday"}) > 0;
}

int value_of(std::string_view digits) { return static_cast<int>(parse_whole(digits).value_or(0)); }

class date_parser {
 public:
  /// `lower` is in lower case.
  explicit date_parser(std::string_view lower) : rest_(lower) {}

  std::optional<date_readings> parse() {
    if (!take_day()) return {};
    const std::optional<double> seconds = take_time();
    if (!seconds || !rest_.empty()) return {};
    const date_readings found = month_ > 0 ? with_named_month(*seconds) : in_figures(*seconds);
    if (std::isnan(found[0]) && std::isnan(found[1])) return {};
    return found;
  }

 private:
  std::string_view take(std::string_view among) {
    const std::string_view taken = rest_.substr(0, rest_.find_first_not_of(among));
    rest_.remove_prefix(taken.size());
    return taken;
  }

  bool take_word(std::string_view word) {
    if (!rest_.starts_with(word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }

  [[nodiscard]] std::size_t parts() const { return figures_.size() + (month_ > 0 ? 1 : 0); }

  // A month, a weekday at the start, or the end of an ordinal.
  bool accepts(std::string_view word) {
    if (month_ > 0 || month_named(word) == 0)
      return parts() == 0 ? is_weekday(word) : is_one_of(word, {"st", "nd", "rd", "th"});
    month_ = month_named(word);
    return true;
  }

  bool take_day() {
    while (!rest_.empty() && parts() < 3) {
      if (const std::string_view word = take(small_letters); !word.empty()) {
        if (!accepts(word)) return false;
      } else if (const std::string_view digits = take(decimal_digits); !digits.empty()) {
        if (digits.size() == 3 || digits.size() > 4) return false;
        figures_.push_back(digits);
      } else if (const std::string_view marks = take(" -/.,"); !marks.empty()) {
        marks_ += trim(marks).empty() ? " " : trim(marks);
      } else {
        return false;
      }
    }
    return parts() > 1;
  }

  // Seconds from midnight in UTC.
  std::optional<double> take_time() {
    if (rest_.empty()) return 0;
    if (take("t ,").empty()) return {};
    const std::string_view hours = take(decimal_digits);
    if (hours.empty() || hours.size() > 2 || !take_word(":")) return {};
    const std::string_view minutes = take(decimal_digits);
    const std::optional<double> seconds = take_word(":") ? parse_number(take("0123456789.")) : 0;
    int hour = value_of(hours);
    if (minutes.size() != 2 || value_of(minutes) > 59 || hour > 24 || !seconds || *seconds >= 61)
      return {};
    take(" ");
    if (const bool is_late = take_word("pm"); is_late || take_word("am"))
      hour = hour % 12 + (is_late ? 12 : 0);
    take(" ");
    if (!take_word("z") && !take_word("utc")) take_word("gmt");
    return 3600.0 * hour + 60.0 * value_of(minutes) + *seconds - take_zone();
  }

  // Such as +01, +0100 or -03:30, in seconds.
  double take_zone() {
    const bool is_behind = take_word("-");
    if (!is_behind && !take_word("+")) return 0;
    std::string digits(take("0123456789:"));
    std::erase(digits, ':');
    if (digits.size() % 2 != 0) digits.insert(0, 1, '0');
    digits.resize(4, '0');
    return (is_behind ? -60.0 : 60.0) *
           (60.0 * value_of(digits.substr(0, 2)) + value_of(digits.substr(2)));
  }

  [[nodiscard]] date_readings with_named_month(double seconds) const {
    const bool is_year_first = figures_.front().size() == 4;
    const std::string_view year = is_year_first ? figures_.front() : figures_.back();
    const std::string_view day = is_year_first ? figures_.back() : figures_.front();
    const double found =
        year.size() != 4
            ? NAN
            : years_at(value_of(year), month_, figures_.size() == 1 ? 1 : value_of(day), seconds);
    return {found, found};
  }

  [[nodiscard]] date_readings in_figures(double seconds) const {
    const int first = value_of(figures_[0]);
    const int second = value_of(figures_[1]);
    const int third = figures_.size() == 3 ? value_of(figures_[2]) : 1;
    const bool is_month = figures_.size() == 2;
    if (!(is_month ? is_one_of(marks_, {"-", "/"}) : is_one_of(marks_, {"--", "//", ".."})))
      return {NAN, NAN};
    double found = NAN;
    if (figures_[0].size() == 4) {
      if (!is_month || figures_[1].size() == 2) found = years_at(first, second, third, seconds);
    } else if (figures_.back().size() != 4) {
      found = NAN;
    } else if (is_month) {
      if (figures_[0].size() == 2) found = years_at(second, first, 1, seconds);
    } else if (marks_ == "..") {
      found = years_at(third, second, first, seconds);
    } else {
      return {years_at(third, second, first, seconds), years_at(third, first, second, seconds)};
    }
    return {found, found};
  }

  std::string_view rest_;
  std::vector<std::string_view> figures_;
  std::string marks_;  ///< Those between the figures.
  int month_ = 0;      ///< If it is named.
};

// YYYYMMDD, with or without hhmm or hhmmss; or YYYYMM, if `may_lack_day`. Else NaN.
double packed_years(double number, bool may_lack_day) {
  if (number != std::trunc(number) || number < 1e5 || number >= 1e14) return NAN;
  std::string digits = std::to_string(static_cast<index_t>(number));
  if (digits.size() == 6 && may_lack_day) digits += "01";
  if (digits.size() != 8 && digits.size() != 12 && digits.size() != 14) return NAN;
  digits.resize(14, '0');
  const auto part = [&](std::size_t at) { return value_of(digits.substr(at, 2)); };
  if (part(0) < 16 || part(0) > 21 || part(8) > 24 || part(10) > 59 || part(12) > 60) return NAN;
  return years_at(100 * part(0) + part(2), part(4), part(6),
                  3600.0 * part(8) + 60.0 * part(10) + part(12));
}

bool is_digits(std::string_view word) {
  return std::ranges::all_of(word, [](char c) { return c >= '0' && c <= '9'; });
}

// MM.YYYY, MMYYYY, DDMMYYYY or MMDDYYYY. All but the second may have lost a leading zero.
std::optional<date_readings> with_year_last(std::string_view spelled) {
  if (spelled.size() < 6 || spelled.size() > 8) return {};
  std::string_view lead = spelled.substr(0, spelled.size() - 4);
  const std::string_view last = spelled.substr(lead.size());
  if (last < "1600" || last > "2199" || !is_digits(last)) return {};
  if (lead.size() < 4 && lead.ends_with('.')) lead.remove_suffix(1);
  if (!is_digits(lead)) return {};
  const int second = value_of(lead) % 100;
  const int first = lead.size() > 2 ? value_of(lead) / 100 : 1;
  const double day_first = years_at(value_of(last), second, first, 0);
  const double month_first =
      lead.size() > 2 ? years_at(value_of(last), first, second, 0) : day_first;
  if (std::isnan(day_first) && std::isnan(month_first)) return {};
  return date_readings{day_first, month_first};
}

// Such as 2020.03, or 2020.1 for October.
bool may_be_year_and_month(std::string_view spelled) {
  if (spelled.size() < 6 || spelled.size() > 7 || spelled[4] != '.') return false;
  return spelled.substr(5) >= "01" && spelled.substr(5) <= "12" && spelled.substr(5) != "0";
}

// 0 for a unit of no fixed length.
double seconds_in(std::string_view unit) {
  if (unit.size() > 2 && unit.ends_with('s')) unit.remove_suffix(1);
  if (unit == "week") return 7 * seconds_in_day;
  if (is_one_of(unit, {"day", "d"})) return seconds_in_day;
  if (is_one_of(unit, {"hour", "hr", "h"})) return 3600;
  if (is_one_of(unit, {"minute", "min"})) return 60;
  if (is_one_of(unit, {"second", "sec", "s"})) return 1;
  if (is_one_of(unit, {"millisecond", "msec", "ms"})) return 1e-3;
  if (is_one_of(unit, {"microsecond", "us"})) return 1e-6;
  return is_one_of(unit, {"nanosecond", "ns"}) ? 1e-9 : 0;
}

// Of a model's calendar, whose years are all alike; else 0.
double days_in_year_of(std::string_view calendar) {
  if (is_one_of(calendar, {"noleap", "365_day"})) return 365;
  if (is_one_of(calendar, {"all_leap", "366_day"})) return 366;
  return calendar == "360_day" ? 360 : 0;
}

bool has_nan(const std::vector<double>& values) {
  return std::ranges::any_of(values, [](double x) { return std::isnan(x); });
}

}  // namespace

std::optional<date_readings> parse_date(std::string_view field) {
  if (field.size() < 7 || field.size() > 48 || parse_number(field)) return {};
  const std::string lower = lower_case(field);
  return date_parser(lower).parse();
}

bool times_to_years(std::vector<double>& times, std::string_view units, std::string_view calendar) {
  constexpr std::string_view since = " since ";
  const std::string lower = lower_case(trim(units));
  const std::size_t at = lower.find(since);
  if (at == std::string::npos) return false;
  std::string origin(trim(std::string_view(lower).substr(at + since.size())));
  if (origin.find_first_of(decimal_digits) != 0 || origin.find('-') > 4) return false;
  origin.insert(0, 4 - origin.find('-'), '0');
  if (origin.ends_with(" 0:0:0")) origin.resize(origin.rfind(' '));
  const double start = parse_date(origin).value_or(date_readings{NAN, NAN})[0];
  const double days = seconds_in(trim(std::string_view(lower).substr(0, at))) / seconds_in_day;
  const std::string kind = lower_case(calendar);
  const double model_year = days_in_year_of(kind);
  const bool is_mixed = is_one_of(kind, {"", "standard", "gregorian"});
  require(!std::isnan(start) && days > 0 &&
              (is_mixed || model_year > 0 || kind == "proleptic_gregorian"),
          "times in ", in_quotes(units), kind.empty() ? "" : " of the calendar " + in_quotes(kind),
          " cannot be read as dates: give --dates numbers (`dates` in C++)");
  constexpr double days_in_year = 365.2425;
  const int year = value_of(origin.substr(0, 4));
  // The standard calendar is the Julian one until October 1582.
  const int julian_year = start < years_at(year, 3, 1, 0) ? year - 1 : year;
  const int lag =
      is_mixed && start < years_at(1582, 10, 15, 0) ? julian_year / 100 - julian_year / 400 - 2 : 0;
  for (double& time : times) {
    time = model_year > 0 ? start + time * days / model_year
                          : start + (time * days + lag) / days_in_year;
  }
  return true;
}

dated_column::dated_column(std::string_view name, date_form form)
    : name_(simplified(name)),
      says_date_(name_.starts_with("date") || name_.ends_with("date") || name_ == "datum"),
      is_monthly_(says_date_ || name_.ends_with("month") || name_ == "yyyymm"),
      may_be_date_(is_monthly_ || form == date_form::packed ||
                   is_one_of(name_, {"day", "week", "time", "timestamp", "yyyymmdd"})),
      form_(form) {}

void dated_column::add_number(double number, std::string_view spelled) {
  readings_[0].push_back(number);
  if (const auto date = with_year_last(spelled)) {
    figures_.push_back(*date);
    if (doubtful_.empty() && (*date)[0] != (*date)[1]) doubtful_ = spelled;
  } else if (misfit_.empty()) {
    misfit_ = spelled;
  }
  if (padded_.empty() && spelled.size() > 5 && spelled[0] == '0' && is_digits(spelled.substr(0, 2)))
    padded_ = spelled;
  if (is_monthly_ && may_be_year_and_month(spelled)) ++year_months_;
}

bool dated_column::is_dotted_month(std::string_view spelled) const {
  return is_monthly_ && form_ != date_form::numbers &&
         spelled.find('.') != std::string_view::npos && with_year_last(spelled);
}

void dated_column::add_date(const date_readings& date, std::string_view spelled) {
  readings_[0].push_back(date[0]);
  readings_[1].push_back(date[1]);
  if (doubtful_.empty() && date[0] != date[1]) doubtful_ = spelled;
}

std::optional<date_form> dated_column::finish() {
  if (readings_[0].empty()) return {};
  return readings_[1].empty() ? settle_numbers() : settle_order();
}

date_form dated_column::settle_order() {
  if (doubtful_.empty()) return form_;
  const bool day_first = form_ != date_form::month_first && !has_nan(readings_[0]);
  const bool month_first = form_ != date_form::day_first && !has_nan(readings_[1]);
  require(day_first || month_first, "its dates, such as ", in_quotes(doubtful_),
          ", do not all have the ", form_ == date_form::month_first ? "month" : "day",
          " first: write them as YYYY-MM-DD");
  require(day_first != month_first, in_quotes(doubtful_),
          " may have the day or the month first: give --dates day-first or --dates month-first "
          "(`dates` in C++), or write YYYY-MM-DD");
  if (month_first) readings_[0] = std::move(readings_[1]);
  return month_first ? date_form::month_first : date_form::day_first;
}

std::optional<date_form> dated_column::settle_figures() {
  constexpr const char* as_numbers = "--dates numbers (`dates` in C++)";
  const std::size_t count = readings_[0].size();
  require(year_months_ < count || count < 3, readings_[0][0],
          " may be a year and a month: write YYYY-MM, or for years give ", as_numbers);
  if (figures_.size() < count) {
    require(!is_monthly_ || (2 * figures_.size() <= count && padded_.empty()), in_quotes(misfit_),
            " is no date with a year of four digits: write YYYY-MM-DD, or give ", as_numbers);
    return {};
  }
  // Where the name does not say so, only a leading zero or a full date hints at dates.
  const bool is_full = std::ranges::min(readings_[0]) > 1e6;
  if (!is_monthly_ && padded_.empty() && !(may_be_date_ && is_full)) return {};
  require(may_be_date_ || form_ == date_form::day_first || form_ == date_form::month_first,
          in_quotes(padded_),
          " may be a date or a number: give --dates day-first, --dates month-first or ",
          as_numbers);
  readings_ = {};
  for (const date_readings& date : figures_) {
    readings_[0].push_back(date[0]);
    readings_[1].push_back(date[1]);
  }
  return settle_order();
}

std::optional<date_form> dated_column::settle_numbers() {
  if (form_ == date_form::numbers) return {};
  std::vector<double>& numbers = readings_[0];
  std::vector<double> years(numbers.size());
  std::ranges::transform(numbers, years.begin(),
                         [&](double number) { return packed_years(number, is_monthly_); });
  if (!has_nan(years)) {
    require(may_be_date_, static_cast<index_t>(numbers[0]),
            " may be a date or a number: give --dates packed or --dates numbers (`dates` in C++)");
    numbers = std::move(years);
    return date_form::packed;
  }
  if (const auto form = settle_figures()) return form;
  if (!says_date_) return {};
  const auto is_nan = [](double x) { return std::isnan(x); };
  require(2 * std::ranges::count_if(years, is_nan) > std::ssize(years),
          numbers[std::ranges::find_if(years, is_nan) - years.begin()],
          " is no date, as the others are; --dates numbers takes them all as numbers");
  // From 1927 to 2118.
  const auto [least, most] = std::ranges::minmax(numbers);
  if (form_ != date_form::serial && (least < 1e4 || most > 8e4)) return {};
  require(form_ == date_form::serial, numbers[0],
          " may be a spreadsheet's count of days: give --dates serial or --dates numbers (`dates` "
          "in C++)");
  for (double& each : numbers) each = years_at(1899, 12, 30, each * seconds_in_day);
  return form_;
}

}  // namespace rhodes::detail
