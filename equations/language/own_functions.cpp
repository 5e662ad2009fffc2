#include <rhodes/equations/language/own_functions.hpp>

#include <rhodes/core/errors.hpp>
#include <rhodes/core/strings.hpp>
#include <rhodes/equations/language/tokens.hpp>
#include <rhodes/expressions/functions.hpp>

#include <algorithm>
#include <functional>

namespace rhodes::detail::symbolic {
namespace {

constexpr std::size_t max_bytes_written_out = 1 << 22;

class with_arguments final : public vocabulary {
 public:
  with_arguments(vocabulary& outer, const std::vector<std::string>& names,
                 const std::vector<id>& values)
      : outer_(outer), names_(names), values_(values) {
    nesting = outer.nesting + 1;
  }

  id value_of(std::string_view name) override {
    const auto found = std::ranges::find(names_, name);
    if (found != names_.end()) return values_[found - names_.begin()];
    return as_deep([&] { return outer_.value_of(name); });
  }
  id call(std::string_view name, std::vector<id> arguments) override {
    return as_deep([&] { return outer_.call(name, std::move(arguments)); });
  }

 private:
  id as_deep(const std::function<id()>& read) {
    std::swap(nesting, outer_.nesting);
    const id found = read();
    std::swap(nesting, outer_.nesting);
    return found;
  }

  vocabulary& outer_;
  const std::vector<std::string>& names_;
  const std::vector<id>& values_;
};

}  // namespace

void own_functions::define(const source_span& heading, const source_span& body) {
  const std::vector<token> words = tokens_of(heading, 0);
  function made{{}, body};
  bool is_heading =
      words.size() >= 5 && words.size() % 2 == 1 && words[0].kind == token::form::name;
  for (std::size_t k = 1; is_heading && k + 1 < words.size(); ++k) {
    const std::string_view word = words[k].spelling;
    is_heading = k % 2 == 0 ? words[k].kind == token::form::name
                            : word == (k == 1                  ? "("
                                       : k + 2 == words.size() ? ")"
                                                               : ",");
    if (k % 2 == 1 || !is_heading) continue;
    if (std::ranges::count(made.arguments, word) > 0)
      heading.refuse("the argument " + in_quotes(word) + " stands twice", words[k].offset);
    made.arguments.emplace_back(word);
  }
  if (!is_heading) heading.refuse("a function's key has its arguments, as in \"hill(x, K)\"");
  static_cast<void>(tokens_of(body, 0));
  if (!all_.emplace(words[0].spelling, std::move(made)).second)
    heading.refuse("the function " + in_quotes(words[0].spelling) + " is defined twice");
}

std::vector<std::string> own_functions::names() const {
  std::vector<std::string> names;
  names.reserve(all_.size());
  for (const auto& [name, each] : all_) names.push_back(name);
  return names;
}

id own_functions::call(std::string_view name, const std::vector<id>& arguments, terms& all,
                       vocabulary& outer) {
  function& called = all_.find(name)->second;
  const auto count = static_cast<int>(called.arguments.size());
  check_count(name, arguments, count, count);
  if (const auto found = called.calls.find(arguments); found != called.calls.end())
    return found->second;
  if (called.is_being_read) throw parse_error(in_quotes(name) + " is defined in terms of itself");
  bytes_read_ += called.body.words.size();
  if (bytes_read_ > max_bytes_written_out) {
    throw parse_error(text("written out, the calls of functions take more than ",
                           bytes_text(max_bytes_written_out)));
  }
  called.is_being_read = true;
  with_arguments inner(outer, called.arguments, arguments);
  const id value = parse(called.body, all, inner);
  called.is_being_read = false;
  return called.calls[arguments] = value;
}

}  // namespace rhodes::detail::symbolic
