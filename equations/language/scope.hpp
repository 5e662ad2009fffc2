// The names of one model, and which of them each part of it may use.
#pragma once

#include <rhodes/equations/language/own_functions.hpp>
#include <rhodes/rhs/symbolic/model.hpp>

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
  /// Calls add their reductions and their delays to `model`.
  explicit scope(written_model& model);

  /// A user's name takes the place of a built-in one, other than t.
  void declare(const source_span& name, symbol meaning);
  /// The variable is the real part, and the next one the imaginary.
  void declare_complex(const source_span& name, symbol real);
  /// It is parsed when it is first used.
  void define(const source_span& name, const source_span& value);
  void define(const source_span& name, id value);
  own_functions& functions() { return functions_; }
  /// After all names are known.
  void check_names();

  /// Empty if it is unknown or a definition.
  [[nodiscard]] std::optional<symbol> declared(std::string_view name) const;
  [[nodiscard]] bool knows(std::string_view name) const { return declared_.contains(name); }
  /// A declared name, which must have one of these roles.
  [[nodiscard]] symbol find(const source_span& name, uses wanted, const char* what) const;
  /// The same, or both parts of a complex one.
  [[nodiscard]] std::vector<symbol> find_parts(const source_span& name, uses wanted,
                                               const char* what) const;

  /// It may be a truth.
  id read_any(const source_span& written, const setting& place);
  id read(const source_span& written, const setting& place) {
    return all_.as_number(read_any(written, place));
  }
  /// Its real part, and if there are two its imaginary part.
  std::vector<id> read_parts(const source_span& written, const setting& place, std::size_t count);
  /// Of what was parsed from `offset` on.
  void check(id root, const source_span& written, std::size_t offset, const setting& place,
             bool may_be_complex = false);

  /// All that has been checked.
  [[nodiscard]] const std::vector<id>& roots() const { return roots_; }
  /// The values of all definitions, which a run may save whether or not an equation reads them.
  [[nodiscard]] std::vector<id> definitions() const;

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
  [[noreturn]] void refuse_unknown(std::string_view name) const;
  [[nodiscard]] std::string name_of(symbol which, id root) const;

  written_model& model_;
  family family_;
  terms& all_;
  own_functions functions_;
  std::map<std::string, meaning, std::less<>> declared_;
  std::map<std::string, symbol, std::less<>> built_in_;
  bool has_complex_ = false;
  std::vector<id> roots_;
};

}  // namespace rhodes::detail::symbolic
