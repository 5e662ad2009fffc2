#include <rhodes/core/backend.hpp>
#include <rhodes/core/cuda_status.hpp>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <limits>
#include <map>
#include <vector>

namespace rhodes::detail {

kernel_handle probe_kernel();  // NOLINT(misc-use-internal-linkage): nvcc compiles it

namespace {

template <auto Destroy>
struct destroy_with {
  void operator()(auto* handle) const { Destroy(handle); }
};
template <class Handle, auto Destroy>
using owned = std::unique_ptr<std::remove_pointer_t<Handle>, destroy_with<Destroy>>;

using graph_ptr = owned<cudaGraph_t, cudaGraphDestroy>;

// A user's call to a library may have added an allocation, an event or work for the host.
bool fits_a_loop(const graph_ptr& graph) {
  std::size_t count = 0;
  check_cuda(cudaGraphGetNodes(graph.get(), nullptr, &count), "inspecting a graph");
  std::vector<cudaGraphNode_t> nodes(count);
  check_cuda(cudaGraphGetNodes(graph.get(), nodes.data(), &count), "inspecting a graph");
  return std::all_of(nodes.begin(), nodes.end(), [](cudaGraphNode_t node) {
    cudaGraphNodeType type{};
    check_cuda(cudaGraphNodeGetType(node, &type), "inspecting a graph");
    return type == cudaGraphNodeTypeKernel || type == cudaGraphNodeTypeMemset ||
           type == cudaGraphNodeTypeMemcpy || type == cudaGraphNodeTypeEmpty;
  });
}

bool wants_graph_loops() {
  const char* given = std::getenv("RHODES_GRAPH_LOOPS");  // NOLINT(concurrency-mt-unsafe)
  return given == nullptr || given != std::string_view("0");
}

// Makes a card current for one scope, in case the caller has moved to another.
class on_card {
 public:
  explicit on_card(int card) : card_(card) {
    cudaGetDevice(&previous_);
    if (previous_ != card_) cudaSetDevice(card_);
  }
  on_card(const on_card&) = delete;
  on_card& operator=(const on_card&) = delete;
  ~on_card() {
    if (previous_ != card_) cudaSetDevice(previous_);
  }

 private:
  int card_;
  int previous_ = 0;
};

int count_cards() {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status != cudaSuccess || count == 0) {
    cudaGetLastError();
    int driver = 0;
    cudaDriverGetVersion(&driver);
    throw device_error(driver == 0 ? "no NVIDIA driver is installed" : cudaGetErrorString(status));
  }
  return count;
}

class cuda_backend final : public gpu_backend {
 public:
  explicit cuda_backend(std::optional<cudaStream_t> stream) : card_(current_card()) {
    read_properties();
    if (stream) {
      stream_ = *stream;
    } else {
      // A blocking stream, so that a user's Thrust calls and cudaMemcpy see our results.
      check_cuda(cudaStreamCreate(&stream_), "creating a stream");
      own_stream_.reset(stream_);
    }
    check_cuda(cudaStreamGetFlags(stream_, &stream_flags_), "inspecting the stream");
    create_pool();
    void* mailbox = nullptr;
    check_cuda(cudaMallocHost(&mailbox, mailbox_bytes), "pinning host memory");
    mailbox_.reset(mailbox);
    cudaEvent_t event = nullptr;
    check_cuda(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "creating an event");
    event_.reset(event);
  }

  [[nodiscard]] std::string describe() const override { return description_; }
  [[nodiscard]] std::size_t total_memory() const override { return total_memory_; }
  [[nodiscard]] const gpu_properties& properties() const override { return properties_; }
  [[nodiscard]] CUstream_st* stream() const override { return stream_; }
  [[nodiscard]] void* mailbox() override { return mailbox_.get(); }

  std::shared_ptr<void> allocate_pinned(std::size_t bytes) override {
    const on_card guard(card_);
    void* memory = nullptr;
    check_cuda(cudaMallocHost(&memory, bytes), "pinning host memory");
    return {memory, cudaFreeHost};
  }

