#include <rhodes/integrators/checkpoint/ledger.hpp>

#include <rhodes/core/buffer.hpp>
#include <rhodes/integrators/checkpoint/entries.hpp>
#include <rhodes/integrators/checkpoint/lending.hpp>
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
  const entry_map& all = checkpoint_access::entries(*from_);
  const auto found = all.find(prefix_ + name);
  require(found != all.end() && found->second->whole() == setting,
          "the checkpoint belongs to another run: they differ in ", name);
}

void ledger::require_count(const std::string& name, index_t found, index_t needed) const {
  require(found == needed, "the checkpoint has ", found, " values for ", prefix_, name,
          ", but this run has ", needed);
}

template <real T>
std::vector<T> ledger::take(const std::string& name, index_t count) const {
  const stored_entry& entry = checkpoint_access::find<std::vector<T>>(*from_, prefix_ + name);
  require_count(name, entry.size(), own_ != nullptr ? own_->whole() : count);
  if (own_ == nullptr) return std::get<std::vector<T>>(entry.whole());
  if (own_->is_listed()) return own_->pick<T>(std::get<std::vector<T>>(entry.whole()));
  std::vector<T> part(own_->size());
  const index_t run = own_->run().count;
  for (index_t place = 0; place < own_->size(); place += run)
    entry.read((*own_)[place], run, &part[place]);
  return part;
}

template <real T>
void ledger::give(const std::string& name, std::vector<T> part) const {
  if (own_ == nullptr) return to_->put(prefix_ + name, std::move(part));
  if (own_->is_listed())
    return to_->put(prefix_ + name, own_->in_order(context_->ranks(), std::move(part)));
  checkpoint_access::entries(*to_)[prefix_ + name] = lender_->lend(std::move(part), *own_);
}

template <real T>
void ledger::values(const std::string& name, view<T> memory) const {
  if (!reads()) return give(name, context_->to_host(memory));
  if (own_ != nullptr) return upload(name, take<T>(name, 0), memory);
  upload(name, from_->get<std::vector<T>>(prefix_ + name), memory);
}

template <real T>
void ledger::state(const std::string& name, view<T> memory) const {
  if (order_.size() == 0) return values(name, memory);
  const buffer<T> users(*context_, memory.size());
  if (!reads()) vector_ops<T>::reorder(*context_, order_, memory.data(), users.values(), true);
  values(name, users.values());
  if (reads()) vector_ops<T>::reorder(*context_, order_, users.data(), memory, false);
}

template std::vector<double> ledger::take(const std::string&, index_t) const;
template void ledger::give(const std::string&, std::vector<double>) const;
template void ledger::values(const std::string&, view<float>) const;
template void ledger::values(const std::string&, view<double>) const;
template void ledger::state(const std::string&, view<float>) const;
template void ledger::state(const std::string&, view<double>) const;

}  // namespace rhodes::detail
