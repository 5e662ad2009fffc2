// Finds which edge each row of a table belongs to, by what its other columns hold.
#pragma once

#include <rhodes/io/read_delays.hpp>

#include <optional>

namespace rhodes::detail {

/// The column or array `options.part` as the weights of the edges that the file names beside it: in
/// two columns of any names, or in one such as a->b. None if it names no edges of `topology`.
/// Throws `input_error` if that can be read two ways.
std::optional<graph> read_labelled_edges(const std::filesystem::path& path, const graph& topology,
                                         const delay_file_options& options);

}  // namespace rhodes::detail
