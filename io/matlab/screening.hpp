#pragma once

#include <rhodes/io/input/byte_source.hpp>

namespace rhodes::detail {

/// A MAT-file of version 5 that matio can be trusted with. The library allocates what a header
/// claims, recurses without a limit, and reads a short array as if it were whole.
struct screened_mat_file {
  /// Uncompressed, and without the objects.
  std::string bytes;
  index_t variables = 0;
  std::vector<std::string> objects;
};

/// Checks each element's size against its shape, and the limits. Throws `input_error`.
screened_mat_file screen_mat_file(byte_source& source);

}  // namespace rhodes::detail
