// Reading text as people save it: with a byte-order mark, in UTF-16 or Windows-1252, with any line
// ending and either decimal mark.
#pragma once

#include <rhodes/io/input/byte_source.hpp>
#include <rhodes/io/input/fields.hpp>

#include <deque>
#include <future>

namespace rhodes::detail {

/// Lines in UTF-8. All stay valid, and can be read again, until `forget_as_read`.
class text_file {
 public:
  /// `source` must outlive this. Members throw `input_error` if it is not text.
  explicit text_file(byte_source& source, decimal_mark mark = decimal_mark::automatic);

  /// The next line that holds more than blanks and separators, without the blanks around it.
  std::optional<std::string_view> next_line();
  /// The same with its blanks, of which a tab may stand beside an empty field.
  std::optional<std::string_view> next_whole_line();
  /// The next line, whatever it holds.
  std::optional<std::string_view> next_raw_line();
  void rewind() { place_ = {}; }
  /// From now on a line is valid only until the next, and memory does not grow with the file.
  void forget_as_read() { forgets_ = true; }

  /// Splits the line just read, with the next ones if a quoted field runs on into them.
  void split(std::string_view line, char separator, field_list& fields);

  [[nodiscard]] const std::string& name() const { return source_.name(); }
  [[nodiscard]] const byte_source& source() const { return source_; }
  [[nodiscard]] index_t line_number() const { return place_.line; }
  template <class... Parts>
  void note(const Parts&... parts) const {
    source_.note(parts...);
  }

  /// Throws an `input_error` that names the file and the line just read.
  template <class... Parts>
  [[noreturn]] void refuse(const Parts&... parts) const {
    refuse_at(place_.line, parts...);
  }
  template <class... Parts>
  [[noreturn]] void refuse_at(index_t line, const Parts&... parts) const {
    throw input_error(text(name(), ", line ", line, ": ", parts...));
  }

  /// `field` as a finite number, or else a refusal that calls it `what`. Unless the
  /// separator is ' ', the decimal mark may be a comma, but it must be the same throughout.
  [[nodiscard]] double number(std::string_view field, const char* what, char separator = ' ');
  [[nodiscard]] bool has_decimal_commas() const { return mark_ == ','; }
  /// Refuses a file in which every mark could as well group thousands.
  void check_decimal_marks() const;

 private:
  struct place {
    std::size_t block = 0;
    std::size_t at = 0;
    index_t line = 0;
  };

  bool load_block();
  /// Empty at the end.
  std::string read_block();
  [[nodiscard]] std::string decoded(std::string bytes) const;
  void weigh_mark(std::string_view field, std::size_t at, const char* what, char separator);

  byte_source& source_;
  std::deque<std::string> blocks_;  ///< Each of whole lines that end in '\n'.
  std::string unfinished_;
  index_t lines_loaded_ = 0;
  place place_;
  bool forgets_ = false;
  std::string joined_;
  char mark_;  ///< 0 until a number settles it.
  char doubtful_mark_ = 0;
  std::string doubt_;
  std::future<std::string> next_block_;  ///< Last, so that its thread ends first.
};

}  // namespace rhodes::detail
