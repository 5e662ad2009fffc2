// The names of one model, and which of them each part of it may use.
#pragma once

#include <rhodes/equations/language/model.hpp>
#include <rhodes/equations/language/parser.hpp>

#include <optional>

namespace rhodes::detail::symbolic {

/// Where an expression stands.
struct setting {
  const char* description;  ///< Such as "a start".
  uses allowed;
  bool on_edge = false;  ///< Whether it needs an end for what a node has.
};

/// Its functions throw `input_error`, showing the place.
class scope : public vocabulary {
 public:
  scope(family kind, terms& all);

  /// A user's name takes the place of a built-in one, other than t.
  void declare(const source_span& name, symbol meaning);
  /// It is parsed when it is first used.
  void define(const source_span& name, const source_span& value);
  /// After all names are known.
  void check_names();

  /// A declared name, which must have one of these roles.
  [[nodiscard]] symbol find(const source_span& name, uses wanted, const char* what) const;

  /// It may be a truth.
  id read_any(const source_span& written, const setting& place);
  id read(const source_span& written, const setting& place) {
    return all_.as_number(read_any(written, place));
  }
  /// Of what was parsed from `offset` on.
  void check(id root, const source_span& written, std::size_t offset, const setting& place);

  /// All that has been checked.
  [[nodiscard]] const std::vector<id>& roots() const { return roots_; }

  id value_of(std::string_view name) override;
  id call(std::string_view name, std::vector<id> arguments) override;

 private:
  struct meaning {
    source_span name;
    std::optional<symbol> is{};
    source_span definition{};
    id value = -1;
    bool is_being_read = false;
  };

  void add(const source_span& name, meaning made);
  id value_of(meaning& known);
  std::optional<id> at_an_end(std::string_view name);
  [[nodiscard]] std::string name_of(symbol which) const;

  family family_;
  terms& all_;
  std::map<std::string, meaning, std::less<>> declared_;
  std::map<std::string, symbol, std::less<>> built_in_;
  std::vector<id> roots_;
};

}  // namespace rhodes::detail::symbolic
