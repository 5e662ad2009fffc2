#pragma once

#include <rhodes/io/archives/container.hpp>
#include <rhodes/io/reading.hpp>

#include <filesystem>

namespace rhodes::detail {

/// The bytes of a file or a pipe, unpacked if they are compressed. Of an archive they are a
/// member's, and of a workbook a sheet's, as CSV. All members throw `input_error`.
class byte_source {
 public:
  /// `path` may be FILE:MEMBER or FILE:SHEET.
  explicit byte_source(const std::filesystem::path& path, note_taker on_note = {});
  /// `part` may name the member or the sheet too. It is left with what names neither, in it or in
  /// `path`: a column or an array.
  byte_source(const std::filesystem::path& path, note_taker on_note, std::string& part);
  byte_source(const byte_source&) = delete;
  byte_source& operator=(const byte_source&) = delete;
  ~byte_source();

  /// With the member or the sheet, after a colon.
  [[nodiscard]] const std::string& name() const { return name_; }
  /// Whether a library would find these same bytes under `name`.
  [[nodiscard]] bool is_plain_file() const { return is_plain_file_; }
  /// Whether this is CSV of our own making, with commas and decimal points whatever the options
  /// say.
  [[nodiscard]] bool is_sheet() const { return is_sheet_; }
  /// The first 16 KiB, before anything is read.
  [[nodiscard]] std::string_view start() const { return stream_->start(); }
  /// Appends `count` bytes, or fewer at the end, and says how many.
  std::size_t read(std::string& to, std::size_t count) { return stream_->read(to, count); }
  std::string read_all() { return stream_->read_all(name_); }
  /// For a format that unpacks these bytes further. This must outlive it.
  [[nodiscard]] expansion_limit limit() const { return {name_, packed_bytes_}; }

  template <class... Parts>
  void note(const Parts&... parts) const {
    on_note_(text(name_, ": ", parts...));
  }

 private:
  void open(const std::string& given, std::string& part);
  bool decompress(std::string& part);
  bool enter_container(std::string& part);

  std::string name_;
  note_taker on_note_;
  double packed_bytes_ = 0;
  bool is_plain_file_ = false;
  bool is_sheet_ = false;
  std::vector<std::unique_ptr<container>> containers_;
  stream_ptr stream_;
};

}  // namespace rhodes::detail
