#include <rhodes/integrators/sweep/rank_chunks.hpp>

#include <rhodes/integrators/checkpoint/archive.hpp>
#include <rhodes/integrators/checkpoint/entries.hpp>
#include <rhodes/integrators/drivers/schedule.hpp>

#include <algorithm>

namespace rhodes::detail {
namespace {

using counts = std::vector<std::int64_t>;

// Neighbours cost about the same, so a rank takes chunks from all over the sweep.
constexpr index_t max_rank_chunks_per_rank = 8;

checkpoint with_names(const checkpoint& made, std::initializer_list<const char*> starts) {
  checkpoint found;
  for (const char* start : starts) share_entries(made, start, found);
  return found;
}

std::string folder_of(index_t first) { return text("portions/", first, "/"); }

std::vector<rank_chunk> rank_chunks_in(const checkpoint& made, index_t count) {
  if (!has_rank_chunks(made)) return {{{0, count}, 0, own_entries(made)}};
  const auto& firsts = made.get<counts>("portions/firsts");
  const auto& sizes = made.get<counts>("portions/counts");
  require(firsts.size() == sizes.size(), "the checkpoint's portions are damaged");
  std::vector<rank_chunk> all;
  for (std::size_t k = 0; k < firsts.size(); ++k) {
    require(firsts[k] >= (all.empty() ? 0 : all.back().members.end()) && sizes[k] > 0 &&
                sizes[k] <= count - firsts[k],
            of_another_run, ": they differ in members");
    all.push_back({{firsts[k], sizes[k]}, 0, {}});
    share_entries(made, folder_of(firsts[k]), all.back().so_far, "");
  }
  return all;
}

void keep_only_begun(rank_chunk& cut) {
  checkpoint& made = cut.so_far;
  const auto number = [&made](const char* name) { return made.has(name) ? made.number(name) : 0; };
  const double begun =
      number("sweep/reports/count") + number("chunk/size") + (made.has("member/saves") ? 1 : 0);
  require(begun >= 0 && begun <= static_cast<double>(cut.members.count), of_another_run,
          ": they differ in members");
  const index_t before = std::exchange(cut.members.count, static_cast<index_t>(begun));
  if (cut.members.count == before || !made.has("sweep/saves")) return;
  checkpoint::entry saves = checkpoint_access::entries(made).at("sweep/saves")->whole();
  std::visit([&](auto& list) { list.resize(list.size() / before * cut.members.count); }, saves);
  made.put("sweep/saves", std::move(saves));
}

// Going to and fro over the ranks evens out a cost that rises along the members.
void deal_gaps(std::vector<index_range> gaps, int ranks, index_t enough,
               std::vector<rank_chunk>& all) {
  index_t total = 0;
  for (const index_range& gap : gaps) total += gap.count;
  const index_t cuts = ranks * std::clamp<index_t>(total / ranks / enough, 1,
                                                   ranks > 1 ? max_rank_chunks_per_rank : 1);
  auto gap = gaps.begin();
  for (index_t cut = 0; cut < cuts; ++cut) {
    const auto turn = static_cast<int>(cut % ranks);
    for (index_t left = even_share(total, cut, cuts).count; left > 0;) {
      while (gap->count == 0) ++gap;
      const index_t taken = std::min(left, gap->count);
      all.push_back({{gap->first, taken}, cut / ranks % 2 == 0 ? turn : ranks - 1 - turn});
      *gap = {gap->first + taken, gap->count - taken};
      left -= taken;
    }
  }
}

template <std::size_t... Kinds>
checkpoint::entry unpack_entry(unpacker& from, std::index_sequence<Kinds...> /*all*/) {
  const auto kind = from.get<std::size_t>();
  checkpoint::entry found;
  ((kind == Kinds ? from.append_to(found.emplace<Kinds>()) : void()), ...);
  return found;
}

}  // namespace

bool has_rank_chunks(const checkpoint& made) { return made.has("portions/firsts"); }

std::vector<rank_chunk> deal_members(index_t count, int ranks, index_t enough,
                                     const std::optional<checkpoint>& resume) {
  std::vector<rank_chunk> all;
  std::vector<index_range> gaps;
  index_t next = 0;
  int turns[2] = {};
  for (rank_chunk& each : resume ? rank_chunks_in(*resume, count) : std::vector<rank_chunk>()) {
    keep_only_begun(each);
    if (each.members.count == 0) continue;
    gaps.push_back({next, each.members.first - next});
    next = each.members.end();
    each.rank = turns[each.so_far.is_finished() ? 1 : 0]++ % ranks;
    all.push_back(std::move(each));
  }
  gaps.push_back({next, count - next});
  deal_gaps(std::move(gaps), ranks, enough, all);
  std::ranges::sort(all, {}, [](const rank_chunk& each) { return each.members.first; });
  return all;
}

checkpoint common_entries(const checkpoint& made) {
  return with_names(made, {"run/", "settings/", "problem/", "end", "earlier_ends"});
}

checkpoint own_entries(const checkpoint& made) {
  return with_names(
      made, {"sweep/", "chunk/", "member/", "model/", "solve/", "time", "furthest", "finished"});
}

checkpoint compose(checkpoint common, const std::vector<rank_chunk>& all, time_span span,
                   bool finished) {
  counts firsts;
  counts sizes;
  double passed = span.end;
  for (const auto& [members, rank, so_far] : all) {
    const double time = so_far.has("time") ? so_far.time() : span.start;
    if (!finished && direction_of(span) * (passed - time) > 0) passed = time;
    if (!so_far.has("time")) continue;
    firsts.push_back(members.first);
    sizes.push_back(members.count);
    share_entries(so_far, "", common, folder_of(members.first));
  }
  common.put("portions/firsts", std::move(firsts));
  common.put("portions/counts", std::move(sizes));
  common.put("time", passed);
  common.put("furthest", passed);
  common.put("finished", finished ? 1.0 : 0.0);
  return common;
}

void pack(packer& to, const checkpoint& made) {
  const entry_map& all = checkpoint_access::entries(made);
  to.put(all.size());
  for (const auto& [name, values] : all) {
    to.put(name, values->kind());
    std::visit([&to](const auto& list) { to.put(list); }, values->whole());
  }
}

checkpoint unpack_checkpoint(unpacker& from) {
  checkpoint made;
  for (auto left = from.get<std::size_t>(); left > 0; --left) {
    const auto name = from.get<std::string>();
    made.put(name, unpack_entry(
                       from, std::make_index_sequence<std::variant_size_v<checkpoint::entry>>()));
  }
  return made;
}

}  // namespace rhodes::detail
