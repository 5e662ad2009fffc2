#pragma once

#include <rhodes/core/context.hpp>

#include <memory>
#include <vector>

namespace rhodes::detail {

/// Uninitialised memory of a context, for workspaces and a model's arrays. Move-only.
template <class T>
class buffer {
 public:
  buffer() = default;

  buffer(const context& ctx, index_t size)
      : memory_(static_cast<T*>(allocate(ctx, size, sizeof(T))), release{ctx, size}),
        space_(space_of(ctx)) {}

  buffer(const context& ctx, const std::vector<T>& values)
      : buffer(ctx, static_cast<index_t>(values.size())) {
    copy_bytes(ctx, values.data(), data(), values.size() * sizeof(T));
    ctx.synchronize();
  }

  [[nodiscard]] T* data() const { return memory_.get(); }
  [[nodiscard]] index_t size() const { return memory_ ? memory_.get_deleter().size : 0; }
  [[nodiscard]] view<T> values() const { return {data(), size(), space_}; }

 private:
  struct release {
    std::optional<context> owner;
    index_t size;
    void operator()(T* memory) const noexcept {
      if (owner) deallocate(*owner, memory, size * sizeof(T));
    }
  };

  std::unique_ptr<T, release> memory_;
  memory_space space_ = memory_space::unknown;
};

/// For what is copied to the host with gaps that no kernel writes, such as a struct's padding.
template <class T>
buffer<T> zeroed_buffer(const context& ctx, index_t size) {
  buffer<T> made(ctx, size);
  clear_bytes(ctx, made.data(), size * sizeof(T));
  return made;
}

}  // namespace rhodes::detail