  std::shared_ptr<void> allocate_lasting(std::size_t bytes) override {
    const on_card guard(card_);
    void* memory = nullptr;
    if (cudaMalloc(&memory, bytes) == cudaSuccess) return {memory, cudaFree};
    cudaGetLastError();
    throw memory_error(text("the GPU has no room for ", bytes_text(static_cast<double>(bytes))));
  }

  void* allocate(std::size_t bytes) override {
    if (bytes > total_memory_) return nullptr;
    const on_card guard(card_);
    void* memory = nullptr;
    cudaError_t status = cudaMallocFromPoolAsync(&memory, bytes, pool_.get(), stream_);
    if (status == cudaErrorMemoryAllocation) {
      cudaGetLastError();
      synchronize();
      check_cuda(cudaMemPoolTrimTo(pool_.get(), 0), "releasing memory");
      return nullptr;
    }
    check_cuda(status, "allocating");
    ends_[static_cast<const char*>(memory)] = static_cast<const char*>(memory) + bytes;
    return memory;
  }

  void deallocate(void* memory) noexcept override {
    const on_card guard(card_);
    ends_.erase(static_cast<const char*>(memory));
    cudaFreeAsync(memory, stream_);
  }

  void copy(const void* from, void* to, std::size_t bytes) override {
    const on_card guard(card_);
    check_cuda(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream_), "copying");
  }

  void clear(void* memory, std::size_t bytes) override {
    const on_card guard(card_);
    check_cuda(cudaMemsetAsync(memory, 0, bytes, stream_), "clearing memory");
  }

  void synchronize() override {
    const on_card guard(card_);
    check_cuda(cudaStreamSynchronize(stream_), "running kernels");
  }

  [[nodiscard]] bool reaches(const void* memory, memory_space space) const override {
    // A label can be wrong, and a kernel's fault would end every context of the process.
    if (space == memory_space::host) return false;
    const auto own = ends_.lower_bound(static_cast<const char*>(memory));
    if (own != ends_.end() && std::less<>()(memory, own->second)) return true;
    cudaPointerAttributes attributes{};
    check_cuda(cudaPointerGetAttributes(&attributes, memory), "inspecting a pointer");
    if (attributes.type == cudaMemoryTypeDevice) return attributes.device == card_;
    return attributes.type != cudaMemoryTypeUnregistered;
  }

  void launch_packed(kernel_handle kernel, launch_shape shape, const void** arguments) override {
    const on_card guard(card_);
    const auto start = shape.cooperative ? cudaLaunchCooperativeKernel : cudaLaunchKernel;
    check_cuda(start(kernel.get(), dim3(shape.blocks), dim3(shape.threads),
                     const_cast<void**>(arguments), shape.shared_bytes, stream_),
               "launching a kernel");
  }

