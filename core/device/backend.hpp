// What a context needs from the machine. Every call to the CUDA runtime is behind `gpu_backend`, so
// that the rest of the library is the same code with and without a toolkit.
#pragma once

#include <rhodes/core/errors.hpp>
#include <rhodes/core/jit/code_handle.hpp>
#include <rhodes/core/view.hpp>

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>

struct CUstream_st;

namespace rhodes::detail {

/// The machine has no GPU, or hides it from this process.
class absent_gpu : public device_error {
 public:
  using device_error::device_error;
};

/// The process is a forked child of one that had used the GPU.
class inherited_gpu : public device_error {
 public:
  using device_error::device_error;
};

class backend {
 public:
  backend() = default;
  backend(const backend&) = delete;
  backend& operator=(const backend&) = delete;
  virtual ~backend() = default;

  [[nodiscard]] virtual std::string describe() const = 0;
  /// Null if the memory is not there. Usable by work queued afterwards.
  virtual void* allocate(std::size_t bytes) = 0;
  virtual void deallocate(void* memory) noexcept = 0;
  [[nodiscard]] virtual std::size_t total_memory() const = 0;
  /// What this holds, and what it could still take.
  [[nodiscard]] virtual std::size_t available_memory() { return total_memory(); }
  /// Queues a copy between any two of host and device.
  virtual void copy(const void* from, void* to, std::size_t bytes) = 0;
  /// Queues the writing of zeros.
  virtual void clear(void* memory, std::size_t bytes) = 0;
  virtual void synchronize() = 0;
  /// Whether this backend's loops can read `memory`.
  [[nodiscard]] virtual bool reaches(const void* memory, memory_space space) const = 0;
};

using loop_handle = std::optional<unsigned long long>;

struct gpu_properties {
  int multiprocessors = 0;
  bool cooperative_launch = false;
  std::size_t shared_bytes_per_block = 0;
  std::size_t cache_bytes = 0;  ///< Of the second level.
  int architecture = 0;         ///< Such as 90.
  int device_id = 0;            ///< Its number for CUDA.
  int floats_per_double = 2;    ///< The ratio of their speeds.
  std::size_t identity = 0;     ///< The same in every process that sees the GPU.
};

struct launch_shape {
  index_t blocks = 1;
  int threads = 1;
  std::size_t shared_bytes = 0;
  bool cooperative = false;  ///< All blocks are resident at once, and may wait for each other.
  /// The kernel begins with `await_earlier_kernels`, so a graph may start it early.
  bool awaits_earlier = false;
  index_t members = 1;      ///< The grid's second axis.
  bool is_cluster = false;  ///< The blocks on the first axis form one.
  /// Of the code, as older code runs on newer GPUs too. Older code has no `resident_blocks`.
  int least_architecture = 0;
  /// As `awaits_earlier`, but outside a graph too.
  bool starts_early = false;
};

class gpu_backend : public backend {
 public:
  [[nodiscard]] virtual const gpu_properties& properties() const = 0;
  [[nodiscard]] virtual CUstream_st* stream() const = 0;

  /// Queues `kernel`, whose parameters must have exactly the types of `arguments`.
  template <class... Arguments>
  void launch(kernel_handle kernel, launch_shape shape, const Arguments&... arguments) {
    const void* addresses[] = {&arguments...};
    launch_packed(kernel, shape, addresses);
  }

  /// The same, given the address of each argument.
  virtual void launch_packed(kernel_handle kernel, launch_shape shape, const void** arguments) = 0;

  /// How many such blocks the whole GPU holds at once; zero if even one does not fit.
  [[nodiscard]] virtual index_t resident_blocks(kernel_handle kernel, launch_shape shape) = 0;
  /// The bytes that a thread of `kernel` keeps in memory for want of registers.
  [[nodiscard]] virtual std::size_t spilled_bytes(kernel_handle kernel) = 0;

  /// Records what `work` queues as a CUDA graph, without running it, and returns what replays it.
  /// If `work` asks for the stream each time it queues, it can be recorded `aside`, on another
  /// stream; otherwise other threads must keep off the legacy default stream meanwhile.
  virtual std::function<void()> record(const std::function<void()>& work, bool aside) = 0;
  /// The same as the body of a loop, which runs until one of its kernels passes the handle and zero
  /// to `cudaGraphSetConditional`. It calls `body` first with no handle. Empty if a loop may not
  /// hold that work. Under a driver without loops, or with RHODES_GRAPH_LOOPS=0, a replay is one
  /// turn, and there is no handle.
  virtual std::function<void()> record_loop(const std::function<void(loop_handle)>& body,
                                            bool aside) = 0;
  [[nodiscard]] virtual bool can_record() const = 0;

  /// Runs `work` so that it follows what the legacy default stream holds now, and precedes what
  /// that stream is given later.
  virtual void ordered_with_default_stream(const std::function<void()>& work) = 0;

  /// Runs `work`, which calls a CUDA library, with this GPU current.
  virtual void with_device_current(const std::function<void()>& work) = 0;

  /// Host memory that copies reach at full speed. It may outlive this.
  [[nodiscard]] virtual std::shared_ptr<void> allocate_pinned(std::size_t bytes) = 0;

  /// The GPU's memory, which may outlive this. Any thread may free it, which waits for the GPU.
  [[nodiscard]] virtual std::shared_ptr<void> allocate_lasting(std::size_t bytes) = 0;

  /// Host memory that kernels can write, for the result of a reduction.
  [[nodiscard]] virtual void* mailbox() = 0;
  static constexpr std::size_t mailbox_bytes = 256;
};

/// The bytes that one large structure may take on the host: half of what the process may use.
double host_room();
std::unique_ptr<backend> open_cpu(int threads);

/// Makes GPU `turn` current, counting round the GPUs. Throws `device_error`.
void take_device(int turn);
/// The calling thread's. Throws `device_error`.
int current_device();

/// The calling thread's current GPU, on `stream` or else on a new stream. Throws `device_error`.
std::unique_ptr<gpu_backend> open_gpu(std::optional<CUstream_st*> stream);

/// The one kernel in a cubin, which stays loaded while the pointer lives. Throws `device_error`.
std::shared_ptr<void> load_kernel(const std::string& cubin, const std::string& symbol);

}  // namespace rhodes::detail
