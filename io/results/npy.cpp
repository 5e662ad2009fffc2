// The numbers of the CSV form, as one array of doubles.
#include <rhodes/io/results/result_format.hpp>

namespace rhodes::detail {
namespace {

class npy final : public result_format {
 public:
  explicit npy(const result_layout& layout)
      : layout_(layout), leading_(std::ssize(layout.leading)), width_(layout.width()) {}

  [[nodiscard]] double bytes_for(index_t rows) const override {
    return header_bytes + static_cast<double>(rows) * static_cast<double>(row_bytes());
  }
  void create(draft_file& file, index_t /*capacity*/) override { write_header(file, 0); }
  [[nodiscard]] std::vector<extent> find(const std::filesystem::path& /*path*/,
                                         written done) const override {
    return {{header_bytes, done.rows * row_bytes()}};
  }
  bool go_on(draft_file& file, written done, index_t /*capacity*/) override {
    write_header(file, done.rows);
    file.resize(header_bytes + done.rows * row_bytes());
    return true;
  }

  void append(draft_file& file, const row_block& block, written& done) override {
    const index_t offset = header_bytes + done.rows * row_bytes();
    if (block.rows == 1) {
      const auto [first, count] = block.columns;
      const auto* doubles = static_cast<const double*>(block.values.get());
      if (layout_.single_precision) {
        block.visit(layout_, [&, count = count](const auto* values) {
          joined_.assign(values, values + count);
        });
        doubles = joined_.data();
      }
      if (first == 0) file.write_at(offset, bytes_of(block.leading.data(), leading_));
      file.write_at(offset + (leading_ + first) * index_t{sizeof(double)},
                    bytes_of(doubles, count));
    } else {
      joined_.clear();
      block.visit(layout_, [&](const auto* values) {
        for (index_t row = 0; row < block.rows; ++row) {
          const double* leading = &block.leading[row * leading_];
          joined_.insert(joined_.end(), leading, leading + leading_);
          joined_.insert(joined_.end(), values + row * width_, values + (row + 1) * width_);
        }
      });
      file.write_at(offset, bytes_of(joined_.data(), joined_.size()));
    }
    if (block.finished_rows(width_) == 0) return;
    done.rows += block.rows;
    write_header(file, done.rows);
  }

  bool close(draft_file& file, written& done) override { return go_on(file, done, done.rows); }

 private:
  static constexpr index_t header_bytes = 128;

  [[nodiscard]] index_t row_bytes() const { return (leading_ + width_) * index_t{sizeof(double)}; }

  void write_header(draft_file& file, index_t rows) const {
    using namespace std::string_literals;
    // Version 1.0, and the 118 bytes that follow.
    std::string header =
        text("\x93NUMPY\x01\x00\x76\x00"s, "{'descr': '<f8', 'fortran_order': False, 'shape': (",
             rows, ", ", leading_ + width_, "), }");
    header.resize(header_bytes - 1, ' ');
    file.write_at(0, header + '\n');
  }

  const result_layout& layout_;
  index_t leading_;
  index_t width_;
  std::vector<double> joined_;
};

}  // namespace

std::unique_ptr<result_format> npy_format(const result_layout& layout) {
  return std::make_unique<npy>(layout);
}

}  // namespace rhodes::detail