  [[nodiscard]] index_t resident_blocks(kernel_handle kernel, launch_shape shape) override {
    const on_card guard(card_);
    cudaFuncAttributes attributes{};
    check_cuda(cudaFuncGetAttributes(&attributes, kernel.get()), "loading a kernel");
    if (shape.threads > attributes.maxThreadsPerBlock) return 0;
    const std::size_t shared_limit =
        properties_.shared_bytes_per_block - attributes.sharedSizeBytes;
    if (shape.shared_bytes > shared_limit) return 0;
    // NOLINTNEXTLINE(modernize-use-integer-sign-comparison)
    if (shape.shared_bytes > static_cast<std::size_t>(attributes.maxDynamicSharedSizeBytes)) {
      check_cuda(cudaFuncSetAttribute(kernel.get(), cudaFuncAttributeMaxDynamicSharedMemorySize,
                                      static_cast<int>(shared_limit)),
                 "raising a kernel's shared memory");
    }
    int blocks = 0;
    check_cuda(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel.get(), shape.threads,
                                                             shape.shared_bytes),
               "sizing a launch");
    return index_t{blocks} * properties_.multiprocessors;
  }

  [[nodiscard]] std::size_t spilled_bytes(kernel_handle kernel) override {
    const on_card guard(card_);
    cudaFuncAttributes attributes{};
    check_cuda(cudaFuncGetAttributes(&attributes, kernel.get()), "loading a kernel");
    return attributes.localSizeBytes;
  }

  [[nodiscard]] bool can_record() const override { return !on_default_stream(); }

  void with_card_current(const std::function<void()>& work) override {
    const on_card guard(card_);
    work();
  }

  std::function<void()> record(const std::function<void()>& work, bool aside) override {
    const on_card guard(card_);
    return replay_of(graph_ptr(capture(work, aside, nullptr)));
  }

  std::function<void()> record_loop(const std::function<void(loop_handle)>& body,
                                    bool aside) override {
    const on_card guard(card_);
    // A capture that fails inside a loop takes the loop's graph with it, so it is tried outside.
    const graph_ptr turn(capture([&] { body({}); }, aside, nullptr));
    if (!fits_a_loop(turn)) return {};
    if (!wants_graph_loops()) return replay_of(turn);
    cudaGraph_t made = nullptr;
    check_cuda(cudaGraphCreate(&made, 0), "making a loop");
    const graph_ptr graph(made);
    cudaGraphNodeParams loop{};
    loop.type = cudaGraphNodeTypeConditional;
    loop.conditional.type = cudaGraphCondTypeWhile;
    loop.conditional.size = 1;
    check_cuda(cudaGraphConditionalHandleCreate(&loop.conditional.handle, made, 1,
                                                cudaGraphCondAssignDefault),
               "making a loop");
    cudaGraphNode_t node = nullptr;
#if CUDART_VERSION >= 13000
    check_cuda(cudaGraphAddNode(&node, made, nullptr, nullptr, 0, &loop), "making a loop");
#else
    check_cuda(cudaGraphAddNode(&node, made, nullptr, 0, &loop), "making a loop");
#endif
    capture([&] { body(loop.conditional.handle); }, aside, loop.conditional.phGraph_out[0]);
    return replay_of(graph);
  }

  void ordered_with_default_stream(const std::function<void()>& work) override {
    // CUDA itself orders blocking streams with the legacy one.
    if ((stream_flags_ & cudaStreamNonBlocking) == 0) return work();
    make_wait(stream_, cudaStreamLegacy);
    work();
    make_wait(cudaStreamLegacy, stream_);
  }

 private:
  void read_properties() {
    cudaDeviceProp card{};
    check_cuda(cudaGetDeviceProperties(&card, card_), "reading the card's properties");
    const std::string name = text(card.name, ", sm_", card.major, card.minor);
    cudaFuncAttributes attributes{};
    if (const cudaError_t status = cudaFuncGetAttributes(&attributes, probe_kernel().get())) {
      cudaGetLastError();
      throw device_error(
          text("this build cannot run on the ", name, " (", cudaGetErrorString(status), ")"));
    }
    total_memory_ = card.totalGlobalMem;
    properties_ = {.multiprocessors = card.multiProcessorCount,
                   .cooperative_launch = card.cooperativeLaunch != 0,
                   .shared_bytes_per_block = card.sharedMemPerBlockOptin,
                   .cache_bytes = static_cast<std::size_t>(card.l2CacheSize),
                   .architecture = 10 * card.major + card.minor,
                   .card = card_};
    description_ = text("GPU (", name, ", ", bytes_text(static_cast<double>(total_memory_)), ")");
  }

  // Freed memory stays in the pool, so that a second solve does not pay for its workspace again.
  void create_pool() {
    cudaMemPoolProps wanted{};
    wanted.allocType = cudaMemAllocationTypePinned;
    wanted.location.type = cudaMemLocationTypeDevice;
    wanted.location.id = card_;
    cudaMemPool_t pool = nullptr;
    check_cuda(cudaMemPoolCreate(&pool, &wanted), "creating a memory pool");
    pool_.reset(pool);
    std::uint64_t keep = std::numeric_limits<std::uint64_t>::max();
    check_cuda(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep),
               "creating a memory pool");
  }

  std::function<void()> replay_of(const graph_ptr& graph) {
    cudaGraphExec_t replay = nullptr;
    check_cuda(cudaGraphInstantiateWithFlags(&replay, graph.get(), 0), "preparing a graph");
    return [this, shared = std::shared_ptr<CUgraphExec_st>(replay, cudaGraphExecDestroy)] {
      const on_card guard(card_);
      check_cuda(cudaGraphLaunch(shared.get(), stream_), "replaying a graph");
    };
  }

  // Into a new graph, unless one is given.
  cudaGraph_t capture(const std::function<void()>& work, bool aside, cudaGraph_t into) {
    cudaStream_t recorder = stream_;
    if (aside)
      check_cuda(cudaStreamCreateWithFlags(&recorder, cudaStreamNonBlocking), "creating a stream");
    const owned<cudaStream_t, cudaStreamDestroy> temporary(aside ? recorder : nullptr);
    constexpr cudaStreamCaptureMode mode = cudaStreamCaptureModeThreadLocal;
    check_cuda(into == nullptr
                   ? cudaStreamBeginCapture(recorder, mode)
                   : cudaStreamBeginCaptureToGraph(recorder, into, nullptr, nullptr, 0, mode),
               "starting a graph");
    cudaStream_t usual = std::exchange(stream_, recorder);
    cudaGraph_t graph = nullptr;
    try {
      work();
    } catch (...) {
      stream_ = usual;
      if (cudaStreamEndCapture(recorder, &graph) == cudaSuccess && into == nullptr)
        cudaGraphDestroy(graph);
      cudaGetLastError();
      throw;
    }
    stream_ = usual;
    check_cuda(cudaStreamEndCapture(recorder, &graph),
               "recording a graph (a capturable rhs must not wait, allocate or use other streams)");
    return graph;
  }

  [[nodiscard]] bool on_default_stream() const {
    return stream_ == nullptr || stream_ == cudaStreamLegacy;
  }

  void make_wait(cudaStream_t later, cudaStream_t earlier) {
    const on_card guard(card_);
    check_cuda(cudaEventRecord(event_.get(), earlier), "ordering streams");
    check_cuda(cudaStreamWaitEvent(later, event_.get()), "ordering streams");
  }

  int card_;
  std::string description_;
  gpu_properties properties_;
  std::size_t total_memory_ = 0;
  cudaStream_t stream_ = nullptr;
  unsigned stream_flags_ = 0;
  owned<cudaStream_t, cudaStreamDestroy> own_stream_;
  owned<cudaMemPool_t, cudaMemPoolDestroy> pool_;
  owned<void*, cudaFreeHost> mailbox_;
  owned<cudaEvent_t, cudaEventDestroy> event_;
  // Of each allocation, by its start. The driver takes 0.2 microseconds to say the same.
  std::map<const char*, const char*, std::greater<>> ends_;
};

}  // namespace

int take_card(int turn, int turns) {
  const int cards = count_cards();
  const int card = turn % cards;
  check_cuda(cudaSetDevice(card), "choosing a card");
  return (turns - card + cards - 1) / cards;
}

int current_card() {
  count_cards();
  int card = 0;
  check_cuda(cudaGetDevice(&card), "choosing a card");
  return card;
}

std::unique_ptr<gpu_backend> open_gpu(std::optional<CUstream_st*> stream) {
  return std::make_unique<cuda_backend>(stream);
}

std::shared_ptr<void> load_kernel(const std::string& cubin, const std::string& symbol) {
  cudaLibrary_t loaded = nullptr;
  check_cuda(cudaLibraryLoadData(&loaded, cubin.data(), nullptr, nullptr, 0, nullptr, nullptr, 0),
             "loading a compiled kernel");
  std::shared_ptr<void> library(loaded, cudaLibraryUnload);
  cudaKernel_t kernel = nullptr;
  check_cuda(cudaLibraryGetKernel(&kernel, loaded, symbol.c_str()), "loading a compiled kernel");
  return {std::move(library), kernel};
}

}  // namespace rhodes::detail
