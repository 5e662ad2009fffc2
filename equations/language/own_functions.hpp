// The entries under [functions]. A call is written out with its arguments in place.
#pragma once

#include <rhodes/equations/language/parser.hpp>

namespace rhodes::detail::symbolic {

class own_functions {
 public:
  /// `heading` is such as "hill(x, K)". Throws `input_error`, showing the place.
  void define(const source_span& heading, const source_span& body);

  [[nodiscard]] bool has(std::string_view name) const { return all_.contains(name); }
  [[nodiscard]] std::vector<std::string> names() const;
  /// The body may use the names of `outer` too.
  id call(std::string_view name, const std::vector<id>& arguments, terms& all, vocabulary& outer);

 private:
  struct function {
    std::vector<std::string> arguments;
    source_span body;
    std::map<std::vector<id>, id> calls{};
    bool is_being_read = false;
  };

  std::map<std::string, function, std::less<>> all_;
  std::size_t bytes_read_ = 0;
};

}  // namespace rhodes::detail::symbolic
