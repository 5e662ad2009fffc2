#include <rhodes/rhs/network/formulations/cpu_products.hpp>

#include <rhodes/rhs/network/cpu_ranges.hpp>
#include <rhodes/rhs/network/sum_but_one.hpp>

namespace rhodes::detail {
namespace {

/// Column c is part c % width of member c / width.
template <real T>
struct dense_product {
  static constexpr int rows = cpu_panel_rows<T>;
  /// Their running sums fill the registers that there are.
  static constexpr int max_columns = 4;
  /// One running sum over a long row would round more.
  static constexpr int run_length = 256;

  panelled_matrix<T> matrix;
  int width;
  const T* messages;
  T* sums;

  [[nodiscard]] index_t start_of(index_t column) const {
    return column / width * matrix.size * width + column % width;
  }

  template <int Columns>
  void add_run(const T* panel, const T* const* in, int first, T (&totals)[Columns][rows]) const {
    T running[Columns][rows] = {};
    const int end = min(first + run_length, matrix.size);
    for (index_t j = first; j < end; ++j) {
#pragma GCC unroll 4
      for (int c = 0; c < Columns; ++c) {
        const T message = in[c][j * width];
#pragma omp simd
        for (int r = 0; r < rows; ++r) running[c][r] += panel[j * rows + r] * message;
      }
    }
    for (int c = 0; c < Columns; ++c) {
      for (int r = 0; r < rows; ++r) totals[c][r] += running[c][r];
    }
  }

  template <int Columns>
  void multiply(int first_row, index_t column, index_t end) const {
    for (; column + Columns <= end; column += Columns) {
      const T* in[Columns];
      for (int c = 0; c < Columns; ++c) in[c] = messages + start_of(column + c);
      T totals[Columns][rows] = {};
      for (int first = 0; first < matrix.size; first += run_length)
        add_run(matrix.entries + matrix.place(first_row, 0), in, first, totals);
      for (int c = 0; c < Columns; ++c) {
        T* const out = sums + (in[c] - messages);
        for (int row = first_row; row < min(first_row + rows, matrix.size); ++row) {
          T& sum = out[index_t{row} * width] = totals[c][row - first_row];
          matrix.mend(sum, row, in[c], width);
        }
      }
    }
    if constexpr (Columns > 1) multiply<Columns / 2>(first_row, column, end);
  }
};

}  // namespace

template <real T>
void cpu_products<T>::sparse(const context& ctx, const adjacency<T>& rows, int width,
                             const T* messages, T* sums) {
  const auto sum_rows = [=](int first, int last, const auto& row_sum) {
    for (int k = 0; k < width; ++k) {
      for (int node = first; node < last; ++node) {
        const int slot = rows.first_link(node);
        const auto message = [&](int i) {
          return messages[index_t{rows.sources[slot + i]} * width + k];
        };
        sums[index_t{node} * width + k] = row_sum(node, slot, message);
      }
    }
  };
  const auto weigh_row = [rows](int node, int slot, const auto& message) {
    return rows.weight(slot, node) * sum_in_lanes<T>(rows.degree(node), message);
  };
  const auto weigh_links = [rows](int node, int slot, const auto& message) {
    return sum_in_lanes<T>(rows.degree(node),
                           [&](int i) { return rows.weights[slot + i] * message(i); });
  };
  share_by_work(ctx, rows.nodes, item_work::of_rows(rows, 1), [&](int first, int last) {
    vectorised([&] {
      // A tile's links are still in the cache for its next part.
      for (int from = first; from < last; from += tuning::cpu_tile) {
        const int to = min(last, from + tuning::cpu_tile);
        if (rows.weights == nullptr || rows.weights_by_row)
          sum_rows(from, to, weigh_row);
        else
          sum_rows(from, to, weigh_links);
      }
    });
  });
}

template <real T>
void cpu_products<T>::complete(const context& ctx, const adjacency<T>& rows, int width,
                               const T* messages, T* sums) {
  for (int k = 0; k < width; ++k) {
    sum_but_one total{};
    for (index_t j = 0; j < rows.nodes; ++j) total += sum_but_one::of(messages[j * width + k]);
    for_each_range(ctx, rows.nodes, tuning::cpu_grain, [&](index_t first, index_t last) {
      for (auto node = static_cast<int>(first); node < last; ++node) {
        const index_t at = index_t{node} * width + k;
        sums[at] = received_from_all(rows, node, total, messages[at]);
      }
    });
  }
}

template <real T>
void cpu_products<T>::dense(const context& ctx, const panelled_matrix<T>& matrix, int width,
                            index_t members, const T* messages, T* sums) {
  using product = dense_product<T>;
  const product all{matrix, width, messages, sums};
  const index_t columns = members * width;
  const index_t grain = divide_up(tuning::cpu_grain, columns * matrix.size);
  for_each_range(ctx, divide_up(matrix.size, product::rows), grain,
                 [&all, columns](index_t first, index_t last) {
                   for (auto panel = static_cast<int>(first); panel < last; ++panel)
                     all.template multiply<product::max_columns>(panel * product::rows, 0, columns);
                 });
}

template struct cpu_products<float>;
template struct cpu_products<double>;

}  // namespace rhodes::detail
