#include <rhodes/integrators/checkpoint/ledger.hpp>

#include <rhodes/core/buffer.hpp>
#include <rhodes/integrators/vector_ops.hpp>

namespace rhodes::detail {

ledger ledger::in(const std::string& name) const {
  ledger part = *this;
  part.prefix_ += name + '/';
  return part;
}

ledger ledger::lenient() const {
  ledger part = *this;
  part.is_lenient_ = true;
  return part;
}

ledger ledger::ordered(view<const int> order) const {
  ledger part = *this;
  part.order_ = order;
  return part;
}

ledger ledger::split(const numbering* own) const {
  ledger part = *this;
  part.own_ = own;
  return part;
}

void ledger::same(const std::string& name, const checkpoint::entry& setting) const {
  if (!reads()) return to_->put(prefix_ + name, setting);
  const auto found = from_->entries().find(prefix_ + name);
  require(found != from_->entries().end() && *found->second == setting,
          "the checkpoint belongs to another run: they differ in ", name);
}

void ledger::require_count(const std::string& name, index_t found, index_t needed) const {
  require(found == needed, "the checkpoint has ", found, " values for ", prefix_, name,
          ", but this run has ", needed);
}

template <real T>
void ledger::values(const std::string& name, view<T> memory) const {
  if (!reads()) return to_->put(prefix_ + name, whole_of(memory));
  upload_part(name, from_->get<std::vector<T>>(prefix_ + name), memory);
}

template <real T>
void ledger::state(const std::string& name, view<T> memory) const {
  if (order_.size() == 0) return values(name, memory);
  const buffer<T> users(*context_, memory.size());
  if (!reads()) vector_ops<T>::reorder(*context_, order_, memory.data(), users.values(), true);
  values(name, users.values());
  if (reads()) vector_ops<T>::reorder(*context_, order_, users.data(), memory, false);
}

template void ledger::values(const std::string&, view<float>) const;
template void ledger::values(const std::string&, view<double>) const;
template void ledger::state(const std::string&, view<float>) const;
template void ledger::state(const std::string&, view<double>) const;

}  // namespace rhodes::detail
