// Fixed steps of a sweep whose coupling is a dense product. Each block of a team keeps some rows of
// the matrix in shared memory, with those nodes of the team's members. The members form groups of
// one tile of columns, and each group has its own warps and barriers, so that one's waits overlap
// with another's work. In a stage a group's nodes send, its blocks meet, and each of its warps
// multiplies a share of the messages by the rows, on the tensor cores and in double.
#pragma once

#include <rhodes/core/device/teams.cuh>
#include <rhodes/rhs/network/jobs.hpp>
#include <rhodes/rhs/network/resident/team_arguments.hpp>

namespace rhodes::detail {

/// Lane 4 g + t has the sources t and t + 4: their columns 2 g and 2 g + 1, and their entries in
/// row g. It gets rows 2 t and 2 t + 1 of the first of those columns, and then of the second.
template <class T>
__device__ __forceinline__ void add_tile_product(double (&sums)[4], const vec<T, 2>& source,
                                                 const vec<T, 2>& later_source,
                                                 const vec<T, 2>& row) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5, %6, %7}, "
      "{%8, %9}, {%0, %1, %2, %3};"
      : "+d"(sums[0]), "+d"(sums[1]), "+d"(sums[2]), "+d"(sums[3])
      : "d"(double{source[0]}), "d"(double{source[1]}), "d"(double{later_source[0]}),
        "d"(double{later_source[1]}), "d"(double{row[0]}), "d"(double{row[1]}));
#endif
}

/// A block's rows of the matrix, and their products with one group's messages.
template <class T>
class group_product {
 public:
  /// All the block's threads call this, and then its barrier.
  __device__ __forceinline__ explicit group_product(const product_team_arguments<T>& arguments)
      : arguments_(arguments), group_(threadIdx.x / threads()) {
    const panelled_matrix<T>& matrix = arguments.matrix;
    constexpr int half = tile_sources / 2;
    for (int i = threadIdx.x; i < rows() * sources(); i += blockDim.x) {
      const int row = i / sources();
      const int source = i % sources();
      const int tile = source / tile_sources * arguments.row_tiles + row / tile_rows;
      const int lane = row % tile_rows * half + source % half;
      const bool is_inside = first_row() + row < matrix.size && source < matrix.size;
      dynamic_shared<T>()[2 * (tile * warp_lanes + lane) + source / half % 2] =
          is_inside ? matrix.entries[matrix.place(first_row() + row, source)] : 0;
    }
  }

  __device__ __forceinline__ int rows() const { return arguments_.row_tiles * tile_rows; }
  __device__ __forceinline__ int first_row() const { return blockIdx.x * rows(); }
  __device__ __forceinline__ int group() const { return blockIdx.y * arguments_.groups + group_; }
  __device__ __forceinline__ int threads() const { return arguments_.warps * warp_lanes; }
  __device__ __forceinline__ int thread() const { return threadIdx.x - group_ * threads(); }

  /// A tile of them lies as a warp's two loads want it.
  __device__ __forceinline__ T& message(int turn, int source, int column) const {
    constexpr int half = tile_sources / 2;
    return messages(turn)[source / half * half * tile_columns +
                          2 * (column / 2 * half + source % half) + column % 2];
  }
  /// So many values for each group lie behind the sums.
  __device__ __forceinline__ T* room_for(int values) const {
    return reinterpret_cast<T*>(sums(arguments_.groups, 0)) + group_ * values;
  }

  /// For all the group's threads, once their messages are written.
  __device__ __forceinline__ void multiply(int turn) const {
    meet();
    if (thread() == 0) meet_in_team(arguments_.barriers + group() * team_barrier_stride);
    meet();
    multiply_tiles<tuning::max_product_row_tiles>(turn);
  }

  __device__ __forceinline__ T sum(int turn, int row, int column) const {
    double found = 0;
#pragma unroll 1
    for (int copy = 0; copy < arguments_.copies; ++copy)
      found += sums(group_, copy)[row * sum_pitch + column];
    auto rounded = static_cast<T>(found);
    arguments_.matrix.mend(rounded, first_row() + row,
                           [&](int source) { return message(turn, source, column); });
    return rounded;
  }

 private:
  using pair = vec<T, 2>;

  __device__ __forceinline__ T* messages(int turn) const {
    return arguments_.messages + (2 * group() + turn) * sources() * tile_columns;
  }
  __device__ __forceinline__ void meet() const { meet_among(threads(), 1 + group_); }
  __device__ __forceinline__ int source_tiles() const {
    return (arguments_.matrix.size + tile_sources - 1) / tile_sources;
  }
  __device__ __forceinline__ int sources() const { return source_tiles() * tile_sources; }
  __device__ __forceinline__ double* sums(int group, int copy) const {
    return reinterpret_cast<double*>(dynamic_shared<T>() + rows() * sources()) +
           (group * arguments_.copies + copy) * rows() * sum_pitch;
  }

  template <int RowTiles>
  __device__ __forceinline__ void multiply_tiles(int turn) const {
    if constexpr (RowTiles > 1) {
      if (arguments_.row_tiles < RowTiles) return multiply_tiles<RowTiles - 1>(turn);
    }
    const int lane = threadIdx.x % warp_lanes;
    const int warp = thread() / warp_lanes;
    double found[RowTiles][4] = {};
    add_products(found, messages(turn) + 2 * lane, warp);
    // The warps take turns where they have too few copies to write to.
    for (int first = 0; first < arguments_.warps; first += arguments_.copies) {
      if (warp >= first && warp < first + arguments_.copies) {
        double* const own = sums(group_, warp - first) + lane % 4 * 2 * sum_pitch + lane / 4 * 2;
#pragma unroll
        for (int i = 0; i < 2 * RowTiles; ++i) {
          double* const to = own + (i / 2 * tile_rows + i % 2) * sum_pitch;
          vec<double, 2> both{found[i / 2][i % 2], found[i / 2][i % 2 + 2]};
          if (first > 0) both += load_packed<vec<double, 2>>(to, 0);
          store_packed(to, 0, both);
        }
      }
      meet();
    }
  }

