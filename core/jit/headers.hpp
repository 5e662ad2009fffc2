// The kernel headers, which the library holds so that it needs no file of its own at run time.
#pragma once

#include <span>
#include <string_view>

namespace rhodes::detail {

struct embedded_header {
  const char* name;  ///< As it is included.
  const char* content;
};

std::span<const embedded_header> embedded_headers();

/// It changes with any of them.
std::string_view embedded_headers_digest();

}  // namespace rhodes::detail
