#include <rhodes/io/text_file.hpp>

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <system_error>

namespace rhodes::detail {
namespace {

constexpr std::string_view blanks = " \t";

bool is_blank(char c) { return c == ' ' || c == '\t'; }

void append_utf8(std::string& out, unsigned point) {
  const int following = point < 0x80 ? 0 : point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
  constexpr std::array<unsigned, 4> leads{0, 0xc0, 0xe0, 0xf0};
  out += static_cast<char>(leads.at(following) | point >> 6 * following);
  for (int k = following - 1; k >= 0; --k) out += static_cast<char>(0x80 | (point >> 6 * k & 0x3f));
}

std::string from_utf16(std::string_view bytes, bool big_endian) {
  const auto unit = [&](std::size_t at) {
    const unsigned a = static_cast<unsigned char>(bytes[at]);
    const unsigned b = static_cast<unsigned char>(bytes[at + 1]);
    return big_endian ? a << 8 | b : b << 8 | a;
  };
  std::string out;
  for (std::size_t at = 0; at + 1 < bytes.size(); at += 2) {
    unsigned point = unit(at);
    if (point >= 0xd800 && point < 0xdc00 && at + 3 < bytes.size()) {
      at += 2;
      point = 0x10000 + ((point - 0xd800) << 10) + (unit(at) & 0x3ff);
    }
    append_utf8(out, point);
  }
  return out;
}

}  // namespace

text_file::text_file(const std::filesystem::path& path) : name_(path.string()) {
  std::error_code ignored;
  require(!std::filesystem::is_directory(path, ignored), name_, " is a folder, not a file");
  std::ifstream in(path, std::ios::binary);
  if (!in)
    throw input_error(text("cannot open ", name_, ": ", std::generic_category().message(errno)));
  std::vector<char> block(std::size_t{1} << 16);
  bool wide = false;
  while (in.read(block.data(), std::ssize(block)) || in.gcount() > 0) {
    const std::string_view added(block.data(), in.gcount());
    content_ += added;
    wide = content_.starts_with("\xff\xfe") || content_.starts_with("\xfe\xff");
    require(!content_.starts_with("\x1f\x8b"), name_, " is compressed: unpack it with gunzip");
    require(wide || added.find('\0') == std::string_view::npos, name_,
            " is not a text file: save it as CSV or Matrix Market");
  }
  require(!in.bad(), "cannot read ", name_);
  if (wide) content_ = from_utf16(content_, content_[0] == '\xfe');
  if (content_.starts_with("\xef\xbb\xbf")) content_.erase(0, 3);
  if (content_.ends_with('\x1a')) content_.pop_back();
}

std::optional<std::string_view> text_file::line_from(std::size_t& position, index_t& number) const {
  const std::string_view all = content_;
  while (position < all.size()) {
    std::size_t end = position;
    while (end < all.size() && all[end] != '\n' && all[end] != '\r') ++end;
    const std::string_view line = all.substr(position, end - position);
    position = end + (all.substr(end, 2) == "\r\n" ? 2 : 1);
    ++number;
    // A row of empty cells is blank, but a lone "" is how a missing value is written.
    const char* filler = line.find_first_of(",;") == std::string_view::npos ? " \t" : " \t,;\"";
    if (line.find_first_not_of(filler) != std::string_view::npos) return line;
  }
  return {};
}

std::optional<std::string_view> text_file::next_whole_line() {
  return line_from(position_, line_number_);
}

std::optional<std::string_view> text_file::next_line() {
  const auto line = next_whole_line();
  return line ? trim(*line) : line;
}

std::optional<std::string_view> text_file::peek_line() const {
  std::size_t position = position_;
  index_t number = 0;
  const auto line = line_from(position, number);
  return line ? trim(*line) : line;
}

void text_file::rewind() {
  position_ = 0;
  line_number_ = 0;
}

double text_file::number(std::string_view field, const char* what, char separator) {
  std::optional<double> value = parse_number(field);
  const std::size_t mark = field.find_first_of(".,");
  if (separator == ';' && mark != std::string_view::npos) {
    if (decimal_mark_ != 0 && decimal_mark_ != field[mark]) {
      refuse(what, " ", in_quotes(field), " has another decimal mark than the numbers before it");
    }
    decimal_mark_ = field[mark];
    std::string pointed(field);
    pointed[mark] = '.';
    value = parse_number(pointed);
  }
  if (!value) {
    const bool comma = field.find(',') != std::string_view::npos;
    refuse(what, " ", in_quotes(field), " is not a number",
           comma ? "; write decimals with a point, and no thousands separator" : "");
  }
  if (!std::isfinite(*value)) refuse(what, " ", in_quotes(field), " is not finite");
  return *value;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view no_break_space = "\xc2\xa0";
  while (!text.empty() && (is_blank(text.front()) || text.starts_with(no_break_space))) {
    text.remove_prefix(is_blank(text.front()) ? 1 : 2);
  }
  while (!text.empty() && (is_blank(text.back()) || text.ends_with(no_break_space))) {
    text.remove_suffix(is_blank(text.back()) ? 1 : 2);
  }
  return text;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lower;
}

bool is_comment(std::string_view line) { return line.starts_with('#') || line.starts_with('%'); }

bool is_spreadsheet_error(std::string_view field) {
  return field.starts_with('#') && field.find(' ') == std::string_view::npos &&
         (field.ends_with('!') || field == "#N/A" || field == "#NAME?");
}

bool is_missing(std::string_view field) {
  constexpr std::array words{"", "na", "n/a", "#n/a", "nan", "null", "none", "missing"};
  return field.size() < 8 &&
         std::find(words.begin(), words.end(), lower_case(field)) != words.end();
}

std::optional<double> parse_number(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  double value = 0;
  const auto [end, status] = std::from_chars(text.begin(), text.end(), value);
  if (end != text.end() || status == std::errc::invalid_argument) return {};
  // Out of range: strtod tells an overflow from an underflow.
  return status == std::errc() ? value : std::strtod(std::string(text).c_str(), nullptr);
}

std::optional<index_t> parse_whole(std::string_view text) {
  index_t whole = 0;
  const auto [end, status] = std::from_chars(text.begin(), text.end(), whole);
  if (status == std::errc() && end == text.end()) return whole;
  const std::optional<double> value = parse_number(text);
  if (!value || *value != std::trunc(*value) || std::abs(*value) >= 0x1p53) return {};
  return static_cast<index_t>(*value);
}

char separator_of(std::string_view line) {
  std::string outside;
  bool quoting = false;
  for (const char c : line) {
    quoting = quoting != (c == '"');
    if (!quoting) outside += c;
  }
  for (const char c : {'\t', ';', ','}) {
    if (outside.find(c) != std::string::npos) return c;
  }
  return ' ';
}

bool split_fields(std::string_view line, char separator, std::vector<std::string>& fields) {
  fields.clear();
  const std::string_view stops = separator == ' ' ? blanks : std::string_view(&separator, 1);
  for (std::size_t at = 0; at < line.size(); ++at) {
    while (at < line.size() && is_blank(line[at]) && (line[at] != '\t' || separator != '\t')) ++at;
    std::string& field = fields.emplace_back();
    // Two quotes in a row close and reopen the field, and stand for one.
    for (bool reopened = false; at < line.size() && line[at] == '"'; reopened = true) {
      const std::size_t close = line.find('"', at + 1);
      if (close == std::string_view::npos) return false;
      field += line.substr(reopened ? at : at + 1, close - at - (reopened ? 0 : 1));
      at = close + 1;
    }
    const std::size_t end = std::min(line.find_first_of(stops, at), line.size());
    field += line.substr(at, end - at);
    if (trim(field).size() != field.size()) field = std::string(trim(field));
    at = end;
  }
  while (!fields.empty() && fields.back().empty()) fields.pop_back();
  return true;
}

}  // namespace rhodes::detail
