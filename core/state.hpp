#pragma once

#include <rhodes/core/context.hpp>
#include <rhodes/core/view.hpp>

#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <vector>

namespace rhodes {

template <real T>
class state;

/// A state over memory that it does not own, such as to hand to Odeint's steppers. Throws
/// `input_error` if the memory is not the context's.
template <real T>
state<T> borrow(const context& ctx, view<T> values);

/// A vector in a context's memory: a Thrust vector on the GPU, aligned host memory on the CPU.
/// Copies are deep. Constructors throw `memory_error` if it does not fit.
template <real T>
class state {
 public:
  using value_type = T;

  /// Empty and without a context, until something is assigned to it.
  state() = default;
  /// `size` copies of `value`.
  state(const rhodes::context& ctx, index_t size, T value = 0);
  /// A copy of host values.
  state(const rhodes::context& ctx, std::span<const T> values);
  state(const rhodes::context& ctx, std::initializer_list<T> values)
      : state(ctx, std::span<const T>(values.begin(), values.size())) {}

  state(const state& other) { *this = other; }
  state(state&& other) noexcept { swap(other); }
  /// Takes the other's context and size. If they are the same already, views stay valid.
  state& operator=(const state& other);
  state& operator=(state&& other) noexcept {
    swap(other);
    return *this;
  }
  ~state() = default;
  void swap(state& other) noexcept;

  /// Throws `input_error` for a default-constructed state.
  [[nodiscard]] const rhodes::context& context() const;
  [[nodiscard]] index_t size() const { return values_.size(); }
  [[nodiscard]] T* data() { return values_.data(); }
  [[nodiscard]] const T* data() const { return values_.data(); }
  operator view<T>() { return values_; }
  operator view<const T>() const { return values_; }

  /// A host copy, once queued work has finished.
  [[nodiscard]] std::vector<T> to_host() const;
  /// One value, once queued work has finished. Throws `input_error` if `i` is out of range.
  [[nodiscard]] T at(index_t i) const;
  /// Overwrites the values from the host. Throws `input_error` if the sizes differ.
  void assign(std::span<const T> values);

 private:
  friend state borrow<T>(const rhodes::context& ctx, view<T> values);

  std::optional<rhodes::context> context_;
  std::shared_ptr<void> storage_;  // Keeps Thrust out of this header.
  view<T> values_;
};

template <real T>
struct view_adapter<state<T>> {
  static view<T> of(state<T>& values) { return values; }
  static view<const T> of(const state<T>& values) { return values; }
};

}  // namespace rhodes
