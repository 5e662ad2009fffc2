#include <rhodes/integrators/checkpoint/archive.hpp>

#include <rhodes/core/device/buffer.hpp>
#include <rhodes/integrators/checkpoint/entries.hpp>
#include <rhodes/integrators/checkpoint/streamed_gather.hpp>
#include <rhodes/integrators/vectors/vector_ops.hpp>

namespace rhodes::detail {

archive archive::in(const std::string& name) const {
  archive part = *this;
  part.prefix_ += name + '/';
  return part;
}

archive archive::lenient() const {
  archive part = *this;
  part.is_lenient_ = true;
  return part;
}

archive archive::ordered(view<const int> order) const {
  archive part = *this;
  part.order_ = order;
  return part;
}

archive archive::split(const numbering* own) const {
  archive part = *this;
  part.own_ = own;
  return part;
}

void archive::same(const std::string& name, const checkpoint::entry& setting) const {
  if (!reads()) return to_->put(prefix_ + name, setting);
  const entry_map& all = checkpoint_access::entries(*from_);
  const auto found = all.find(prefix_ + name);
  require(found != all.end() && found->second->whole() == setting, of_another_run,
          ": they differ in ", name);
}

void archive::require_count(const std::string& name, index_t found, index_t needed) const {
  require(found == needed, "the checkpoint has ", found, " values for ", prefix_, name,
          ", but this run has ", needed);
}

template <real T>
std::vector<T> archive::take(const std::string& name, index_t count) const {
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
void archive::give(const std::string& name, std::vector<T> part) const {
  if (own_ == nullptr) return to_->put(prefix_ + name, std::move(part));
  if (own_->is_listed())
    return to_->put(prefix_ + name, own_->in_order(context_->ranks(), std::move(part)));
  checkpoint_access::entries(*to_)[prefix_ + name] = lender_->lend(std::move(part), *own_);
}

template <real T>
void archive::values(const std::string& name, view<T> memory) const {
  if (!reads()) return give(name, context_->to_host(memory));
  if (own_ != nullptr) return upload(name, take<T>(name, 0), memory);
  upload(name, from_->get<std::vector<T>>(prefix_ + name), memory);
}

template <real T>
void archive::state(const std::string& name, view<T> memory) const {
  if (order_.size() == 0) return values(name, memory);
  const buffer<T> users(*context_, memory.size());
  if (!reads()) vector_ops<T>::reorder(*context_, order_, memory.data(), users.values(), true);
  values(name, users.values());
  if (reads()) vector_ops<T>::reorder(*context_, order_, users.data(), memory, false);
}

template std::vector<double> archive::take(const std::string&, index_t) const;
template void archive::give(const std::string&, std::vector<double>) const;
template void archive::values(const std::string&, view<float>) const;
template void archive::values(const std::string&, view<double>) const;
template void archive::state(const std::string&, view<float>) const;
template void archive::state(const std::string&, view<double>) const;

}  // namespace rhodes::detail
