#pragma once

#include <rhodes/core/errors.hpp>
#include <rhodes/integrators/checkpoint/stored.hpp>

namespace rhodes {

/// All that a solve or a sweep needs to go on, as named arrays on the host. Copies share their
/// arrays. <rhodes/io/checkpoint_file.hpp> reads and writes it. Entries of your own go under names
/// that start with "user/".
class checkpoint {
 public:
  /// A `std::string`, or a `std::vector` of `int32_t`, `int64_t`, float, double or `std::string`.
  using entry = detail::entry_values;

  /// Of the state; in a sweep, one that the members in hand have passed.
  [[nodiscard]] double time() const { return number("time"); }
  /// Whether the run had ended.
  [[nodiscard]] bool is_finished() const { return number("finished") != 0; }

  /// Adds an entry, or replaces the one of that name.
  void put(const std::string& name, entry values) {
    put(name, std::make_shared<const detail::stored_entry>(std::move(values)));
  }
  void put(const std::string& name, std::shared_ptr<const detail::stored_entry> values) {
    entries_[name] = std::move(values);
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
    return std::get<Kind>(find<Kind>(name).whole());
  }
  /// The same, to read a part of it.
  template <class Kind>
  [[nodiscard]] const detail::stored_entry& find(std::string_view name) const {
    const auto found = entries_.find(name);
    if (found == entries_.end() || found->second->kind() != entry(Kind()).index()) refuse(name);
    return *found->second;
  }
  /// The same for an entry of one double.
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
  [[nodiscard]] const detail::entry_map& entries() const { return entries_; }

 private:
  [[noreturn]] static void refuse(std::string_view name) {
    throw input_error("the checkpoint has no fitting entry " + detail::in_quotes(name));
  }

  detail::entry_map entries_;
};

}  // namespace rhodes
