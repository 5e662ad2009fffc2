#pragma once

#include <rhodes/rhs/network/links.hpp>

namespace rhodes::detail {

/// Owns the lists of an `event_links`, beside its rows.
struct stored_event_links {
  stored_event_links() = default;
  /// To be listed, the links must have their positions.
  stored_event_links(const context& ctx, const incoming_links& links, bool are_listed,
                     bool are_outgoing);

  template <class T>
  [[nodiscard]] event_links<T> with(const adjacency<T>& rows) const {
    return {rows, listed.data(), first_outgoing.data(), outgoing.data()};
  }

  buffer<listed_link> listed;
  buffer<int> first_outgoing;
  buffer<listed_link> outgoing;
};

}  // namespace rhodes::detail
