#include <rhodes/rhs/network/formulations/matrices.hpp>

#include <rhodes/rhs/network/kernel_arguments.hpp>

namespace rhodes::detail {
namespace {

template <class T>
struct fill_with {
  T* values;
  T value;
  RHODES_FN void operator()(index_t i) const { values[i] = value; }
};

// A warp's worth of items shares a row.
template <class T>
struct enter_links {
  adjacency<T> rows;
  panelled_matrix<T> shape;
  T* entries;

  RHODES_FN void operator()(index_t i) const {
    const auto node = static_cast<int>(i / warp_lanes);
    const int end = rows.first_link(node + 1);
    for (int slot = rows.first_link(node) + i % warp_lanes; slot < end; slot += warp_lanes) {
      entries[shape.place(node, rows.sources[slot])] = rows.weight(slot, node);
    }
  }
};

}  // namespace

template <real T>
buffer<T> dense_matrix(const context& ctx, const incoming_links& links, T absent, int panel_rows) {
  const int nodes = links.nodes();
  buffer<T> matrix(ctx, divide_up(nodes, panel_rows) * panel_rows * nodes);
  const stored_links<T> listed(ctx, links, {});
  ctx.for_each(matrix.size(), fill_with<T>{matrix.data(), absent});
  ctx.for_each(index_t{nodes} * warp_lanes,
               enter_links<T>{listed.rows, {nullptr, nodes, panel_rows}, matrix.data()});
  return matrix;
}

template buffer<float> dense_matrix(const context&, const incoming_links&, float, int);
template buffer<double> dense_matrix(const context&, const incoming_links&, double, int);

}  // namespace rhodes::detail
