// The terms of a loss, added up over saves with a thread for each member and site.
#pragma once

#include <rhodes/core/device/kernels.hpp>
#include <rhodes/core/math.hpp>

namespace rhodes::detail {

inline constexpr int max_loss_operands = 16;

/// Some consecutive rows of a batch: row after row, and in each member after member.
template <class T>
struct recent_rows {
  T* values = nullptr;
  index_t first = 0;  ///< Its number among all rows.
  index_t members = 0;
  index_t width = 0;
  index_t first_member = 0;
  index_t first_counted = 0;     ///< Earlier ones are left out of statistics.
  const double* made = nullptr;  ///< How many rows each member of the whole has.

  [[nodiscard]] RHODES_INLINE T* of(index_t row, index_t member) const {
    return values + ((row - first) * members + member) * width;
  }
  [[nodiscard]] RHODES_INLINE index_t begin() const { return max(first, first_counted); }
  [[nodiscard]] RHODES_INLINE index_t end(index_t member) const {
    return static_cast<index_t>(made[first_member + member]);
  }
};

/// A quantity in the rows, or else data with a row for each save.
struct loss_operand {
  index_t offset = 0;
  index_t width = 1;
  const double* data = nullptr;
};

template <class T>
struct loss_arguments {
  recent_rows<T> rows;
  index_t sites = 1;
  double* sums = nullptr;
  loss_operand operands[max_loss_operands] = {};
};

/// `Loss::term` takes `Loss::count` values. Where data have a gap there is no term.
template <class Loss, class T>
struct adding_loss : loss_arguments<T> {
  RHODES_INLINE void operator()(index_t i) const {
    const recent_rows<T>& rows = this->rows;
    const index_t member = i / this->sites;
    const index_t site = i % this->sites;
    double& sum = this->sums[rows.first_member * this->sites + i];
    for (index_t row = rows.begin(); row < rows.end(member); ++row) {
      double values[Loss::count];
      bool is_gap = false;
      for (int k = 0; k < Loss::count; ++k) {
        const loss_operand& each = this->operands[k];
        const index_t column = each.width > 1 ? site : 0;
        values[k] = each.data != nullptr ? each.data[row * each.width + column]
                                         : rows.of(row, member)[each.offset + column];
        is_gap = is_gap || (each.data != nullptr && is_nan(values[k]));
      }
      if (!is_gap) sum += Loss::term(values);
    }
  }
};

}  // namespace rhodes::detail
