#pragma once

#include <rhodes/core/compiler.hpp>
#include <rhodes/core/errors.hpp>

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <variant>
#include <vector>

namespace rhodes {

/// All that a solve or a sweep needs to go on, as named arrays on the host. Copies share their
/// arrays. <rhodes/io/checkpoint_file.hpp> reads and writes it. Entries of your own go under names
/// that start with "user/".
class checkpoint {
 public:
  /// Files number the kinds in this order.
  using entry = std::variant<std::string, std::vector<std::int32_t>, std::vector<std::int64_t>,
                             std::vector<float>, std::vector<double>, std::vector<std::string>>;
  using entry_map = std::map<std::string, std::shared_ptr<const entry>, std::less<>>;

  /// Of the state; in a sweep, one that the members in hand have passed.
  [[nodiscard]] double time() const { return number("time"); }
  /// Whether the run had ended.
  [[nodiscard]] bool is_finished() const { return number("finished") != 0; }

  void put(const std::string& name, entry values) {
    entries_[name] = std::make_shared<const entry>(std::move(values));
  }
  void put(const std::string& name, double number) { put(name, std::vector{number}); }
  /// Takes over all entries of `other`.
  void put_all(const checkpoint& other) {
    for (const auto& [name, values] : other.entries_) entries_[name] = values;
  }

  [[nodiscard]] bool has(std::string_view name) const { return entries_.contains(name); }
  /// Throws `input_error` unless there is such an entry, of this kind.
  template <class Kind>
  [[nodiscard]] const Kind& get(std::string_view name) const {
    const auto found = entries_.find(name);
    const Kind* values = found != entries_.end() ? std::get_if<Kind>(found->second.get()) : nullptr;
    if (values == nullptr) refuse(name);
    return *values;
  }
  [[nodiscard]] double number(std::string_view name) const {
    const auto& values = get<std::vector<double>>(name);
    if (values.size() != 1) refuse(name);
    return values[0];
  }
  /// The entries whose names start so.
  [[nodiscard]] checkpoint under(std::string_view prefix) const {
    checkpoint part;
    for (auto each = entries_.lower_bound(prefix);
         each != entries_.end() && each->first.starts_with(prefix); ++each)
      part.entries_.insert(*each);
    return part;
  }
  /// The same, with `replacement` in place of that start.
  [[nodiscard]] checkpoint moved(std::string_view prefix, const std::string& replacement) const {
    checkpoint part;
    for (const auto& [name, values] : under(prefix).entries_)
      part.entries_[replacement + name.substr(prefix.size())] = values;
    return part;
  }
  [[nodiscard]] const entry_map& entries() const { return entries_; }

 private:
  [[noreturn]] static void refuse(std::string_view name) {
    throw input_error("the checkpoint has no fitting entry " + detail::in_quotes(name));
  }

  entry_map entries_;
};

}  // namespace rhodes
