// What MATLAB's files of version 5 and of version 7.3 have in common.
#pragma once

#include <rhodes/io/input/array_file.hpp>

namespace rhodes::detail {

/// Of structs and cells within one another.
inline constexpr int max_matlab_nesting = 64;
/// Of a cell array.
inline constexpr index_t max_matlab_cells = 1'000'000;

/// A power flow's tables do not say which quantity couples two buses.
inline constexpr const char* matpower_refusal =
    " is a MATPOWER case, which cannot be read: save the branches that are in service as a table "
    "with the columns source, target and weight, where the weight is your model's coupling";

/// As MATLAB stores it, with the first axis fastest.
struct matlab_value {
  array_data array;
  /// Of a sparse matrix: where each column starts among its numbers, and each number's row.
  std::vector<double> starts{};
  std::vector<double> rows{};

  [[nodiscard]] bool is_sparse() const { return !starts.empty(); }
};

/// A variable, or a field of a struct as `outer.inner`.
struct matlab_variable {
  std::string name;
  /// Takes what messages should call it. Throws `input_error` if it is not numbers or text.
  std::function<matlab_value(const std::string& subject)> load;
};

/// A text for each row of a character array, of code points or of UTF-16's units.
matlab_value matlab_characters(const std::vector<index_t>& shape, const std::u32string& units,
                               const std::string& subject);
/// Of cells that each hold one text or one number. If any is text, all become text.
matlab_value matlab_cells(const std::vector<index_t>& shape,
                          const std::function<matlab_value(index_t)>& cell,
                          const std::string& subject);

/// Each throws an `input_error` that says what to save instead.
[[noreturn]] void refuse_matlab_object(const std::string& subject);
[[noreturn]] void refuse_matlab_complex(const std::string& subject);
[[noreturn]] void refuse_matlab_collection(const std::string& subject);

/// In which a row or a column vector has one axis. `source` must outlive the result.
std::unique_ptr<array_file> matlab_arrays(std::vector<matlab_variable> variables,
                                          const byte_source& source);

}  // namespace rhodes::detail
