#include <rhodes/integrators/checkpoint/stored.hpp>

#include <rhodes/core/errors.hpp>

#include <algorithm>

namespace rhodes::detail {

stored_entry::stored_entry(entry_values values)
    : values_(std::move(values)),
      kind_(values_.index()),
      size_(std::visit([](const auto& list) { return std::ssize(list); }, values_)) {}

stored_entry::stored_entry(entry_values blank, index_t size, reader read)
    : values_(std::move(blank)), read_(std::move(read)), kind_(values_.index()), size_(size) {}

bool stored_entry::is_in_memory() const {
  const std::scoped_lock lock(mutex_);
  return !read_;
}

const entry_values& stored_entry::whole() const {
  const std::scoped_lock lock(mutex_);
  if (!read_) return values_;
  std::visit(
      [this](auto& list) {
        list.resize(size_);
        read_(0, size_, list.data());
      },
      values_);
  read_ = nullptr;
  return values_;
}

void stored_entry::read_bytes(std::size_t kind, index_t first, index_t count, void* to) const {
  require(kind == kind_ && first >= 0 && count >= 0 && count <= size_ - first,
          "the checkpoint's entry is of another kind or length");
  const std::scoped_lock lock(mutex_);
  if (read_) return read_(first, count, to);
  std::visit(
      [=]<class List>(const List& list) {
        std::copy_n(list.begin() + first, count, static_cast<typename List::value_type*>(to));
      },
      values_);
}

}  // namespace rhodes::detail
