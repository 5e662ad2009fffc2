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
          matrix.mend(sum, row, [&](int j) { return in[c][index_t{j} * width]; });
        }
      }
    }
    if constexpr (Columns > 1) multiply<Columns / 2>(first_row, column, end);
  }
};

/// Scalar loads beat a vector's gather, so the links are unrolled and only the parts share one.
template <real T>
struct listed_product {
  static constexpr int run_length = 16;

  adjacency<T> rows;
  index_t width;
  const T* messages;
  T* sums;

  template <bool ByLink, int Parts>
  [[nodiscard]] vec<T, Parts> sum_of_run(index_t slot, index_t count, index_t part) const {
    vec<T, Parts> sum{};
#pragma GCC unroll 16
    for (int i = 0; i < run_length; ++i) {
      if (i == count) break;
      const T* const message = messages + rows.sources[slot + i] * width + part;
      for (int k = 0; k < Parts; ++k)
        sum[k] += ByLink ? rows.weights[slot + i] * message[k] : message[k];
    }
    return sum;
  }

  template <bool ByLink, int Parts = 2>
  void multiply(int first, int last, index_t part = 0) const {
    for (; part + Parts <= width; part += Parts) {
      for (int node = first; node < last; ++node) {
        const int start = rows.first_link(node);
        const index_t end = index_t{start} + rows.degree(node);
        double totals[Parts] = {};
        for (index_t slot = start; slot < end; slot += run_length) {
          const vec<T, Parts> sum = sum_of_run<ByLink, Parts>(slot, end - slot, part);
          for (int k = 0; k < Parts; ++k) totals[k] += sum[k];
        }
        const T weight = ByLink ? 1 : rows.weight(start, node);
        for (int k = 0; k < Parts; ++k)
          sums[node * width + part + k] = weight * static_cast<T>(totals[k]);
      }
    }
    if constexpr (Parts > 1) multiply<ByLink, 1>(first, last, part);
  }
};

}  // namespace

template <real T>
void cpu_products<T>::sparse(const context& ctx, const adjacency<T>& rows, int width,
                             const T* messages, T* sums) {
  const listed_product<T> all{rows, width, messages, sums};
  share_by_work(ctx, rows.nodes, item_work::of_rows(rows, 1), [&all](int first, int last) {
    // A tile's links are still in the cache for its next parts.
    for (; first < last; first += tuning::cpu_tile) {
      const int end = min(last, first + tuning::cpu_tile);
      if (all.rows.weights == nullptr || all.rows.weights_by_row)
        all.template multiply<false>(first, end);
      else
        all.template multiply<true>(first, end);
    }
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
