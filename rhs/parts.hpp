// Which of a model's sites and values one rank holds.
#pragma once

#include <rhodes/core/device/buffer.hpp>
#include <rhodes/core/ranks/whole_numbers.hpp>
#include <rhodes/rhs/layout.hpp>

#include <optional>
#include <span>

namespace rhodes::detail {

/// The numbers in the whole of a rank's items. All ranks make theirs by the same constructor.
class numbering {
 public:
  numbering() = default;
  /// The same run of each of `blocks` blocks. The ranks' runs follow one another.
  numbering(index_t block_size, index_range own, index_t blocks = 1)
      : block_size_(block_size), own_(own), blocks_(blocks) {}
  numbering(index_t whole, std::vector<index_t> listed);

  [[nodiscard]] index_t whole() const { return blocks_ * block_size_; }
  [[nodiscard]] index_t size() const { return blocks_ * own_.count; }
  [[nodiscard]] bool is_listed() const { return is_listed_; }
  [[nodiscard]] index_range run() const { return own_; }
  index_t operator[](index_t i) const { return reading(listed_.data())(i); }
  /// The same for a kernel. It points into `room`.
  [[nodiscard]] whole_numbers on(const context& ctx, buffer<index_t>& room) const {
    room = {ctx, listed_};
    return reading(room.data());
  }
  /// Empty if another rank has that item.
  [[nodiscard]] std::optional<index_t> place_of(index_t number) const;

  template <class X>
  [[nodiscard]] std::vector<X> pick(std::span<const X> all) const {
    std::vector<X> own(size());
    for (index_t i = 0; i < size(); ++i) own[i] = all[(*this)[i]];
    return own;
  }

  /// The listed items of all ranks, on rank 0.
  template <class X>
  [[nodiscard]] std::vector<X> in_order(const communicator& ranks, std::vector<X> own) const {
    const std::vector<X> items = ranks.join_on_first(std::move(own));
    const std::vector<index_t> numbers = ranks.join_on_first(listed_);
    std::vector<X> all(items.size());
    for (std::size_t i = 0; i < items.size(); ++i) all[numbers[i]] = items[i];
    return all;
  }

  /// How many of this rank's items come before that number. Not for listed items.
  [[nodiscard]] index_t places_before(index_t number) const {
    return number / block_size_ * own_.count +
           std::clamp<index_t>(number % block_size_ - own_.first, 0, own_.count);
  }
  /// The end of the piece that starts at `first`. Its items come from the ranks in their order.
  [[nodiscard]] index_t end_of_piece(index_t first) const {
    return std::min(first + piece_items, (first / block_size_ + 1) * block_size_);
  }

  /// Hands rank 0's `take(first, items)` the items of all ranks, piece after piece in the order of
  /// the whole. `own` is in the context's memory. Listed items come in one piece.
  template <class X, class Take>
  void stream(const context& ctx, view<const X> own, const Take& take) const;

  /// All pieces in one, on rank 0.
  template <class X>
  [[nodiscard]] std::vector<X> collect(const context& ctx, view<const X> own) const {
    std::vector<X> all;
    if (ctx.ranks().rank() == 0) all.reserve(whole());
    stream(ctx, own, [&all](index_t /*first*/, std::span<const X> items) {
      all.insert(all.end(), items.begin(), items.end());
    });
    return all;
  }

  static constexpr index_t piece_items = index_t{1} << 18;

 private:
  [[nodiscard]] whole_numbers reading(const index_t* list) const {
    return {is_listed_ ? list : nullptr, block_size_, own_.first, own_.count};
  }

  index_t block_size_ = 0;
  index_range own_;
  index_t blocks_ = 1;
  bool is_listed_ = false;
  std::vector<index_t> listed_;
  mutable std::vector<index_t> by_number_;  ///< Made by the first search.
};

template <class X, class Take>
void numbering::stream(const context& ctx, view<const X> own, const Take& take) const {
  const communicator& ranks = ctx.ranks();
  if (is_listed_) {
    const std::vector<X> all = in_order(ranks, ctx.to_host(own));
    if (ranks.rank() == 0) take(index_t{0}, std::span<const X>(all));
    return;
  }
  for (index_t first = 0; first < whole(); first = end_of_piece(first)) {
    const index_t from = places_before(first);
    const std::vector<X> piece =
        ranks.join_on_first(ctx.to_host(own.part(from, places_before(end_of_piece(first)) - from)));
    if (ranks.rank() == 0) take(first, std::span<const X>(piece));
  }
}

struct model_part {
  numbering sites;
  numbering links;
  numbering values;  ///< Of the state.
};

/// `whole`, cut down to these sites and links.
layout part_of(layout whole, numbering sites, numbering links = {});

/// This rank's items of a field, split or not.
numbering items_of(const layout& shape, std::string_view field);

/// Some values of the whole model's state `x`, on every rank. Throws `input_error` for a range
/// that is not within it.
template <real T>
std::vector<T> fetch(const context& ctx, const layout& shape, view<const T> x, field_range wanted);

}  // namespace rhodes::detail
