#pragma once

#include <rhodes/io/input/array_file.hpp>
#include <rhodes/io/read_table.hpp>
#include <rhodes/io/read_values.hpp>
#include <rhodes/io/tables/text_table.hpp>

namespace rhodes::detail {

std::vector<double> read_text_values(text_file& file, const value_file_options& options);
/// Of several columns, with a row for each node.
std::vector<double> read_value_table(text_table& table, const value_file_options& options);
std::vector<double> read_array_values(array_file& arrays, const byte_source& source,
                                      const value_file_options& options);

/// How a message names the option that chooses among columns.
inline constexpr const char* choose_data =
    ": choose the columns with --columns X,...,Y (`columns` in C++)";
/// Whether a column of this name would label the rows, and hold no quantity.
bool names_row_labels(std::string_view name);

data_table read_text_columns(text_file& file, const table_file_options& options);
data_table read_array_table(array_file& arrays, const byte_source& source,
                            const table_file_options& options);
/// Which of a table's `width` columns the options name; empty if they name none.
std::vector<std::size_t> chosen_columns(const std::string& file,
                                        const std::vector<std::string>& header, std::size_t width,
                                        const table_file_options& options);

}  // namespace rhodes::detail
