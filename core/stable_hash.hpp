#pragma once

#include <bit>
#include <cstdint>

namespace rhodes::detail {

/// Of a sequence of whole numbers. Checkpoints hold it, so it is the same in every build.
class stable_hash {
 public:
  void add(std::uint64_t word) { sum_ = (std::rotl(sum_, 23) ^ word) * 0x9E3779B97F4A7C15 + 1; }
  /// Only its leading digits count, since another machine may round it otherwise.
  void add_rounded(double value) { add(std::bit_cast<std::uint32_t>(static_cast<float>(value))); }
  /// Zero while nothing has been added.
  [[nodiscard]] std::uint64_t value() const { return sum_; }

 private:
  std::uint64_t sum_ = 0;
};

}  // namespace rhodes::detail
