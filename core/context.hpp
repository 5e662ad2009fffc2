#pragma once

#include <rhodes/core/communicator.hpp>
#include <rhodes/core/device/backend.hpp>
#include <rhodes/core/device/kernels.hpp>
#include <rhodes/core/device/vectorise.hpp>
#include <rhodes/core/errors.hpp>
#include <rhodes/core/tuning.hpp>
#include <rhodes/core/view.hpp>

#include <memory>
#include <optional>
#include <string>
#include <vector>

struct cublasContext;

namespace rhodes {

/// Where a context works.
enum class device { automatic, cpu, gpu };

/// How a `context` is made.
struct context_options {
  /// `automatic` is the GPU if there is one, else the CPU.
  rhodes::device device = device::automatic;
  /// CPU threads; 0 is all that the process may use, shared among ranks that have the same cores.
  int threads = 0;
  /// Allocations past this many bytes throw `memory_error`. With 0, the ranks on a device have
  /// equal shares of it.
  std::size_t memory_limit = 0;
  /// A `cudaStream_t` to work on, which must outlive the context. It implies the GPU.
  std::optional<CUstream_st*> stream{};
  /// Models of this context are split across these ranks, which all construct it. Each takes a GPU
  /// by its rank on its host, and makes that the current one, unless it is given a stream.
  communicator ranks{};
  /// Is told why `automatic` passes over a GPU. By default that goes to standard error, once.
  std::function<void(const std::string&)> on_warning{};
};

/// Bytes that a context has handed out.
struct memory_use {
  std::size_t current = 0;
  std::size_t peak = 0;
};

namespace detail {
struct context_resources;
struct context_access;
}  // namespace detail

/// Where states live and loops run: the CPU, or a stream of one GPU. Copies share one set of
/// resources, which lives as long as any state or model that uses it. One thread at a time may use
/// a context; different contexts are independent.
class context {
 public:
  /// Throws `device_error` if a GPU is asked for and cannot be used.
  explicit context(const context_options& options);
  explicit context(rhodes::device device) : context(context_options{.device = device}) {}
  context() : context(device::automatic) {}
  // Copy only: a context is never empty.
  context(const context&) = default;
  context& operator=(const context&) = default;

  [[nodiscard]] bool on_gpu() const;
  /// The device in words, and why an automatic choice fell to the CPU.
  [[nodiscard]] std::string describe() const;
  [[nodiscard]] int threads() const;
  [[nodiscard]] const communicator& ranks() const { return ranks_; }
  /// This rank's device and stream, as a context whose models are whole.
  [[nodiscard]] context alone() const;
  /// The `cudaStream_t` that all work is queued on. Throws `device_error` on the CPU.
  [[nodiscard]] CUstream_st* stream() const;
  /// A `cublasHandle_t` on `stream()`, made at the first call. Throws `device_error` on the CPU.
  [[nodiscard]] cublasContext* blas() const;
  /// Waits for all queued work, and throws `device_error` if any of it failed.
  void synchronize() const;

  [[nodiscard]] memory_use memory() const;
  void reset_peak_memory() const;

  /// Calls `body(i)` for each i in [0, count), in parallel and in no set order. On the GPU it
  /// returns at once, and `body` must be RHODES_FN and compiled by nvcc.
  template <class Body, class Compiler = detail::this_compiler>
  void for_each(index_t count, const Body& body) const;

  /// A host copy of memory in this context, once queued work has finished.
  template <class T>
  [[nodiscard]] std::vector<std::remove_const_t<T>> to_host(view<T> values) const {
    std::vector<std::remove_const_t<T>> copy(values.size());
    copy_and_wait(values.data(), copy.data(), copy.size() * sizeof(T));
    return copy;
  }

  friend bool operator==(const context&, const context&) = default;

 private:
  friend detail::context_access;
  void copy_and_wait(const void* from, void* to, std::size_t bytes) const;

