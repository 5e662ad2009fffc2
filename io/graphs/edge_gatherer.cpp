#include <rhodes/io/graphs/edge_gatherer.hpp>

#include <rhodes/core/errors.hpp>
#include <rhodes/io/input/fields.hpp>
#include <rhodes/io/input/unicode.hpp>

#include <algorithm>
#include <bit>
#include <tuple>
#include <utility>

namespace rhodes::detail {
namespace {

constexpr std::size_t ids_per_batch = std::size_t{1} << 16;

std::uint32_t hash_of(std::string_view id) {
  return static_cast<std::uint32_t>(std::hash<std::string_view>()(id));
}

// Takes up to nine digits, as `to_string` would write them, from the start; else it gives -1.
int take_plain_number(std::string_view& text) {
  int value = 0;
  std::size_t length = 0;
  for (;
       length < std::min<std::size_t>(text.size(), 9) && text[length] >= '0' && text[length] <= '9';
       ++length)
    value = 10 * value + (text[length] - '0');
  const bool is_plain = length == 1 || (length > 1 && text[0] != '0');
  text.remove_prefix(length);
  return is_plain ? value : -1;
}

// Such as the postal code 01000.
bool has_leading_zero(std::string_view id) {
  return id.size() > 1 && id[0] == '0' && id[1] >= '0' && id[1] <= '9';
}

}  // namespace

void edge_gatherer::add_node(std::string_view id) {
  if (!has_names_) switch_to_names();
  number_of(id, hash_of(id));
}

void edge_gatherer::add_edge(std::string_view source, std::string_view target) {
  add_end(source);
  add_end(target);
}

bool edge_gatherer::add_plain_edge(std::string_view& line, char separator, bool wants_rest) {
  if (has_names_) return false;
  std::string_view rest = line;
  const auto take_separator = [&] {
    if (rest.empty() || (rest[0] != separator && (separator != ' ' || rest[0] != '\t')))
      return false;
    rest.remove_prefix(1);
    return true;
  };
  const int source = take_plain_number(rest);
  if (source < 0 || !take_separator()) return false;
  const int target = take_plain_number(rest);
  if (target < 0 || (wants_rest ? !take_separator() : !rest.empty())) return false;
  add_plain_end(source);
  add_plain_end(target);
  line = rest;
  return true;
}

void edge_gatherer::add_plain_end(int id) {
  largest_ = std::max(largest_, id);
  ends_[ends_added_++ % 2].push_back(id);
}

void edge_gatherer::add_end(std::string_view id) {
  std::string_view rest = id;
  if (const int plain = !has_names_ ? take_plain_number(rest) : -1; plain >= 0 && rest.empty())
    return add_plain_end(plain);
  if (!has_names_) switch_to_names();
  waiting_.letters += id;
  waiting_.lengths.push_back(id.size());
  ++ends_added_;
  if (waiting_.lengths.size() == ids_per_batch) send_waiting();
}

void edge_gatherer::switch_to_names() {
  has_names_ = true;
  table_.resize(1024);
  for (index_t k = 0; k < ends_added_; ++k) {
    int& end = ends_[k % 2][k / 2];
    const std::string id = std::to_string(end);
    end = number_of(id, hash_of(id));
  }
}

void edge_gatherer::send_waiting() {
  if (looking_.valid()) looking_.get();
  looking_ = std::async(std::launch::async,
                        [this, batch = std::exchange(waiting_, {})] { look_up(batch); });
}

// A few at a time, so that their misses of the cache overlap.
void edge_gatherer::look_up(const id_batch& batch) {
  std::array<std::pair<std::string_view, std::uint32_t>, 64> room;
  std::string_view letters = batch.letters;
  for (std::size_t first = 0; first < batch.lengths.size(); first += room.size()) {
    const std::span few =
        std::span(room).first(std::min(room.size(), batch.lengths.size() - first));
    const std::size_t mask = table_.size() - 1;
    for (std::size_t k = 0; k < few.size(); ++k) {
      const std::string_view id = letters.substr(0, batch.lengths[first + k]);
      letters.remove_prefix(id.size());
      few[k] = {id, hash_of(id)};
      __builtin_prefetch(&table_[few[k].second & mask]);
    }
    for (const auto& [id, hash] : few) {
      std::size_t at = hash & mask;
      while (table_[at].node >= 0 && table_[at].hash != hash) at = (at + 1) & mask;
      if (table_[at].node < 0) continue;
      // A string may lie across two lines of the cache.
      __builtin_prefetch(&names_[table_[at].node]);
      __builtin_prefetch(reinterpret_cast<const char*>(&names_[table_[at].node] + 1) + 15);
    }
    for (const auto& [id, hash] : few)
      ends_[ends_[0].size() - ends_[1].size()].push_back(number_of(id, hash));
  }
}

int edge_gatherer::number_of(std::string_view id, std::uint32_t hash) {
  if (2 * names_.size() >= table_.size()) {
    std::vector<slot> larger(2 * table_.size());
    for (const slot& each : table_) {
      std::size_t at = each.hash & (larger.size() - 1);
      while (each.node >= 0 && larger[at].node >= 0) at = (at + 1) & (larger.size() - 1);
      if (each.node >= 0) larger[at] = each;
    }
    table_ = std::move(larger);
  }
  for (std::size_t at = hash;; ++at) {
    slot& place = table_[at & (table_.size() - 1)];
    if (place.node < 0) {
      place = {hash, static_cast<int>(names_.size())};
      names_.emplace_back(id);
    }
    if (place.hash == hash && names_[place.node] == id) return place.node;
  }
}

// By a bit for each id up to the largest, and the count of those before each word.
std::vector<index_t> edge_gatherer::rank_plain_ids() {
  std::vector<std::uint64_t> used(largest_ / 64 + 1);
  for (const std::vector<int>& ends : ends_) {
    for (const int id : ends) used[id / 64] |= std::uint64_t{1} << id % 64;
  }
  std::vector<int> before(used.size());
  std::vector<index_t> ids;
  for (std::size_t word = 0; word < used.size(); ++word) {
    before[word] = static_cast<int>(ids.size());
    for (std::uint64_t bits = used[word]; bits != 0; bits &= bits - 1)
      ids.push_back(static_cast<index_t>(64 * word) + std::countr_zero(bits));
  }
  // Mostly there is no gap.
  const bool is_dense = !ids.empty() && ids.back() - ids.front() + 1 == std::ssize(ids);
  const int first = is_dense ? static_cast<int>(ids.front()) : 0;
  for (std::vector<int>& ends : ends_) {
    for (int& id : ends)
      id = is_dense ? id - first
                    : before[id / 64] +
                          std::popcount(used[id / 64] & ((std::uint64_t{1} << id % 64) - 1));
  }
  return ids;
}

void edge_gatherer::renumber(const std::vector<int>& new_numbers) {
  for (std::vector<int>& ends : ends_) {
    for (int& end : ends) end = new_numbers[end];
  }
}

void edge_gatherer::compose_names() {
  const auto is_composed = [](const std::string& name) {
    return is_ascii(name) || composed(name) == name;
  };
  if (std::ranges::all_of(names_, is_composed)) return;
  std::ranges::fill(table_, slot{});
  std::vector<int> numbers;
  for (const std::string& spelled : std::exchange(names_, {})) {
    const std::string name = composed(spelled);
    numbers.push_back(number_of(name, hash_of(name)));
  }
  renumber(numbers);
}

// Sorts the nodes if all ids are whole numbers. Empty unless they can be named by those numbers.
std::vector<index_t> edge_gatherer::rank_spelled_ids(
    const std::function<void(const std::string&)>& note) {
  // The value, the spelling if it has a leading zero, and the node.
  std::vector<std::tuple<index_t, std::string_view, int>> sorted;
  const std::string* word = nullptr;
  for (const std::string& name : names_) {
    if (const auto value = parse_whole(name)) {
      sorted.emplace_back(*value, has_leading_zero(name) ? name : std::string_view(),
                          &name - names_.data());
    } else if (word == nullptr) {
      word = &name;
    }
  }
  if (word != nullptr && 2 * sorted.size() >= names_.size()) {
    note(in_quotes(*word) +
         " is not a whole number, so all ids were read as names, and nodes are in order of "
         "appearance");
  }
  if (word != nullptr) return {};
  std::ranges::sort(sorted);
  const bool keeps_spelling = std::ranges::any_of(names_, has_leading_zero);
  std::vector<index_t> ids;
  std::vector<std::string> names;
  std::vector<int> rank(sorted.size());
  std::string_view last_code;
  for (const auto& [value, code, node] : sorted) {
    if (ids.empty() || ids.back() != value || code != last_code) {
      ids.push_back(value);
      if (keeps_spelling) names.push_back(code.empty() ? text(value) : std::string(code));
    }
    last_code = code;
    rank[node] = static_cast<int>(ids.size()) - 1;
  }
  renumber(rank);
  names_ = std::move(names);
  return keeps_spelling ? std::vector<index_t>() : ids;
}

graph edge_gatherer::finish(std::vector<double> weights, direction way,
                            const std::function<void(const std::string&)>& note) {
  // Ids that lie far apart would need too many bits.
  constexpr index_t always_ranked = 1 << 24;
  if (!has_names_ && largest_ > always_ranked + 16 * ends_added_) switch_to_names();
  if (looking_.valid()) looking_.get();
  look_up(waiting_);
  compose_names();
  table_ = std::vector<slot>();
  std::vector<index_t> ids = has_names_ ? rank_spelled_ids(note) : rank_plain_ids();
  graph made(ids.empty() ? std::ssize(names_) : std::ssize(ids), std::move(ends_[0]),
             std::move(ends_[1]), std::move(weights), way);
  if (ids.empty())
    made.name_nodes(std::move(names_));
  else
    made.name_nodes(std::move(ids));
  return made;
}

}  // namespace rhodes::detail
