#include <rhodes/integrators/checkpoint/streamed_gather.hpp>

namespace rhodes::detail {

bool streamed_gather::desk::answer(const request& own, void* to) {
  const std::scoped_lock lock(mutex);
  const request asked = ranks.from_each(own).front();
  if (asked.array >= 0) arrays[asked.array](asked, to);
  return asked.array >= 0;
}

template <real T>
std::shared_ptr<const stored_entry> streamed_gather::lend(std::vector<T> part,
                                                          const numbering& own) {
  const auto array = static_cast<int>(desk_->arrays.size());
  desk_->arrays.emplace_back(
      [part = std::move(part), own, ranks = desk_->ranks](const request& asked, void* to) {
        const std::vector<T> piece =
            ranks.join_on_first(std::vector<T>(part.begin() + own.places_before(asked.first),
                                               part.begin() + own.places_before(asked.end)));
        std::ranges::copy(piece, static_cast<T*>(to));
      });
  auto entry = std::make_shared<const stored_entry>(
      std::vector<T>(), own.whole(),
      [array, own, lender = std::weak_ptr(desk_)](index_t first, index_t count, void* to) {
        const std::shared_ptr<desk> open = lender.lock();
        if (!open) throw error("the checkpoint is incomplete: a rank failed while it was made");
        for (index_t at = first; at < first + count; at = own.end_of_piece(at)) {
          open->answer({array, at, std::min(first + count, own.end_of_piece(at))},
                       static_cast<T*>(to) + (at - first));
        }
      });
  lent_.push_back(entry);
  return entry;
}

void streamed_gather::serve(checkpoint made, const std::function<void(checkpoint&)>& use) {
  if (desk_->ranks.rank() > 0) {
    for (bool is_open = !lent_.empty(); is_open;) is_open = desk_->answer({}, nullptr);
    return;
  }
  std::exception_ptr thrown;
  try {
    if (use) use(made);
  } catch (...) {
    thrown = std::current_exception();
  }
  made = {};
  close();
  if (thrown) std::rethrow_exception(thrown);
}

void streamed_gather::close() {
  for (const auto& each : lent_) {
    if (const auto kept = each.lock()) static_cast<void>(kept->whole());
  }
  if (!lent_.empty()) desk_->answer({}, nullptr);
}

template std::shared_ptr<const stored_entry> streamed_gather::lend(std::vector<float>,
                                                                   const numbering&);
template std::shared_ptr<const stored_entry> streamed_gather::lend(std::vector<double>,
                                                                   const numbering&);

}  // namespace rhodes::detail
