#pragma once

#include <rhodes/linalg/dense/shape.hpp>

#include <vector>

namespace rhodes::detail {

/// Checks the operands of one call, the outputs last. Every member throws `input_error`.
class operands {
 public:
  operands(const context& ctx, index_t count) : context_(ctx), count_(count) {
    regions_.reserve(8);
  }

  /// Returns the input with as many members as the call: if it has one, they all share it.
  template <class T>
  linalg::batch<const T> read(linalg::batch<const T> a, const char* what, int rows, int columns) {
    require(a.count == count_ || a.count == 1, what, " has ", a.count,
            " members, but the result has ", count_, ". Give as many, or one for all");
    note(a, what, rows, columns, false);
    if (a.count != count_) a.stride = 0;
    a.count = count_;
    return a;
  }

  /// It may be the very same batch as `replaced`, the input last read, and must not overlap
  /// anything else.
  template <class T>
  void write(const linalg::batch<T>& out, const char* what, int rows, int columns,
             const linalg::batch<const T>& replaced = {}) {
    require(out.count == count_, what, " has ", out.count, " members, but ", count_, " are needed");
    const bool in_place = out.data == replaced.data && out.row_step == replaced.row_step &&
                          out.column_step == replaced.column_step &&
                          (out.stride == replaced.stride || count_ == 1);
    note(out, what, rows, columns, true, in_place);
  }

  /// A vector with `each` values for every member.
  template <class T>
  void write(view<T> out, const char* what, int each = 1) {
    require(out.size() == count_ * each, what, " has ", out.size(), " values, but ", count_ * each,
            " are needed");
    write(gapless(out, count_, each, 1), what, each, 1);
  }

 private:
  struct region {
    view<const char> bytes;
    const char* what;
  };

  template <class T>
  void note(const linalg::batch<T>& a, const char* what, int rows, int columns, bool is_output,
            bool replaces_last = false) {
    require(a.rows == rows && a.columns == columns && rows > 0 && columns > 0, what, " is ", a.rows,
            " by ", a.columns, ", but must be ", rows, " by ", columns, " and not empty");
    require(a.stride >= 0 && (a.is_column_major() || a.transposed().is_column_major()), what,
            " is neither row-major nor column-major");
    const view<const T> values = extent_of(a);
    if (!replaces_last) require_memory(context_, values, what);
    const view<const char> bytes(reinterpret_cast<const char*>(values.data()),
                                 values.size() * sizeof(T));
    for (std::size_t i = 0; is_output && i + (replaces_last ? 1 : 0) < regions_.size(); ++i) {
      require(!overlap(bytes, regions_[i].bytes), what, " overlaps ", regions_[i].what,
              ": give it memory of its own, or exactly that of the input that it replaces");
    }
    regions_.push_back({bytes, what});
  }

  const context& context_;
  index_t count_;
  std::vector<region> regions_;
};

}  // namespace rhodes::detail
