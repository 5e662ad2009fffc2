#include <rhodes/core/strings.hpp>

#include <iconv.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstdlib>

namespace rhodes::detail {
namespace {

bool is_blank(char c) { return c == ' ' || c == '\t'; }

std::size_t end_of_field(std::string_view line, std::size_t at, char separator) {
  const char other = separator == ' ' ? '\t' : separator;
  while (at < line.size() && line[at] != separator && line[at] != other) ++at;
  return at;
}

}  // namespace

std::string_view trim(std::string_view text) {
  const auto is_visible = [](char c) { return c > ' ' && c <= '~'; };
  if (!text.empty() && is_visible(text.front()) && is_visible(text.back())) return text;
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

void append_utf8(std::string& out, unsigned point) {
  if (point > 0x10ffff || (point >= 0xd800 && point < 0xe000)) point = 0xfffd;
  const int following = point < 0x80 ? 0 : point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
  constexpr std::array<unsigned, 4> leads{0, 0xc0, 0xe0, 0xf0};
  out += static_cast<char>(leads.at(following) | point >> 6 * following);
  for (int k = following - 1; k >= 0; --k) out += static_cast<char>(0x80 | (point >> 6 * k & 0x3f));
}

std::size_t character_length(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return 1;
  const auto length = static_cast<std::size_t>(std::countl_one(lead));
  if (length < 2 || length > 4 || length > text.size()) return 0;
  unsigned point = lead & 0x7fU >> length;
  for (std::size_t k = 1; k < length; ++k) point = point << 6 | (text[k] & 0x3f);
  std::string again;
  append_utf8(again, point);
  return text.starts_with(again) && point != 0xfffe && point != 0xffff ? length : 0;
}

bool convert_to_utf8(std::string& bytes, const std::string& encoding) {
  iconv_t converter = iconv_open("UTF-8", encoding.c_str());
  std::size_t unread = bytes.size();
  std::string out;
  if (reinterpret_cast<std::intptr_t>(converter) != -1) {
    out.resize(3 * bytes.size());
    char* from = bytes.data();
    char* to = out.data();
    std::size_t room = out.size();
    iconv(converter, &from, &unread, &to, &room);
    iconv_close(converter);
    out.resize(out.size() - room);
  }
  bytes = std::move(out);
  return unread == 0;
}

void unify_line_ends(std::string& lines) {
  if (lines.find('\r') == std::string::npos) return;
  std::size_t kept = 0;
  for (std::size_t at = 0; at < lines.size(); ++at) {
    const char c = lines[at];
    if (c != '\r' || lines[at + 1] != '\n') lines[kept++] = c == '\r' ? '\n' : c;
  }
  lines.resize(kept);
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

bool field_list::split(std::string_view line, char separator) {
  fields_.clear();
  unquoted_.clear();
  if (unquoted_.capacity() < line.size()) unquoted_.reserve(line.size());
  for (std::size_t at = 0; at < line.size(); ++at) {
    while (at < line.size() && is_blank(line[at]) && (line[at] != '\t' || separator != '\t')) ++at;
    const std::size_t first = unquoted_.size();
    const bool is_quoted = at < line.size() && line[at] == '"';
    // Two quotes in a row close and reopen the field, and stand for one.
    for (bool reopened = false; at < line.size() && line[at] == '"'; reopened = true) {
      const std::size_t close = line.find('"', at + 1);
      if (close == std::string_view::npos) return false;
      unquoted_ += line.substr(reopened ? at : at + 1, close - at - (reopened ? 0 : 1));
      at = close + 1;
    }
    const std::size_t end = end_of_field(line, at, separator);
    const std::string_view rest = line.substr(at, end - at);
    fields_.push_back(trim(is_quoted ? std::string_view(unquoted_ += rest).substr(first) : rest));
    at = end;
  }
  written_ = fields_.size() + (separator != ' ' && line.ends_with(separator) ? 1 : 0);
  while (!fields_.empty() && fields_.back().empty()) fields_.pop_back();
  return true;
}

void field_list::drop_first(std::size_t count) {
  fields_.erase(fields_.begin(), fields_.begin() + std::min(count, fields_.size()));
  written_ -= std::min(count, written_);
}

bool split_fields(std::string_view line, char separator, std::vector<std::string>& fields) {
  field_list list;
  const bool is_closed = list.split(line, separator);
  fields = list.copy();
  return is_closed;
}

}  // namespace rhodes::detail
