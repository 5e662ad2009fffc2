#pragma once

#include <rhodes/core/compiler.hpp>
#include <rhodes/core/errors.hpp>

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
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

  /// An entry. A split model's long arrays stay in their file or on their ranks until asked for.
  class stored {
   public:
    using reader = std::function<void(index_t first, index_t count, void* to)>;

    explicit stored(entry values);
    /// `blank` is an empty array of numbers, and says their kind.
    stored(entry blank, index_t size, reader read);

    /// The index of its alternative in `entry`.
    [[nodiscard]] std::size_t kind() const { return kind_; }
    [[nodiscard]] index_t size() const { return size_; }
    [[nodiscard]] bool is_in_memory() const;
    /// Brings all of it into memory.
    [[nodiscard]] const entry& whole() const;
    /// Throws `input_error` unless it has these numbers, of this kind.
    template <class X>
    void read(index_t first, index_t count, X* to) const {
      read_bytes(entry(std::vector<X>()).index(), first, count, to);
    }

   private:
    void read_bytes(std::size_t kind, index_t first, index_t count, void* to) const;

    mutable std::mutex mutex_;
    mutable entry values_;
    mutable reader read_;
    std::size_t kind_;
    index_t size_;
  };
  using entry_map = std::map<std::string, std::shared_ptr<const stored>, std::less<>>;

  /// Of the state; in a sweep, one that the members in hand have passed.
  [[nodiscard]] double time() const { return number("time"); }
  /// Whether the run had ended.
  [[nodiscard]] bool is_finished() const { return number("finished") != 0; }

  void put(const std::string& name, entry values) {
    put(name, std::make_shared<const stored>(std::move(values)));
  }
  void put(const std::string& name, std::shared_ptr<const stored> values) {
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
  [[nodiscard]] const stored& find(std::string_view name) const {
    const auto found = entries_.find(name);
    if (found == entries_.end() || found->second->kind() != entry(Kind()).index()) refuse(name);
    return *found->second;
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
