// What a network's equations are told about the edge or node that they are computing.
#pragma once

#include <rhodes/rhs/reduction.hpp>
#include <rhodes/rhs/site_values.hpp>

namespace rhodes {
namespace detail {
RHODES_INLINE int users_number(const int* ids, int node) {
  return ids != nullptr ? ids[node] : node;
}

/// A bit for each of a node's first 64 variables that its edges may read, at either end. It is no
/// member, which equations with another `edge` could inherit.
template <class Equations>
inline constexpr stl::uint64_t read_by_edges = ~stl::uint64_t{0};

RHODES_FN constexpr bool is_among(stl::uint64_t read, int variable) {
  return variable >= 64 || (read >> variable & 1) != 0;
}

template <class T>
struct link {
  int source;
  int target;
  int slot;
  T weight;
  double delay = 0;
};
}  // namespace detail

/// The last argument of `edge`. T is the model's precision.
template <real T>
class edge_site {
 public:
  RHODES_INLINE edge_site(const detail::link<T>& along, double time, const int* ids)
      : along_(along), time_(time), ids_(ids) {}

  [[nodiscard]] RHODES_INLINE T weight() const { return along_.weight; }
  [[nodiscard]] RHODES_INLINE double time() const { return time_; }
  /// How long before that the driving node was as `other` has it.
  [[nodiscard]] RHODES_INLINE double delay() const { return along_.delay; }
  /// The node that drives, whose variables are `other`.
  [[nodiscard]] RHODES_INLINE int source() const {
    return detail::users_number(ids_, along_.source);
  }
  /// The node that is driven, whose variables are `own`.
  [[nodiscard]] RHODES_INLINE int target() const {
    return detail::users_number(ids_, along_.target);
  }

  /// The column that it reads of a `series`.
  [[nodiscard]] RHODES_INLINE int place() const { return along_.slot; }

  template <int Count>
  RHODES_INLINE auto operator[](const reduced_values<Count>& reduced) const {
    return reduced.template as<T>();
  }
  RHODES_INLINE T operator[](const per_edge& parameter) const {
    return access::read<T>(parameter, along_.slot);
  }
  /// A node parameter at the driven node.
  [[nodiscard]] RHODES_INLINE T own(const per_node& parameter) const {
    return access::read_scattered<T>(parameter, along_.target);
  }
  /// A node parameter at the driving node.
  [[nodiscard]] RHODES_INLINE T other(const per_node& parameter) const {
    return access::read_scattered<T>(parameter, along_.source);
  }

 private:
  using access = detail::site_values_access;

  detail::link<T> along_;
  double time_;
  const int* ids_;
};

namespace detail {
template <class T>
struct read_from_memory {
  RHODES_INLINE T operator()(const per_node& parameter, int node) const {
    return site_values_access::read<T>(parameter, node);
  }
};
}  // namespace detail

/// The last argument of `node`, `send` and `receive`. Take it as `auto`: its type differs between
/// kernels.
template <real T, class Reader = detail::read_from_memory<T>>
class node_site {
 public:
  RHODES_INLINE node_site(int id, int degree, double time, const Reader& reader,
                          const int* ids = nullptr)
      : id_(id), degree_(degree), time_(time), reader_(reader), ids_(ids) {}

  [[nodiscard]] RHODES_INLINE int id() const { return detail::users_number(ids_, id_); }
  /// The number of edges into this node.
  [[nodiscard]] RHODES_INLINE int degree() const { return degree_; }
  [[nodiscard]] RHODES_INLINE double time() const { return time_; }

  RHODES_INLINE T operator[](const per_node& parameter) const { return reader_(parameter, id_); }
  template <int Count>
  RHODES_INLINE auto operator[](const reduced_values<Count>& reduced) const {
    if constexpr (requires { reader_.reduced; })
      return reader_.reduced;
    else
      return reduced.template as<T>();
  }

 private:
  int id_;
  int degree_;
  double time_;
  Reader reader_;
  const int* ids_;
};

/// The second argument of `receive`, at node i. Take it as `auto`.
template <class Message, class S>
struct received {
  Message sum;  ///< The sum over j of A_ij send(x_j).
  Message own;  ///< send(x_i).
  S weight;     ///< The sum over j of A_ij.
};

}  // namespace rhodes
