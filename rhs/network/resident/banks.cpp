#include <rhodes/rhs/network/resident/banks.hpp>

#include <algorithm>
#include <numeric>

namespace rhodes::detail {
namespace {

// A local search that keeps every swap which adds no pair of colliding reads.
class bank_search {
 public:
  bank_search(const incoming_links& links, int lanes)
      : links_(links), lanes_(lanes), places_(links.nodes()), read_starts_(links.nodes() + 1) {
    std::iota(places_.begin(), places_.end(), 0);
    int turns = 0;
    for (int node = 0; node < links.nodes(); ++node) turns = std::max(turns, links.degree(node));
    for (int node = 0; node < links.nodes(); ++node) {
      for (int turn = 0; turn < links.degree(node); ++turn) {
        read_at_.push_back((node / lanes * turns + turn) * lanes);
      }
    }
    load_.resize(divide_up(links.nodes(), lanes) * turns * lanes);
    for (const int source : links.sources) ++read_starts_[source + 1];
    std::partial_sum(read_starts_.begin(), read_starts_.end(), read_starts_.begin());
    std::vector<int> filled(read_starts_);
    reads_.resize(links.sources.size());
    for (int link = 0; link < std::ssize(reads_); ++link) {
      reads_[filled[links.sources[link]]++] = link;
      ++load(link);
    }
  }

  void sweep() {
    for (int a = 0; a < links_.nodes(); ++a) {
      if (!collides(a)) continue;
      const int group = a / lanes_ * lanes_;
      for (int b = group; b < std::min(group + lanes_, links_.nodes()); ++b) {
        if (b != a && swap_places(a, b) > 0) swap_places(a, b);
      }
    }
  }

  [[nodiscard]] const std::vector<int>& places() const { return places_; }

 private:
  // The reads that are served together with this link's, from its bank.
  int& load(int link) {
    return load_[read_at_[link] + (places_[links_.sources[link]] & (lanes_ - 1))];
  }

  bool collides(int node) {
    return std::any_of(reads_.begin() + read_starts_[node], reads_.begin() + read_starts_[node + 1],
                       [this](int link) { return load(link) > 1; });
  }

  // Returns the change in colliding pairs.
  int swap_places(int a, int b) {
    int change = 0;
    const auto for_each_read = [&](const auto& visit) {
      for (const int node : {a, b}) {
        for (int k = read_starts_[node]; k < read_starts_[node + 1]; ++k) visit(load(reads_[k]));
      }
    };
    for_each_read([&change](int& reads) { change -= --reads; });
    std::swap(places_[a], places_[b]);
    for_each_read([&change](int& reads) { change += reads++; });
    return change;
  }

  const incoming_links& links_;
  int lanes_;
  std::vector<int> places_;
  std::vector<int> read_at_;  // For each link, where its group's turn starts in `load_`.
  std::vector<int> load_;
  std::vector<int> read_starts_;  // The links that read each node, as compressed rows.
  std::vector<int> reads_;
};

}  // namespace

std::vector<int> spread_over_banks(const incoming_links& links, int lanes) {
  bank_search search(links, lanes);
  for (int sweep = 0; sweep < tuning::bank_sweeps; ++sweep) search.sweep();
  return search.places();
}

}  // namespace rhodes::detail
