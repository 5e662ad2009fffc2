#pragma once

#include <rhodes/core/compiler.hpp>

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <variant>
#include <vector>

namespace rhodes::detail {

/// Files number the kinds in this order.
using entry_values =
    std::variant<std::string, std::vector<std::int32_t>, std::vector<std::int64_t>,
                 std::vector<float>, std::vector<double>, std::vector<std::string>>;

/// An entry. A split model's long arrays stay in their file or on their ranks until asked for.
class stored_entry {
 public:
  using reader = std::function<void(index_t first, index_t count, void* to)>;

  explicit stored_entry(entry_values values);
  /// `blank` is an empty array of numbers, and says their kind.
  stored_entry(entry_values blank, index_t size, reader read);

  /// The index of its alternative in `entry_values`.
  [[nodiscard]] std::size_t kind() const { return kind_; }
  [[nodiscard]] index_t size() const { return size_; }
  [[nodiscard]] bool is_in_memory() const;
  /// Brings all of it into memory.
  [[nodiscard]] const entry_values& whole() const;
  /// Throws `input_error` unless it has these numbers, of this kind.
  template <class X>
  void read(index_t first, index_t count, X* to) const {
    read_bytes(entry_values(std::vector<X>()).index(), first, count, to);
  }

 private:
  void read_bytes(std::size_t kind, index_t first, index_t count, void* to) const;

  mutable std::mutex mutex_;
  mutable entry_values values_;
  mutable reader read_;
  std::size_t kind_;
  index_t size_;
};

using entry_map = std::map<std::string, std::shared_ptr<const stored_entry>, std::less<>>;

}  // namespace rhodes::detail