  std::shared_ptr<detail::context_resources> resources_;
  communicator ranks_;
};

namespace detail {

/// Throws `device_error` on the CPU.
gpu_backend& gpu_of(const context& ctx);
[[noreturn]] void throw_compiled_for_cpu();

/// The bytes that the context may still take, of what others leave of its GPU.
std::size_t spare_memory(const context& ctx);
/// How many times longer work in this precision may take than on the GPU of `tuning`.
index_t slowness(const context& ctx, std::size_t scalar_bytes);
/// Uninitialised memory that counts towards `context::memory`. Throws `memory_error`.
void* allocate(const context& ctx, index_t count, std::size_t element_bytes);
void deallocate(const context& ctx, void* memory, std::size_t bytes) noexcept;
/// Memory for one call's own use, valid until the next call to `scratch`.
void* scratch(const context& ctx, std::size_t bytes);
/// The same in host memory that a GPU's kernels can write, at the speed of the bus.
void* pinned_scratch(const context& ctx, std::size_t bytes);
/// Queues a copy. Host memory must stay as it is until the context has been waited for.
void copy_bytes(const context& ctx, const void* from, void* to, std::size_t bytes);
/// Queues the writing of zeros.
void clear_bytes(const context& ctx, void* memory, std::size_t bytes);
[[nodiscard]] bool reaches(const context& ctx, const void* memory, memory_space space);
/// Throws `input_error`, naming `what`, unless the context's loops can read `memory`.
void require_reachable(const context& ctx, const void* memory, memory_space space,
                       const char* what);

/// The same for both ends of a view, unless it is empty.
template <class T>
void require_memory(const context& ctx, view<const T> values, const char* what) {
  require(values.size() >= 0, what, " has the negative size ", values.size());
  if (values.size() == 0) return;
  require_reachable(ctx, values.data(), values.space(), what);
  require_reachable(ctx, values.data() + (values.size() - 1), values.space(), what);
}

inline memory_space space_of(const context& ctx) {
  return ctx.on_gpu() ? memory_space::device : memory_space::host;
}

template <class T>
void copy(const context& ctx, std::type_identity_t<view<const T>> from, view<T> to) {
  if (from.data() != to.data()) copy_bytes(ctx, from.data(), to.data(), from.size() * sizeof(T));
}

template <class T>
bool overlap(view<const T> a, view<const T> b) {
  const std::less<const T*> before;
  return before(a.data(), b.data() + b.size()) && before(b.data(), a.data() + a.size());
}

RHODES_FN constexpr index_t divide_up(index_t count, index_t size) {
  return (count + size - 1) / size;
}

using range_function = void (*)(const void* body, index_t first, index_t last);
void run_ranges(const context& ctx, index_t count, index_t grain, range_function function,
                const void* body);

/// Calls `body(first, last)` on the CPU's threads, for ranges of `grain` that cover [0, count).
/// The ranges do not depend on the number of threads, so neither do results.
template <class Body>
void share_ranges(const context& ctx, index_t count, index_t grain, const Body& body) {
  const auto call = [](const void* erased, index_t first, index_t last) {
    (*static_cast<const Body*>(erased))(first, last);
  };
  run_ranges(ctx, count, grain, call, &body);
}

/// A grain that gives one range to each thread that so much `work` repays, in values. It is for a
/// body whose results do not depend on where its ranges end.
inline index_t even_grain(const context& ctx, index_t count, index_t work) {
  const index_t repaid = work / tuning::cpu_least_share;
  const index_t shares = repaid < 1 ? 1 : repaid < ctx.threads() ? repaid : ctx.threads();
  return count > 0 ? divide_up(count, shares) : 1;
}

/// `share_ranges` for a body that is worth compiling for each width of vector.
template <class Body>
void for_each_range(const context& ctx, index_t count, index_t grain, const Body& body) {
  share_ranges(ctx, count, grain, [&body](index_t first, index_t last) {
    vectorised([&body, first, last] { body(first, last); });
  });
}

/// A launch with a thread for each of `count` items.
inline launch_shape thread_per_item(index_t count) {
  return {.blocks = divide_up(count, tuning::block_threads), .threads = tuning::block_threads};
}

}  // namespace detail

template <class Body, class Compiler>
void context::for_each(index_t count, const Body& body) const {
  if (count <= 0) return;
  if (on_gpu()) {
#ifdef __CUDACC__
    const auto kernel = RHODES_KERNEL(detail::for_each_kernel<Body>);
    detail::launch_shape shape = detail::thread_per_item(count);
    shape.awaits_earlier = true;
    return detail::gpu_of(*this).launch(kernel, shape, count, body);
#else
    detail::throw_compiled_for_cpu();
#endif
  }
  detail::for_each_range(*this, count, detail::tuning::cpu_grain,
                         [&body](index_t first, index_t last) {
                           for (index_t i = first; i < last; ++i) body(i);
                         });
}

}  // namespace rhodes
