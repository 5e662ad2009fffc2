#include <rhodes/io/result_writer.hpp>

#include <rhodes/io/input/fields.hpp>
#include <rhodes/io/results/result_file.hpp>
#include <rhodes/io/results/write_queue.hpp>

#include <algorithm>
#include <array>
#include <chrono>

namespace rhodes {
namespace {

namespace fs = std::filesystem;
using detail::require;

constexpr index_t block_bytes = index_t{1} << 20;
// Pinning takes as long as several copies, and holds the memory.
constexpr index_t min_rows_to_pin = 8;
constexpr index_t max_pinned_bytes = index_t{1} << 28;

}  // namespace

result_kind kind_of_result(const fs::path& path) {
  const std::string ending = detail::lower_case(path.extension().string());
  require(!path.empty(), "the name of the output is empty");
  if (ending == ".h5" || ending == ".hdf5") return result_kind::hdf5;
  if (ending == ".npy") return result_kind::npy;
  require(ending.empty() || ending == ".csv" || ending == ".txt", "cannot write ",
          detail::in_quotes(path.string()), ": end the name in .h5, .npy or .csv");
  return result_kind::csv;
}

class result_writer::machinery {
 public:
  machinery(const fs::path& path, result_layout given, const std::optional<checkpoint>& resume,
            const fs::path& earlier)
      : layout_(std::move(given)),
        width_(layout_.width()),
        row_bytes_(width_ * index_t{layout_.single_precision ? 4 : 8}),
        block_rows_(std::clamp<index_t>(block_bytes / (row_bytes_ + 16), 1,
                                        std::max<index_t>(layout_.rows, 1))),
        file_(path, layout_, resume, earlier),
        rows_(file_.rows()) {}

  template <real T>
  void write(const snapshot<T>& saved) {
    if (layout_.single_precision != std::is_same_v<T, float>)
      return write<T>({saved.time()}, saved.to_host());
    void* row = add_row({saved.time()}, saved.values().size(), &saved.context());
    detail::copy_bytes(saved.context(), saved.values().data(), row, row_bytes_);
    saved.context().synchronize();
    close_row();
  }

  template <real T>
  void write(std::initializer_list<double> leading, std::span<const T> values) {
    void* row = add_row(leading, std::ssize(values), nullptr);
    convert(values, row);
    close_row();
  }

  template <real T>
  void write_piece(double t, index_t first, std::span<const T> values) {
    const index_range columns{first, std::ssize(values)};
    require(first == next_column_ && columns.end() <= width_ && layout_.leading.size() == 1,
            columns.count, " values from ", first, " on are not the next of ", width_, " columns");
    if (columns.count == width_) return write({t}, values);
    if (columns.count == 0) return;
    flush();
    detail::row_block piece{
        1, {t}, std::make_unique_for_overwrite<double[]>(values.size()), columns};
    convert(values, piece.values.get());
    rows_ += piece.finished_rows(width_);
    next_column_ = columns.end() % width_;
    queue_.push([this, piece = std::move(piece)] { file_.append(piece); });
  }

  void flush_if_due() {
    if (std::chrono::steady_clock::now() - flushed_at_ >= std::chrono::seconds(1)) flush();
  }

  detail::result_file& drained() {
    require_whole_row();
    flush();
    queue_.drain();
    return file_;
  }

  [[nodiscard]] index_t rows() const { return rows_; }

 private:
  void require_whole_row() const {
    require(next_column_ == 0, "the last row has only ", next_column_, " of its ", width_,
            " values");
  }

  template <real T>
  void convert(std::span<const T> values, void* to) const {
    if (layout_.single_precision)
      std::ranges::transform(values, static_cast<float*>(to),
                             [](T x) { return static_cast<float>(x); });
    else
      std::ranges::copy(values, static_cast<double*>(to));
  }

  void* add_row(std::initializer_list<double> leading, index_t count, const context* from) {
    require_whole_row();
    require(count == width_ && leading.size() == layout_.leading.size(), "a row of ", count,
            " values does not fit ", width_, " columns");
    detail::row_block& block = blocks_[filling_];
    const index_t bytes = block_rows_ * row_bytes_;
    if (!block.values && from != nullptr && from->on_gpu() && layout_.rows >= min_rows_to_pin &&
        bytes > 0 && bytes <= max_pinned_bytes)
      block.values = detail::gpu_of(*from).allocate_pinned(bytes);
    if (!block.values)
      block.values = std::make_unique_for_overwrite<double[]>(bytes / sizeof(double) + 1);
    block.columns = {0, width_};
    block.leading.insert(block.leading.end(), leading);
    return static_cast<char*>(block.values.get()) + block.rows * row_bytes_;
  }

  void close_row() {
    ++rows_;
    if (++blocks_[filling_].rows == block_rows_)
      flush();
    else
      flush_if_due();
  }

  void flush() {
    flushed_at_ = std::chrono::steady_clock::now();
    if (blocks_[filling_].rows == 0) return;
    queue_.push([this, &block = blocks_[filling_]] { file_.append(block); });
    filling_ = (filling_ + 1) % blocks_.size();
    blocks_[filling_].rows = 0;
    blocks_[filling_].leading.clear();
  }

  result_layout layout_;
  index_t width_;
  index_t row_bytes_;
  index_t block_rows_;
  detail::result_file file_;
  index_t rows_;
  std::array<detail::row_block, detail::write_queue::depth + 1> blocks_;
  std::size_t filling_ = 0;
  index_t next_column_ = 0;
  std::chrono::steady_clock::time_point flushed_at_ = std::chrono::steady_clock::now();
  detail::write_queue queue_;  // Last, so that its thread ends first.
};

result_writer::result_writer(const fs::path& path, result_layout layout,
                             const std::optional<checkpoint>& resume, const fs::path& earlier)
    : parts_(std::make_unique<machinery>(path, std::move(layout), resume, earlier)) {}
result_writer::result_writer(result_writer&&) noexcept = default;
result_writer& result_writer::operator=(result_writer&&) noexcept = default;
result_writer::~result_writer() = default;

void result_writer::check(const fs::path& path, const result_layout& layout) {
  detail::result_file::check(path, layout);
}

void result_writer::write(const snapshot<double>& saved) { parts_->write(saved); }
void result_writer::write(const snapshot<float>& saved) { parts_->write(saved); }
void result_writer::write(double t, std::span<const double> values) { parts_->write({t}, values); }
void result_writer::write(double t, std::span<const float> values) { parts_->write({t}, values); }
void result_writer::write_piece(double t, index_t first, std::span<const double> values) {
  parts_->write_piece(t, first, values);
}
void result_writer::write_piece(double t, index_t first, std::span<const float> values) {
  parts_->write_piece(t, first, values);
}
void result_writer::write(index_t member, double t, std::span<const double> values) {
  parts_->write({static_cast<double>(member), t}, values);
}
void result_writer::write(index_t member, double t, std::span<const float> values) {
  parts_->write({static_cast<double>(member), t}, values);
}

void result_writer::flush_if_due() { parts_->flush_if_due(); }
void result_writer::keep(checkpoint& made) { parts_->drained().keep(made); }
void result_writer::finish() { parts_->drained().finish(); }
fs::path result_writer::leave() { return parts_->drained().leave(); }
index_t result_writer::rows() const { return parts_->rows(); }

}  // namespace rhodes
