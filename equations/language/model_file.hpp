#pragma once

#include <filesystem>
#include <string>

namespace rhodes::detail {

/// Throws `input_error` for a text of more bytes than a model may have.
void check_size(std::size_t bytes, const std::string& name);

/// The text of a file in UTF-8, UTF-16 with a byte-order mark, or Windows-1252, as lines of UTF-8.
/// It needs none of the libraries behind io/. Throws `input_error`.
std::string read_model_file(const std::filesystem::path& file);

}  // namespace rhodes::detail
