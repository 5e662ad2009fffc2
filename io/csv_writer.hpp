#pragma once

#include <rhodes/core/compiler.hpp>

#include <cstdio>
#include <ctime>
#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace rhodes {

/// Writes a header and then a row per save: `t` and the state, in digits that read back exactly.
/// Rows go to a file beside the target, which replaces the target only in `finish`, so an earlier
/// result survives a run that does not get there. Every member throws `input_error` if the file
/// cannot be written.
class csv_writer {
 public:
  /// `path` "-" is standard output. `column_name(i)` names value i of the state, and `leading`
  /// the columns before them.
  csv_writer(const std::filesystem::path& path, index_t columns,
             const std::function<std::string(index_t)>& column_name,
             const std::vector<std::string>& leading = {"t"});
  csv_writer(const csv_writer&) = delete;
  csv_writer& operator=(const csv_writer&) = delete;
  ~csv_writer();

  void write(double t, std::span<const double> values);
  void write(double t, std::span<const float> values);
  /// For a file with two leading columns.
  void write(index_t member, double t, std::span<const double> values);
  void write(index_t member, double t, std::span<const float> values);
  void finish();

 private:
  void open(const std::filesystem::path& path);
  template <class T>
  void write_row(std::optional<index_t> member, double t, std::span<const T> values);
  void put(std::string text);
  void discard() noexcept;
  [[noreturn]] void refuse() const;

  std::filesystem::path target_;
  std::filesystem::path draft_;  // Empty when writing straight to a pipe or a device.
  std::string header_;  // Held back until a row comes, so that a refused run prints nothing.
  std::size_t leading_;
  index_t columns_;
  std::FILE* file_ = nullptr;
  std::time_t flushed_at_ = 0;
};

}  // namespace rhodes
