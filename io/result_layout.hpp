// What a result file holds: rows of variables, and what describes them.
#pragma once

#include <rhodes/integrators/options.hpp>
#include <rhodes/rhs/network/graph.hpp>
#include <rhodes/rhs/rhs.hpp>

#include <map>
#include <variant>

namespace rhodes {

/// Its places are called by their names, or else their ids, or else their numbers from 0.
struct result_axis {
  std::string name;
  index_t size = 0;
  std::vector<double> positions{};  ///< HDF5's coordinates, in place of those.
  std::vector<std::string> names{};
  std::vector<index_t> ids{};

  [[nodiscard]] std::string label(index_t place) const {
    return !names.empty() ? names[place] : std::to_string(ids.empty() ? place : ids[place]);
  }
};

/// A named part of each row.
struct result_variable {
  std::string name;
  std::vector<std::string> axes{};  ///< The last is fastest. With none it is one number.
  bool is_reserved = false;         ///< Where two have one name, the other gets a `_` at its end.
};

/// Values that are known in advance. A '/' in the name makes a group.
struct result_array : result_variable {
  std::vector<double> values{};
};

/// All that a `result_writer` needs before the first row.
struct result_layout {
  /// The columns before the variables: one or two.
  std::vector<std::string> leading{"t"};
  std::vector<result_variable> variables{};
  std::vector<result_axis> axes{};
  bool single_precision = false;
  /// How many rows there will be; with `may_end_early`, at most. If that proves wrong, HDF5 has to
  /// copy them.
  index_t rows = 0;
  bool may_end_early = false;

  // Only HDF5 holds the rest.
  /// Axes that the rows fill in order, named as leading columns; a second takes its positions from
  /// its column. With none, the first leading column is their axis.
  std::vector<std::string> row_axes{};
  std::vector<result_array> arrays{};
  std::map<std::string, std::variant<std::string, double, index_t>> attributes{};

  /// Throws `input_error` if there is none of this name.
  [[nodiscard]] const result_axis& axis(std::string_view name) const;
  [[nodiscard]] index_t size_of(const result_variable& variable) const;
  /// The values in a row, without the leading ones.
  [[nodiscard]] index_t width() const;
  /// Such as x[alice], k[3->17] or u[row][column].
  [[nodiscard]] std::string column_name(const result_variable& variable, index_t place) const;
};

/// For the saves of `solve(model, x, span, options, …)`: the model's fields and parameters, and the
/// method. A network's `topology` names its nodes.
template <real T>
[[nodiscard]] result_layout layout_of_result(const rhs<T>& model, time_span span,
                                             const solve_options& options,
                                             const graph* topology = nullptr);

}  // namespace rhodes
