// Values and masks given as short texts, as on the command line, that may name a file.
#pragma once

#include <rhodes/equations/grid_words.hpp>
#include <rhodes/equations/value_words.hpp>
#include <rhodes/io/read_values.hpp>

namespace rhodes::detail {

/// `count` values from a number, a list, a distribution or a file. Each `name` draws from a random
/// stream of its own, so adding one option does not change what another draws.
std::vector<double> values_from(const std::string& specification, std::string_view name,
                                index_t count, std::uint64_t seed, value_file_options reading);
/// The same, of which it gives only a rank's items. A file is read whole.
std::vector<double> values_from(const std::string& specification, std::string_view name,
                                const numbering& own, std::uint64_t seed,
                                value_file_options reading);

/// Empty if there is none.
std::vector<std::uint8_t> mask_of(const grid_description& given, value_file_options reading);

}  // namespace rhodes::detail
