#pragma once

#include <rhodes/core/compiler.hpp>
#include <rhodes/core/errors.hpp>
#include <rhodes/io/reading.hpp>

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

namespace rhodes::detail {

/// Throws `input_error` if so many bytes of a file may not stand for so many: a bomb.
void require_modest_expansion(const std::string& name, double packed, double unpacked);

/// `on_note`, or what takes its place if it is empty.
note_taker or_standard_error(note_taker on_note);

/// The bytes of a file or a pipe, unpacked if they are gzipped. All members throw `input_error`.
class byte_source {
 public:
  explicit byte_source(const std::filesystem::path& path, note_taker on_note = {});
  byte_source(const byte_source&) = delete;
  byte_source& operator=(const byte_source&) = delete;
  ~byte_source();

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] bool is_compressed() const;
  /// The first few hundred bytes, before anything is read.
  [[nodiscard]] std::string_view start() const { return start_; }
  /// Appends `count` bytes, or fewer at the end, and says how many.
  std::size_t read(std::string& to, std::size_t count);
  std::string read_all();

  template <class... Parts>
  void note(const Parts&... parts) const {
    on_note_(text(name_, ": ", parts...));
  }

 private:
  class stream;

  std::string name_;
  note_taker on_note_;
  std::unique_ptr<stream> stream_;
  std::string start_;
};

}  // namespace rhodes::detail
