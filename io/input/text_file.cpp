#include <rhodes/io/input/text_file.hpp>

#include <rhodes/io/input/unicode.hpp>

#include <algorithm>
#include <cmath>
#include <utility>

namespace rhodes::detail {
namespace {

constexpr std::size_t block_bytes = std::size_t{1} << 19;
constexpr int max_lines_in_field = 1000;
constexpr std::string_view byte_order_mark = "\ufeff";

// Such as 1.234 or 12,500.
bool may_group_thousands(std::string_view field, std::size_t mark) {
  const std::size_t first = field.find_first_not_of("+-");
  return field.size() - mark == 4 && mark > first && mark - first <= 3 && field[first] != '0' &&
         field.find_first_of("eE") == std::string_view::npos;
}

}  // namespace

text_file::text_file(byte_source& source, decimal_mark mark)
    : source_(source),
      mark_(source.is_sheet() || mark == decimal_mark::automatic ? '\0'
            : mark == decimal_mark::point                        ? '.'
                                                                 : ',') {
  // Wide characters cannot be cut into lines before they are decoded.
  if (encoding_of(source.start()).starts_with("utf-16")) {
    unfinished_ = decoded(source.read_all());
  } else {
    source.read(unfinished_, byte_order_mark.size());
  }
  if (unfinished_.starts_with(byte_order_mark)) unfinished_.erase(0, byte_order_mark.size());
}

std::string text_file::decoded(std::string bytes) const {
  if (!decode(bytes)) {
    refuse_at(lines_loaded_ + 1 + std::ranges::count(bytes, '\n'),
              "from here on, this is not all text in UTF-8, UTF-16 or Windows-1252");
  }
  return bytes;
}

bool text_file::load_block() {
  std::string lines = next_block_.valid() ? next_block_.get() : read_block();
  if (lines.empty()) return false;
  // A long file is read, unpacked and checked while the lines in hand are parsed.
  if (forgets_ && lines.size() > block_bytes / 2)
    next_block_ = std::async(std::launch::async, [this] { return read_block(); });
  blocks_.push_back(std::move(lines));
  return true;
}

std::string text_file::read_block() {
  std::string lines = std::move(unfinished_);
  unfinished_.clear();
  for (std::size_t checked = 0;;) {
    bool is_last = false;
    try {
      is_last = source_.read(lines, block_bytes) < block_bytes;
    } catch (const input_error& unread) {
      throw input_error(text(unread.what(), " (after line ",
                             lines_loaded_ + std::ranges::count(lines, '\n'), ")"));
    }
    if (const std::size_t zero = lines.find('\0', checked); zero != std::string::npos) {
      refuse_at(lines_loaded_ + 1 + std::ranges::count(lines.substr(0, zero), '\n'),
                "this is not a text file, nor another kind that can be read here");
    }
    if (is_last) break;
    // A '\r' at the very end may be half of a line's ending.
    const std::size_t end =
        std::string_view(lines).substr(checked, lines.size() - checked - 1).find_last_of("\r\n");
    if (end != std::string::npos) {
      const std::size_t cut =
          checked + end + (lines.compare(checked + end, 2, "\r\n") == 0 ? 2 : 1);
      unfinished_ = lines.substr(cut);
      lines.resize(cut);
      break;
    }
    checked = lines.size() - 1;
  }
  if (lines.ends_with('\x1a')) lines.pop_back();
  if (lines.empty()) return lines;
  unify_line_ends(lines);
  if (!lines.ends_with('\n')) lines += '\n';
  lines = decoded(std::move(lines));
  // Only a whole file can be in UTF-16.
  if (!lines.ends_with('\n')) refuse_at(lines_loaded_ + 1, "the encoding changes within the file");
  lines_loaded_ += std::ranges::count(lines, '\n');
  return lines;
}

std::optional<std::string_view> text_file::next_raw_line() {
  if (place_.block < blocks_.size() && place_.at == blocks_[place_.block].size()) {
    place_ = {place_.block + 1, 0, place_.line};
    for (; forgets_ && place_.block > 0; --place_.block) blocks_.pop_front();
  }
  if (place_.block == blocks_.size() && !load_block()) return {};
  const std::string_view rest = std::string_view(blocks_[place_.block]).substr(place_.at);
  const std::string_view line = rest.substr(0, rest.find('\n'));
  place_.at += line.size() + 1;
  ++place_.line;
  return line;
}

std::optional<std::string_view> text_file::next_whole_line() {
  auto line = next_raw_line();
  while (line && is_empty_row(*line)) line = next_raw_line();
  return line;
}

std::optional<std::string_view> text_file::next_line() {
  const auto line = next_whole_line();
  return line ? trim(*line) : line;
}

void text_file::split(std::string_view line, char separator, field_list& fields) {
  if (fields.split(line, separator)) return;
  const index_t first = place_.line;
  joined_ = line;
  while (const auto more =
             place_.line < first + max_lines_in_field ? next_raw_line() : std::nullopt) {
    (joined_ += '\n') += *more;
    if (more->find('"') != std::string_view::npos && fields.split(joined_, separator)) return;
  }
  refuse_at(first, "a quote is not closed");
}

void text_file::weigh_mark(std::string_view field, std::size_t at, const char* what,
                           char separator) {
  const char mark = field[at];
  if ((mark_ != 0 && mark_ != mark) || (doubtful_mark_ != 0 && doubtful_mark_ != mark)) {
    refuse(what, " ", in_quotes(field),
           " has another decimal mark than the file's; write no "
           "thousands separator");
  }
  const char usual = separator == ';' ? ',' : '.';
  if (mark == usual || !may_group_thousands(field, at)) {
    mark_ = mark;
  } else if (doubtful_mark_ == 0) {
    doubtful_mark_ = mark;
    doubt_ = text(name(), ", line ", place_.line, ": the mark in ", in_quotes(field),
                  " may be decimal, or may group thousands. If it is decimal, give --decimal ",
                  mark == '.' ? "point" : "comma",
                  " (`decimal` in C++); if not, save the numbers without it");
  }
}

double text_file::number(std::string_view field, const char* what, char separator) {
  std::optional<double> value = parse_number(field);
  if (mark_ != '.' || !value) {
    const std::size_t at = field.find_first_of(".,");
    const bool is_comma = at != std::string_view::npos && field[at] == ',';
    if (is_comma && (separator != ' ' || mark_ == ','))
      value = parse_number(std::string(field).replace(at, 1, "."));
    if (value && at != std::string_view::npos) weigh_mark(field, at, what, separator);
  }
  if (!value) value = parse_truth(field);
  if (!value) {
    const bool comma = field.find(',') != std::string_view::npos;
    refuse(
        what, " ", in_quotes(field), " is not a number",
        comma ? "; write no thousands separator, and for decimal commas give --decimal comma" : "");
  }
  if (!std::isfinite(*value)) refuse(what, " ", in_quotes(field), " is not finite");
  return *value;
}

void text_file::check_decimal_marks() const { require(mark_ != 0 || doubt_.empty(), doubt_); }

}  // namespace rhodes::detail
