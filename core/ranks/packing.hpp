// Values as the bytes of a message between ranks, which all run the same build.
#pragma once

#include <cstring>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace rhodes::detail {

class packer {
 public:
  /// Each is trivially copyable, or a string or a vector of such values.
  template <class... Values>
  packer& put(const Values&... values) {
    (put_one(values), ...);
    return *this;
  }
  [[nodiscard]] std::string take() { return std::move(bytes_); }

 private:
  template <class X>
  void put_one(const X& value) {
    if constexpr (std::is_trivially_copyable_v<X>) {
      bytes_.append(reinterpret_cast<const char*>(&value), sizeof value);
    } else if constexpr (std::is_trivially_copyable_v<typename X::value_type>) {
      put_one(value.size());
      bytes_.append(reinterpret_cast<const char*>(value.data()), value.size() * sizeof value[0]);
    } else {
      put_one(value.size());
      for (const auto& each : value) put_one(each);
    }
  }

  std::string bytes_;
};

/// Gives back what a `packer` was given, in the same order and types.
class unpacker {
 public:
  explicit unpacker(std::string_view bytes) : left_(bytes) {}

  template <class X>
  [[nodiscard]] X get() {
    X value{};
    if constexpr (std::is_trivially_copyable_v<X>)
      take(&value, sizeof value);
    else
      append_to(value);
    return value;
  }

  template <class List>
  void append_to(List& list) {
    using X = typename List::value_type;
    const std::size_t first = list.size();
    list.resize(first + get<std::size_t>());
    if constexpr (std::is_trivially_copyable_v<X>) {
      take(list.data() + first, (list.size() - first) * sizeof(X));
    } else {
      for (std::size_t k = first; k < list.size(); ++k) list[k] = get<X>();
    }
  }

 private:
  void take(void* to, std::size_t bytes) {
    if (bytes > 0) std::memcpy(to, left_.data(), bytes);
    left_.remove_prefix(bytes);
  }

  std::string_view left_;
};

}  // namespace rhodes::detail
