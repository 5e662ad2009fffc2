#pragma once

#include <rhodes/core/compiler.hpp>

#include <filesystem>
#include <vector>

namespace rhodes {

/// The numbers of a text file that holds one column or one row of them, below an optional header.
/// With a `row_length`, it may also hold a grid's rows of that many. Throws `input_error` with the
/// file's name, the line and the cause.
[[nodiscard]] std::vector<double> read_values(const std::filesystem::path& path,
                                              index_t row_length = 0);

}  // namespace rhodes
