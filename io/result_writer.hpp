#pragma once

#include <rhodes/io/result_layout.hpp>

#include <filesystem>
#include <span>

namespace rhodes {

/// The formats of docs/results.md.
enum class result_kind { csv, npy, hdf5 };

/// By the name's ending; "-", which is standard output, and a name with none are CSV. Throws
/// `input_error` for any other.
[[nodiscard]] result_kind kind_of_result(const std::filesystem::path& path);

/// Writes rows on a thread of its own, with memory for a few. They go to a draft beside the target,
/// which replaces the target only in `finish`. Every member throws `input_error` if the file cannot
/// be written, perhaps for an earlier row, or if another process is writing it.
class result_writer {
 public:
  /// With a checkpoint that `keep` has seen, it goes on after the rows of that time. It finds them
  /// in the draft or the file of `earlier`, which by default is `path`.
  result_writer(const std::filesystem::path& path, result_layout layout,
                const std::optional<checkpoint>& resume = {},
                const std::filesystem::path& earlier = {});
  result_writer(result_writer&&) noexcept;
  result_writer& operator=(result_writer&&) noexcept;
  /// Removes an unfinished draft, unless a checkpoint needs it.
  ~result_writer();

  /// Throws as the constructor would for a full disk or a bad path, and leaves nothing behind.
  static void check(const std::filesystem::path& path, const result_layout& layout);

  void write(const snapshot<double>& saved);
  void write(const snapshot<float>& saved);
  void write(double t, std::span<const double> values);
  void write(double t, std::span<const float> values);
  /// The values of a row from `first` on. Its pieces must come in order, and with nothing between.
  void write_piece(double t, index_t first, std::span<const double> values);
  void write_piece(double t, index_t first, std::span<const float> values);
  /// For a layout with two leading columns.
  void write(index_t member, double t, std::span<const double> values);
  void write(index_t member, double t, std::span<const float> values);
  /// Sends on rows that have waited a second for others to join them.
  void flush_if_due();

  /// Puts all rows so far on the disk, and notes them in `made`.
  void keep(checkpoint& made);
  void finish();
  /// In place of `finish`: leaves the rows as a whole file under the draft's name, which it
  /// returns. That is empty if they went straight to a pipe.
  std::filesystem::path leave();
  [[nodiscard]] index_t rows() const;

 private:
  class machinery;
  std::unique_ptr<machinery> parts_;
};

}  // namespace rhodes