  template <int RowTiles>
  __device__ __forceinline__ void add_products(double (&found)[RowTiles][4], const T* sent,
                                               int warp) const {
    constexpr int of_tile = tile_sources * tile_columns;
    const int first = warp * source_tiles() / arguments_.warps;
    const T* rows =
        dynamic_shared<T>() + 2 * (first * RowTiles * warp_lanes + threadIdx.x % warp_lanes);
    sent += first * of_tile;
    constexpr int at_once = RowTiles > 2 ? 1 : 4;
#pragma unroll at_once
    for (int left = (warp + 1) * source_tiles() / arguments_.warps - first; left > 0; --left) {
      const pair source = load_packed<pair>(sent, 0);
      const pair later_source = load_packed<pair>(sent + of_tile / 2, 0);
#pragma unroll
      for (int i = 0; i < RowTiles; ++i)
        add_tile_product(found[i], source, later_source, load_packed<pair>(rows, i * warp_lanes));
      sent += of_tile;
      rows += 2 * RowTiles * warp_lanes;
    }
  }

  const product_team_arguments<T>& arguments_;
  int group_;  ///< Within the block.
};

template <class Coupling, class T>
__global__ void __launch_bounds__(max_resident_threads, 1)
    product_team_kernel(const __grid_constant__ product_team_arguments<T> arguments) {
  using value = typename Coupling::value;
  using message = typename Coupling::shown;
  const auto& [network, run, from, to, taps] = arguments.given;
  const adjacency<T>& links = network.links;
  const group_product<T> product(arguments);
  const int rows = min(product.rows(), links.nodes - product.first_row());
  // Each barrier of the team would take these out of the cache.
  __shared__ int degrees[tuning::max_product_row_tiles * tile_rows];
  if (threadIdx.x < rows) degrees[threadIdx.x] = links.degree(product.first_row() + threadIdx.x);
  __syncthreads();
  const int members = arguments.members_in_group;
  if (product.group() * members >= arguments.members) return;

  // A thread has one member, and some of its nodes.
  const int column = product.thread() % members * width<message>;
  const int member = product.group() * members + product.thread() % members;
  const int stride = product.threads() / members;
  const int first = member < arguments.members && product.thread() < stride * members
                        ? product.thread() / members
                        : rows;
  held_equations<equations_of<Coupling>> equations =
      network.equations.template of<equations_of<Coupling>>(min(member, arguments.members - 1));
  const int items = product.rows() * members;
  T* const starts = product.room_for(3 * items * width<value>) + product.thread() % members;
  T* const inputs = starts + items * width<value>;
  T* const sums = inputs + items * width<value>;
  const index_t state = index_t{member} * links.nodes * width<value> + product.first_row();

  const auto site_of = [&](int row, double time) {
    return node_site<T>(product.first_row() + row, degrees[row], time, {});
  };
  const auto send = [&](int row, const value& input, double time, int turn) {
    store_fields(inputs, items, row * members, input);
    message sent = Coupling{{equations, links, nullptr, time}}.show(input, site_of(row, time));
#pragma unroll
    for (int i = 0; i < width<message>; ++i)
      product.message(turn, product.first_row() + row, column + i) = part(sent, i);
  };
  const auto receive = [&](int row, double time, int turn) {
    message heard;
#pragma unroll
    for (int i = 0; i < width<message>; ++i) part(heard, i) = product.sum(turn, row, column + i);
    const Coupling coupling{{equations, links, nullptr, time}};
    const auto input = load_fields<value>(inputs, items, row * members);
    return coupling.derivative(input, coupling.show(input, site_of(row, time)), heard,
                               links.total_weight(product.first_row() + row), site_of(row, time));
  };

#pragma unroll 1
  for (int row = first; row < rows; row += stride) {
    const auto start = load_fields<value>(from + state, links.nodes, row);
    store_fields(starts, items, row * members, start);
    send(row, start, run.time(0, 0), 0);
  }
  for (int number = 0, turn = 0; number < run.count(); ++number) {
#pragma unroll 1
    for (int s = 0; s < run.stages; ++s, turn = 1 - turn) {
      product.multiply(turn);
      const bool is_last = s + 1 == run.stages;
#pragma unroll 1
      for (int row = first; row < rows; row += stride) {
        const value found = receive(row, run.time(number, s), turn);
        const value sum = (s > 0 ? load_fields<value>(sums, items, row * members) : value{}) +
                          run.links[s].to_sum * found;
        const value start = load_fields<value>(starts, items, row * members);
        const value input = is_last ? start + sum : start + run.links[s].to_next * found;
        store_fields(is_last ? starts : sums, items, row * members, is_last ? input : sum);
        send(row, input, is_last ? run.time(number + 1, 0) : run.time(number, s + 1), 1 - turn);
      }
    }
  }
#pragma unroll 1
  for (int row = first; row < rows; row += stride)
    store_fields(to + state, links.nodes, row, load_fields<value>(starts, items, row * members));
}

}  // namespace rhodes::detail
