// The one table of options. A new option is a row in options.cpp, which gives it to each call that
// the row names, with its help and its checks.
#pragma once

#include <rhodes/run/description.hpp>
#include <rhodes/run/value.hpp>

namespace rhodes::run {

enum class value_type {
  flag,     ///< It has no value on the command line.
  maybe,    ///< auto, yes or no.
  choice,   ///< One of the option's `choices`.
  whole,    ///< From 0.
  number,   ///< One.
  numbers,  ///< One, or a list; for some options also a text that leads to them.
  times,    ///< A list, to which each use adds.
  word,     ///< Any text.
  file,     ///< A path.
  words,    ///< A text from each use.
  names,    ///< The same, and commas part them too.
};

/// The bit of a family of models.
constexpr unsigned bit_of(family kind) { return 1U << static_cast<unsigned>(kind); }

struct option {
  std::string name;  ///< As Python and C spell it.
  value_type type;
  /// For the help. It is what a new `description` has, or empty.
  std::string usual;
  unsigned calls;     ///< Bits of `call`.
  unsigned families;  ///< Of the models that it applies to.
  void (*store)(description&, const value&);
  std::string help;
  std::string choices{};  ///< With `|` between them.
  std::string needs{};    ///< Another option.
  std::string excludes{};
  std::string alias{};
};

[[nodiscard]] const std::vector<option>& all_options();

/// Whom the option is for, as a heading of the help. Empty if it is for every model.
[[nodiscard]] std::string heading_of(const option& row);

/// The name is not one of the call's options.
class unknown_option : public input_error {
 public:
  using input_error::input_error;
};

/// `-` and `_` are the same in a name.
[[nodiscard]] const option& option_named(const description& job, std::string name);
/// Throws `input_error` for a value of the wrong form.
void give(description& job, const option& row, value::content given);
[[nodiscard]] bool was_given(const description& job, std::string_view name);

/// Throws `input_error` for an option that does not suit the model, or the other options.
void check_options(const description& job, family kind, const std::string& model);

}  // namespace rhodes::run
