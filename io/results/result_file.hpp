#pragma once

#include <rhodes/io/result_writer.hpp>
#include <rhodes/io/results/result_format.hpp>

namespace rhodes::detail {

/// A result's draft from its start or a checkpoint to its end. `result_writer` describes the rest.
class result_file {
 public:
  /// `layout` must outlive this.
  result_file(std::filesystem::path target, const result_layout& layout,
              const std::optional<checkpoint>& resume, const std::filesystem::path& earlier);
  static void check(const std::filesystem::path& target, const result_layout& layout);

  void append(const row_block& block);
  void keep(checkpoint& made);
  void finish();
  std::filesystem::path leave();
  [[nodiscard]] index_t rows() const { return done_.rows; }

 private:
  draft_file& draft();
  [[nodiscard]] index_t planned_rows() const;
  void move_rows(const std::filesystem::path& source, index_t capacity, bool is_sure);
  void go_on(const checkpoint& from, const std::filesystem::path& earlier);
  [[nodiscard]] std::unique_ptr<draft_file> new_draft(index_t capacity, bool is_sure);
  [[nodiscard]] std::unique_ptr<draft_file> copy_of(const std::filesystem::path& source,
                                                    index_t capacity, bool is_sure);
  [[nodiscard]] double checksum(const std::filesystem::path& path) const;

  std::filesystem::path target_;
  std::shared_ptr<void> claim_;
  const result_layout& layout_;
  std::unique_ptr<result_format> format_;
  std::unique_ptr<draft_file> draft_;
  written done_;
  bool is_kept_ = false;  ///< A checkpoint names the draft.
};

}  // namespace rhodes::detail
