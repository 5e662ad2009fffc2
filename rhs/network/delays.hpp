#pragma once

#include <rhodes/rhs/network/graph.hpp>

#include <functional>
#include <span>

namespace rhodes {

/// A number for each of the graph's listed edges, from an n by n matrix, row after row, whose entry
/// (i, j) belongs to the edge by which j drives i. Throws `input_error` for a matrix of another
/// size, for an entry that is negative or not finite, and for an undirected edge whose two entries
/// differ by more than a millionth. So it does for delays that miss the edges, as a transposed
/// matrix's do.
[[nodiscard]] std::vector<double> delays_from_matrix(const graph& topology,
                                                     std::span<const double> matrix);

namespace detail {

/// The same from `entry(target, source)`, of which `any_is_positive` or none is.
std::vector<double> delays_at_edges(const graph& topology,
                                    const std::function<double(index_t, index_t)>& entry,
                                    bool any_is_positive);

/// Throws `input_error`, naming the two nodes, for one that is negative or not finite.
void check_delay(const graph& topology, index_t source, index_t target, double delay);
/// Throws `input_error` unless there is one for each edge or one for all, and each can be a delay.
void check_delays(const graph& topology, std::span<const double> delays);

}  // namespace detail
}  // namespace rhodes
