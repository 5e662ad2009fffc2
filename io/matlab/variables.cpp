#include <rhodes/io/matlab/variables.hpp>

#include <algorithm>
#include <cmath>

namespace rhodes::detail {
namespace {

// Afterwards it has just the entries that its columns own: MATLAB may store room for more.
void check_sparse(matlab_value& matrix, const std::string& subject) {
  const auto check = [&subject](bool holds) {
    require(holds, subject, " is corrupt: its sparse indices do not fit its shape");
  };
  const std::vector<index_t>& shape = matrix.array.shape;
  check(shape.size() == 2 && std::ssize(matrix.starts) == shape[1] + 1 && matrix.starts[0] == 0);
  check(std::ranges::all_of(matrix.starts, [](double start) { return start >= 0; }));
  const auto stored = std::min(matrix.rows.size(), matrix.array.numbers.size());
  check(std::ranges::is_sorted(matrix.starts) &&
        matrix.starts.back() <= static_cast<double>(stored));
  matrix.rows.resize(static_cast<std::size_t>(matrix.starts.back()));
  matrix.array.numbers.resize(matrix.rows.size());
  check(std::ranges::all_of(matrix.rows, [&shape](double row) {
    return row >= 0 && row < static_cast<double>(shape[0]);
  }));
}

array_data flat(std::vector<double> numbers) { return {{std::ssize(numbers)}, std::move(numbers)}; }

class matlab_file final : public array_file {
 public:
  matlab_file(std::vector<matlab_variable> variables, const byte_source& source)
      : variables_(std::move(variables)), source_(source) {
    require(!variables_.empty(), source.name(), " holds no variable");
    std::vector<std::string> sorted = names();
    std::ranges::sort(sorted);
    for (const std::string& name : sorted) {
      if (!name.ends_with("baseMVA")) continue;
      const std::string owner = name.substr(0, name.rfind("baseMVA"));
      require(!std::ranges::binary_search(sorted, owner + "branch"), source.name(),
              matpower_refusal);
    }
  }

  [[nodiscard]] std::vector<std::string> names() const override {
    std::vector<std::string> all(variables_.size());
    std::ranges::transform(variables_, all.begin(), &matlab_variable::name);
    return all;
  }

  [[nodiscard]] int first_index() const override { return 1; }

  array_data read(const std::string& name) override {
    matlab_value value = load(name);
    array_data array = value.is_sparse() ? in_full(value, name) : std::move(value.array);
    if (array.shape.size() == 2 && (array.shape[0] == 1 || array.shape[1] == 1))
      array.shape = {array.size()};
    to_row_major(array);
    return array;
  }

  std::unique_ptr<array_file> read_sparse(const std::string& name) override {
    matlab_value value = load(name);
    if (!value.is_sparse()) return {};
    const std::vector<index_t>& shape = value.array.shape;
    named_arrays parts;
    parts.emplace_back("format", array_data{.shape = {}, .texts = {"csc"}});
    parts.emplace_back("shape", flat({shape.begin(), shape.end()}));
    parts.emplace_back("indptr", flat(std::move(value.starts)));
    parts.emplace_back("indices", flat(std::move(value.rows)));
    parts.emplace_back("data", flat(std::move(value.array.numbers)));
    return held_arrays(source_.name(), std::move(parts));
  }

 private:
  [[nodiscard]] std::string subject_of(const std::string& name) const {
    return text(source_.name(), "'s variable ", in_quotes(name));
  }

  [[nodiscard]] matlab_value load(const std::string& name) const {
    const auto found = std::ranges::find(variables_, name, &matlab_variable::name);
    require(found != variables_.end(), source_.name(), " has no variable ", in_quotes(name),
            ", but ", some_names(names()));
    require(std::ranges::count(variables_, name, &matlab_variable::name) == 1, subject_of(name),
            " is in the file twice");
    matlab_value value = found->load(subject_of(name));
    if (value.is_sparse()) check_sparse(value, subject_of(name));
    return value;
  }

  [[nodiscard]] array_data in_full(const matlab_value& matrix, const std::string& name) const {
    const std::vector<index_t>& shape = matrix.array.shape;
    const index_t count = values_in(shape, subject_of(name));
    source_.limit().add(static_cast<double>(count) * sizeof(double));
    array_data full{shape, std::vector<double>(count)};
    index_t column = 0;
    for (index_t k = 0; k < std::ssize(matrix.rows); ++k) {
      while (matrix.starts[column + 1] <= static_cast<double>(k)) ++column;
      full.numbers[column * shape[0] + static_cast<index_t>(matrix.rows[k])] +=
          matrix.array.numbers[k];
    }
    return full;
  }

  std::vector<matlab_variable> variables_;
  const byte_source& source_;
};

}  // namespace

matlab_value matlab_characters(const std::vector<index_t>& shape, const std::u32string& units,
                               const std::string& subject) {
  const index_t count = units.empty() ? 1 : shape[0];
  require(count > 0 && count <= max_matlab_cells && std::ssize(units) % count == 0, subject,
          " is corrupt, or has more than ", max_matlab_cells, " rows of text");
  std::vector<std::u32string> rows(count);
  for (index_t k = 0; k < std::ssize(units); ++k) rows[k % count] += units[k];
  matlab_value value{{{count, 1}}};
  for (std::u32string& row : rows) {
    // The shorter rows are padded.
    row.erase(row.find_last_not_of(std::u32string_view(U" \0", 2)) + 1);
    const bool is_utf16 = std::ranges::all_of(row, [](char32_t unit) { return unit <= 0xffff; });
    try {
      using std::filesystem::path;
      value.array.texts.push_back(is_utf16 ? path(std::u16string(row.begin(), row.end()))
                                           : path(row));
    } catch (const std::filesystem::filesystem_error&) {
      throw input_error(subject + " holds characters that are not UTF-16");
    }
  }
  return value;
}

matlab_value matlab_cells(const std::vector<index_t>& shape,
                          const std::function<matlab_value(index_t)>& cell,
                          const std::string& subject) {
  const index_t count = values_in(shape, subject);
  require(count <= max_matlab_cells, subject, " has more than ", max_matlab_cells, " cells");
  array_data all{shape};
  bool has_text = false;
  for (index_t k = 0; k < count; ++k) {
    const matlab_value one = cell(k);
    if (one.is_sparse() || one.array.size() > 1) refuse_matlab_collection(subject);
    const std::vector<double>& number = one.array.numbers;
    has_text = has_text || !one.array.texts.empty();
    all.numbers.push_back(number.empty() ? NAN : number[0]);
    all.texts.push_back(!number.empty()           ? text(number[0])
                        : one.array.texts.empty() ? ""
                                                  : one.array.texts[0]);
  }
  if (has_text)
    all.numbers.clear();
  else
    all.texts.clear();
  return {std::move(all)};
}

void refuse_matlab_object(const std::string& subject) {
  throw input_error(subject +
                    " is an object, such as a table, a string or a graph: save what table2array, "
                    "cellstr or adjacency gives, or use writetable");
}

void refuse_matlab_complex(const std::string& subject) {
  throw input_error(subject + " holds complex numbers: save real(...) or abs(...)");
}

void refuse_matlab_collection(const std::string& subject) {
  throw input_error(subject +
                    " is an array of structs, or of cells that hold arrays: save the one that you "
                    "need as a variable");
}

std::unique_ptr<array_file> matlab_arrays(std::vector<matlab_variable> variables,
                                          const byte_source& source) {
  return std::make_unique<matlab_file>(std::move(variables), source);
}

}  // namespace rhodes::detail
