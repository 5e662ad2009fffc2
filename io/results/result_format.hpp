// How rows are laid out in a file. No format changes a byte of the rows that it has written, so a
// draft holds them whole wherever a run is killed.
#pragma once

#include <rhodes/io/result_layout.hpp>
#include <rhodes/io/results/draft_file.hpp>

#include <memory>

namespace rhodes::detail {

struct row_block {
  index_t rows = 0;
  std::vector<double> leading;
  std::shared_ptr<void> values;  ///< Row after row, in the layout's precision.
  /// The values of a row that it has. If those are not all, it is a piece of one row.
  index_range columns{};

  [[nodiscard]] index_t finished_rows(index_t width) const {
    return columns.end() == width ? rows : 0;
  }
  /// Calls `work` with a pointer to the values.
  void visit(const result_layout& layout, const auto& work) const {
    if (layout.single_precision)
      work(static_cast<const float*>(values.get()));
    else
      work(static_cast<const double*>(values.get()));
  }
};

/// How much of a result there is.
struct written {
  index_t rows = 0;
  index_t bytes = 0;  ///< Of a text.
};

class result_format {
 public:
  virtual ~result_format() = default;

  /// The least that so many rows take.
  [[nodiscard]] virtual double bytes_for(index_t rows) const = 0;
  /// Makes an empty draft ready for up to `capacity` rows.
  virtual void create(draft_file& /*file*/, index_t /*capacity*/) {}
  /// Where the first rows lie in a file of this format.
  [[nodiscard]] virtual std::vector<extent> find(const std::filesystem::path& path,
                                                 written done) const = 0;
  /// Makes a draft that has these rows ready for more. False if they must move to a new one.
  virtual bool go_on(draft_file& file, written done, index_t capacity) = 0;
  /// Whether the draft has room for so many.
  [[nodiscard]] virtual bool holds(index_t /*rows*/) const { return true; }
  virtual void append(draft_file& file, const row_block& block, written& done) = 0;
  /// Makes the draft a file of just these rows. False if they must move to a new one.
  virtual bool close(draft_file& file, written& done) = 0;
};

/// `layout` must outlive each.
std::unique_ptr<result_format> csv_format(const result_layout& layout);
std::unique_ptr<result_format> npy_format(const result_layout& layout);
std::unique_ptr<result_format> hdf5_format(const result_layout& layout);

}  // namespace rhodes::detail
