// What was given for an option: a text, or what Python has in its place.
#pragma once

#include <rhodes/core/errors.hpp>
#include <rhodes/core/math.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace rhodes::run {

/// Each reading throws `input_error`, naming the option, if the value has no such form.
class value {
 public:
  using content = std::variant<std::string, bool, std::uint64_t, double, std::vector<double>,
                               std::vector<std::string>>;

  /// `choices` are the words that `choose` takes, with `|` between them.
  value(std::string name, std::string_view choices, content given)
      : name_(std::move(name)), choices_(choices), given_(std::move(given)) {}

  [[nodiscard]] bool is_text() const { return std::holds_alternative<std::string>(given_); }
  [[nodiscard]] const std::string& word() const;
  [[nodiscard]] double number() const;
  [[nodiscard]] std::vector<double> numbers() const;
  [[nodiscard]] std::uint64_t whole(std::uint64_t most = UINT64_MAX) const;
  [[nodiscard]] bool truth() const;

  void to(double& target) const { target = number(); }
  void to(bool& target) const { target = truth(); }
  void to(int& target) const { target = static_cast<int>(whole(INT32_MAX)); }
  void to(index_t& target) const { target = static_cast<index_t>(whole(INT64_MAX)); }
  void to(std::string& target) const { target = word(); }
  /// "auto" empties it.
  void to(std::optional<bool>& target) const;
  template <class X>
  void to(std::optional<X>& target) const {
    to(target.emplace());
  }
  /// A list grows with each use of its option.
  void to(std::vector<double>& target) const;
  void to(std::vector<std::string>& target) const;

  template <class One>
  void by_field(One& one, std::vector<double>& each) const {
    if (is_list())
      each = numbers();
    else
      one = number();
  }
  /// Numbers go to `listed`, and a text, which may name a file, to `words`.
  void numbers_or_words(std::vector<double>& listed, std::string& words) const;
  /// `meanings` are in the order of the choices.
  template <class X>
  void choose(X& target, std::initializer_list<X> meanings) const {
    target = meanings.begin()[place_among_choices()];
  }

 private:
  [[nodiscard]] bool is_list() const;
  [[nodiscard]] std::size_t place_among_choices() const;
  [[noreturn]] void refuse(std::string_view needed) const;

  std::string name_;
  std::string_view choices_;
  content given_;
};

}  // namespace rhodes::run
