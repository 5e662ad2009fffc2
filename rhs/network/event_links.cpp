#include <rhodes/rhs/network/event_links.hpp>

#include <numeric>

namespace rhodes::detail {
namespace {

std::vector<listed_link> placed_links(const incoming_links& links, const auto& place_of) {
  std::vector<listed_link> all(links.sources.size());
  for (int node = 0; node < links.nodes(); ++node) {
    for (int slot = links.offsets[node]; slot < links.offsets[node + 1]; ++slot)
      all[place_of(slot)] = {links.sources[slot], node, slot};
  }
  return all;
}

}  // namespace

stored_event_links::stored_event_links(const context& ctx, const incoming_links& links,
                                       bool are_listed, bool are_outgoing) {
  if (are_listed)
    listed = {ctx, placed_links(links, [&links](int slot) { return links.positions[slot]; })};
  if (!are_outgoing) return;
  std::vector<int> firsts(links.nodes() + 1);
  for (const int source : links.sources) ++firsts[source + 1];
  std::partial_sum(firsts.begin(), firsts.end(), firsts.begin());
  first_outgoing = {ctx, firsts};
  outgoing = {ctx, placed_links(links, [&](int slot) { return firsts[links.sources[slot]]++; })};
}

}  // namespace rhodes::detail
