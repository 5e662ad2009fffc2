// Ranks share a sweep in chunks of consecutive members. Each runs as a sweep of its own, so the
// checkpoint of the whole is just the latest of each, and any rank can take one up.
#pragma once

#include <rhodes/core/ranks/packing.hpp>
#include <rhodes/integrators/options.hpp>

namespace rhodes::detail {

struct rank_chunk {
  index_range members;
  int rank = 0;
  checkpoint so_far{};  ///< Its own entries; none if it has not begun.
};

[[nodiscard]] bool has_rank_chunks(const checkpoint& made);

/// The chunks of `count` members, in their order. Those that `resume` has begun stay whole, and
/// the rest is cut afresh: into a few for each rank, if that leaves each `enough` members. Throws
/// `input_error` for a checkpoint whose chunks do not fit.
std::vector<rank_chunk> deal_members(index_t count, int ranks, index_t enough,
                                     const std::optional<checkpoint>& resume);

/// The two halves of a chunk's checkpoint.
[[nodiscard]] checkpoint common_entries(const checkpoint& made);
[[nodiscard]] checkpoint own_entries(const checkpoint& made);

checkpoint compose(checkpoint common, const std::vector<rank_chunk>& all, time_span span,
                   bool finished);

void pack(packer& to, const checkpoint& made);
checkpoint unpack_checkpoint(unpacker& from);

}  // namespace rhodes::detail
