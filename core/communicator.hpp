#pragma once

#include <rhodes/core/compiler.hpp>
#include <rhodes/core/ranks/messenger.hpp>

#include <algorithm>
#include <type_traits>

namespace rhodes {

/// Consecutive items.
struct index_range {
  index_t first = 0;
  index_t count = 0;

  [[nodiscard]] index_t end() const { return first + count; }
};

/// The processes that work on one problem; <rhodes/mpi.hpp> makes one of several. Every rank must
/// call the functions that combine values, in the same order, and gets the same bits from them.
class communicator {
 public:
  /// This process alone.
  communicator() = default;
  explicit communicator(std::shared_ptr<detail::messenger> post) : post_(std::move(post)) {}

  [[nodiscard]] int rank() const { return placement().rank; }
  [[nodiscard]] int size() const { return placement().size; }
  /// This rank's even share of `count` items. It may be empty.
  [[nodiscard]] index_range share_of(index_t count) const;

  /// Each rank's value, in the order of the ranks.
  template <class X>
  [[nodiscard]] std::vector<X> from_each(const X& own) const {
    static_assert(std::is_trivially_copyable_v<X> && !std::is_same_v<X, bool>);
    std::vector<X> all(size(), own);
    if (post_) post_->gather_all(&own, sizeof own, all.data());
    return all;
  }
  /// Folds those values with `combine(a, b)`.
  template <class X, class Combine>
  [[nodiscard]] X combine(const X& own, const Combine& combine) const {
    if (!post_) return own;
    const std::vector<X> all = from_each(own);
    X total = all[0];
    for (std::size_t k = 1; k < all.size(); ++k) total = combine(total, all[k]);
    return total;
  }
  template <class X>
  [[nodiscard]] X sum(const X& own) const {
    return combine(own, [](const X& a, const X& b) { return a + b; });
  }
  [[nodiscard]] bool any(bool own) const { return sum(own ? 1 : 0) > 0; }

  /// The ranks' lists, one after another.
  template <class X>
  [[nodiscard]] std::vector<X> join(std::vector<X> own) const;
  /// The same on rank 0, and nothing on the others.
  template <class X>
  [[nodiscard]] std::vector<X> join_on_first(std::vector<X> own) const;

  /// Runs `work` on every rank, and waits for all. If it throws on some, the others stop at their
  /// next wait for them, and throw an error of the same kind that names the first such rank. The
  /// communicator can be used again afterwards.
  template <class Work>
  void together(const Work& work) const {
    if (post_) return post_->together(std::cref(work));
    work();
  }

  [[nodiscard]] const detail::rank_placement& placement() const {
    static constexpr detail::rank_placement alone;
    return post_ ? post_->placement() : alone;
  }
  /// Null for a process alone.
  [[nodiscard]] detail::messenger* messenger() const { return post_.get(); }

  friend bool operator==(const communicator&, const communicator&) = default;

 private:
  std::shared_ptr<detail::messenger> post_;
};

template <class X>
std::vector<X> communicator::join(std::vector<X> own) const {
  static_assert(std::is_trivially_copyable_v<X>);
  if (!post_) return own;
  const std::vector<std::size_t> counts = from_each(own.size());
  const std::size_t most = std::ranges::max(counts);
  if (most == 0) return {};
  own.resize(most);
  std::vector<X> padded(most * counts.size());
  post_->gather_all(own.data(), most * sizeof(X), padded.data());
  own.clear();
  for (std::size_t k = 0; k < counts.size(); ++k)
    own.insert(own.end(), padded.begin() + k * most, padded.begin() + k * most + counts[k]);
  return own;
}

template <class X>
std::vector<X> communicator::join_on_first(std::vector<X> own) const {
  static_assert(std::is_trivially_copyable_v<X>);
  if (!post_) return own;
  const std::vector<std::size_t> counts = from_each(own.size());
  const auto all = std::make_shared<std::vector<X>>(std::move(own));
  detail::transfer parcels{.sends = {}, .receives = {}, .owner = all};
  if (rank() == 0) {
    std::size_t total = 0;
    for (const std::size_t count : counts) total += count;
    all->resize(total);
    X* next = all->data() + counts[0];
    for (int from = 1; from < size(); next += counts[from++])
      parcels.receives.push_back({from, next, counts[from] * sizeof(X)});
  } else {
    parcels.sends.push_back({0, all->data(), all->size() * sizeof(X)});
  }
  post_->begin(parcels);
  post_->finish();
  return rank() == 0 ? std::move(*all) : std::vector<X>();
}

namespace detail {

/// Share number `which` of `count` items, among `shares` even ones.
index_range even_share(index_t count, index_t which, index_t shares);

/// How many processes `mpirun` or `srun` has started with this one; 1 if RHODES_ALONE is 1.
int launched_processes();
/// This one's number among those on its host, if the launcher tells.
std::optional<int> launched_local_rank();

/// A sum of all that a problem consists of, to see that every rank was given the same.
class fingerprint {
 public:
  void add_bytes(const void* data, std::size_t bytes);
  template <class List>
  void add(const List& values) {
    add_bytes(values.data(), values.size() * sizeof(values[0]));
  }
  /// Throws `input_error` on all ranks, naming `what`, unless they have added the same.
  void require_same(const communicator& ranks, const char* what) const;

 private:
  std::size_t sum_ = 0;
};

}  // namespace detail
}  // namespace rhodes
