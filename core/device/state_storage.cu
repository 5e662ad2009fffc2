#include <rhodes/core/device/state_storage.hpp>

#include <thrust/device_malloc_allocator.h>
#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/system_error.h>

namespace rhodes::detail {
namespace {

// Takes memory from the context, and has Thrust fill it on the context's stream without a wait.
template <class T>
class context_allocator : public thrust::device_malloc_allocator<T> {
 public:
  using system_type = decltype(thrust::cuda::par_nosync.on(cudaStream_t{}));
  template <class U>
  struct rebind {
    using other = context_allocator<U>;
  };

  explicit context_allocator(const context& ctx)
      : context_(&ctx), policy_(thrust::cuda::par_nosync.on(ctx.stream())) {}

  system_type& system() { return policy_; }

  thrust::device_ptr<T> allocate(std::size_t count) {
    return thrust::device_ptr<T>(static_cast<T*>(detail::allocate(*context_, count, sizeof(T))));
  }

  void deallocate(thrust::device_ptr<T> memory, std::size_t count) noexcept {
    detail::deallocate(*context_, memory.get(), count * sizeof(T));
  }

 private:
  const context* context_;
  system_type policy_;
};

template <class T>
struct vector_in_context {
  vector_in_context(const context& ctx, index_t size, T value)
      : owner(ctx), values(size, value, context_allocator<T>(owner)) {}

  context owner;
  thrust::device_vector<T, context_allocator<T>> values;
};

}  // namespace

template <real T>
std::shared_ptr<T> thrust_storage(const context& ctx, index_t size, T value) {
  try {
    std::shared_ptr<vector_in_context<T>> vector;
    gpu_of(ctx).with_device_current(
        [&] { vector = std::make_shared<vector_in_context<T>>(ctx, size, value); });
    return {vector, vector->values.data().get()};
  } catch (const thrust::system_error& cause) {
    throw device_error(text("CUDA failed while filling a state: ", cause.what()));
  }
}

template std::shared_ptr<float> thrust_storage(const context&, index_t, float);
template std::shared_ptr<double> thrust_storage(const context&, index_t, double);

}  // namespace rhodes::detail
