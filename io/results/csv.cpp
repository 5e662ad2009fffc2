#include <rhodes/io/results/result_format.hpp>

#include <rhodes/core/device/threads.hpp>
#include <rhodes/io/results/distinct_names.hpp>

#include <algorithm>
#include <charconv>
#include <exception>

namespace rhodes::detail {
namespace {

// A spreadsheet would run a name that starts like a formula.
std::string as_field(const std::string& name) {
  const bool formula = name.find_first_of("=+-@\t\r") == 0;
  if (!formula && name.find_first_of(",;\t\"\r\n") == std::string::npos) return name;
  std::string field = formula ? "\"'" : "\"";
  for (const char c : name) field.append(c == '"' ? 2 : 1, c);
  return field + '"';
}

class csv final : public result_format {
 public:
  explicit csv(const result_layout& layout)
      : layout_(layout),
        leading_(std::ssize(layout.leading)),
        columns_(leading_ + layout.width()) {}

  [[nodiscard]] double bytes_for(index_t rows) const override {
    return 2 * static_cast<double>(rows + 1) * static_cast<double>(columns_);
  }
  [[nodiscard]] std::vector<extent> find(const std::filesystem::path& /*path*/,
                                         written done) const override {
    return {{0, done.bytes}};
  }
  bool go_on(draft_file& file, written done, index_t /*capacity*/) override {
    file.resize(done.bytes);
    return true;
  }

  void append(draft_file& file, const row_block& block, written& done) override {
    if (done.bytes == 0) write_header(file, done);
    const index_t first = block.columns.first > 0 ? leading_ + block.columns.first : 0;
    const index_t end = (block.rows - 1) * columns_ + leading_ + block.columns.end();
    block.visit(layout_, [&](const auto* values) {
      put_cells(file, end - first, done, [&](index_t from, index_t to, std::string& piece) {
        spell(block, values, first + from, first + to, piece);
      });
    });
    done.rows += block.finished_rows(columns_ - leading_);
  }

  bool close(draft_file& file, written& done) override {
    if (done.bytes == 0) write_header(file, done);
    return true;
  }

 private:
  static constexpr index_t piece_cells = 16'384;
  static constexpr std::size_t max_characters = 32;

  // Text costs more than the disk does, so threads make the next pieces while one writes.
  static void put_cells(draft_file& file, index_t cells, written& done,
                        const std::function<void(index_t, index_t, std::string&)>& make) {
    std::exception_ptr failure;
#pragma omp parallel num_threads(usual_threads()) if (cells > 8 * piece_cells)
    {
      std::string piece;
#pragma omp for ordered schedule(dynamic)
      for (index_t from = 0; from < cells; from += piece_cells) {
        make(from, std::min(from + piece_cells, cells), piece);
#pragma omp ordered
        try {
          if (!failure) file.write_at(done.bytes, piece);
          done.bytes += std::ssize(piece);
        } catch (...) {
          failure = std::current_exception();
        }
      }
    }
    if (failure) std::rethrow_exception(failure);
  }

  void write_header(draft_file& file, written& done) const {
    auto put_names = [&, left = columns_](index_t count, const auto& name) mutable {
      put_cells(file, count, done, [&](index_t from, index_t to, std::string& piece) {
        piece.clear();
        for (index_t k = from; k < to; ++k)
          (piece += as_field(name(k))) += k + 1 == left ? '\n' : ',';
      });
      left -= count;
    };
    put_names(leading_, [this](index_t k) { return layout_.leading[k]; });
    std::vector<result_variable> variables = layout_.variables;
    std::vector<result_variable*> numbers;
    for (result_variable& each : variables) {
      if (each.axes.empty()) numbers.push_back(&each);
    }
    std::set<std::string> taken(layout_.leading.begin(), layout_.leading.end());
    make_distinct(numbers, taken);
    for (const result_variable& each : variables)
      put_names(layout_.size_of(each), [&](index_t k) { return layout_.column_name(each, k); });
  }

  // In the fewest digits that read back exactly, but a member's number in full.
  void spell(const row_block& block, const auto* values, index_t from, index_t to,
             std::string& piece) const {
    piece.resize((to - from) * max_characters);
    char* at = piece.data();
    index_t row = from / columns_;
    index_t column = from % columns_;
    for (index_t cell = from; cell < to; ++cell) {
      char* const end = at + max_characters;
      if (column >= leading_)
        at = std::to_chars(
                 at, end,
                 values[row * block.columns.count + column - leading_ - block.columns.first])
                 .ptr;
      else if (const double lead = block.leading[row * leading_ + column]; column + 1 < leading_)
        at = std::to_chars(at, end, static_cast<index_t>(lead)).ptr;
      else
        at = std::to_chars(at, end, lead).ptr;
      column = column + 1 == columns_ ? 0 : column + 1;
      row += column == 0 ? 1 : 0;
      *at++ = column == 0 ? '\n' : ',';
    }
    piece.resize(at - piece.data());
  }

  const result_layout& layout_;
  index_t leading_;
  index_t columns_;
};

}  // namespace

std::unique_ptr<result_format> csv_format(const result_layout& layout) {
  return std::make_unique<csv>(layout);
}

}  // namespace rhodes::detail
