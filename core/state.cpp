#include <rhodes/core/state.hpp>

#include <rhodes/core/device/buffer.hpp>
#include <rhodes/core/device/state_storage.hpp>

#include <algorithm>
#include <utility>

namespace rhodes {
namespace {

template <class T>
std::shared_ptr<T> filled_storage(const context& ctx, index_t size, T value) {
#ifdef RHODES_WITH_CUDA
  if (ctx.on_gpu()) return detail::thrust_storage(ctx, size, value);
#endif
  const auto memory = std::make_shared<detail::buffer<T>>(ctx, size);
  std::fill_n(memory->data(), size, value);
  return {memory, memory->data()};
}

}  // namespace

template <real T>
state<T>::state(const rhodes::context& ctx, index_t size, T value) : context_(ctx) {
  detail::require(size >= 0, "a state cannot have the negative size ", size);
  const std::shared_ptr<T> storage = filled_storage(ctx, size, value);
  values_ = {storage.get(), size, detail::space_of(ctx)};
  storage_ = storage;
}

template <real T>
state<T>::state(const rhodes::context& ctx, std::span<const T> values)
    : state(ctx, std::ssize(values)) {
  assign(values);
}

template <real T>
state<T>& state<T>::operator=(const state& other) {
  if (this == &other) return *this;
  if (!other.context_) {
    *this = state();
    return *this;
  }
  if (context_ != other.context_ || size() != other.size()) {
    *this = state(*other.context_, other.size());
  }
  detail::copy(*other.context_, other.values_, values_);
  return *this;
}

template <real T>
void state<T>::swap(state& other) noexcept {
  std::swap(context_, other.context_);
  std::swap(storage_, other.storage_);
  std::swap(values_, other.values_);
}

template <real T>
const context& state<T>::context() const {
  if (!context_) {
    throw input_error("this state has no context: construct it as rhodes::state<T>(ctx, size)");
  }
  return *context_;
}

template <real T>
std::vector<T> state<T>::to_host() const {
  return context_ ? context_->to_host(values_) : std::vector<T>();
}

template <real T>
T state<T>::at(index_t i) const {
  detail::check_index(i, size());
  return context().to_host(values_.part(i, 1))[0];
}

template <real T>
void state<T>::assign(std::span<const T> values) {
  detail::require(std::ssize(values) == size(), "cannot assign ", values.size(),
                  " values to a state of size ", size());
  detail::copy_bytes(context(), values.data(), data(), values.size_bytes());
  context().synchronize();
}

template <real T>
state<T> borrow(const context& ctx, view<T> values) {
  detail::require_memory<T>(ctx, values, "the borrowed memory");
  state<T> borrowed;
  borrowed.context_ = ctx;
  borrowed.values_ = values;
  return borrowed;
}

template class state<float>;
template class state<double>;
template state<float> borrow(const context&, view<float>);
template state<double> borrow(const context&, view<double>);

}  // namespace rhodes
