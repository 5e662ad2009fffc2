#include <rhodes/core/device/cuda_memory.hpp>

#include <algorithm>
#include <cstdlib>
#include <utility>
#include <vector>

namespace rhodes::detail {
namespace {

template <auto Destroy>
struct destroy_with {
  void operator()(auto* handle) const {
    if (!has_lost_cuda()) Destroy(handle);
  }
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

bool is_left_on(const char* variable) {
  const char* given = std::getenv(variable);  // NOLINT(concurrency-mt-unsafe)
  return given == nullptr || given != std::string_view("0");
}

cudaLaunchAttribute early_start() {
  cudaLaunchAttribute early{};
  early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  early.val.programmaticStreamSerializationAllowed = 1;
  return early;
}

cudaLaunchAttribute cluster_of(launch_shape shape) {
  cudaLaunchAttribute cluster{};
  cluster.id = cudaLaunchAttributeClusterDimension;
  cluster.val.clusterDim = {static_cast<unsigned>(shape.blocks), 1, 1};
  return cluster;
}

class cuda_backend final : public gpu_backend {
 public:
  explicit cuda_backend(std::optional<cudaStream_t> stream) : device_id_(current_device()) {
    if (stream) {
      stream_ = *stream;
    } else {
      // A blocking stream, so that a user's Thrust calls and cudaMemcpy see our results.
      check_cuda(cudaStreamCreate(&stream_), "creating a stream");
      own_stream_.reset(stream_);
    }
    check_cuda(cudaStreamGetFlags(stream_, &stream_flags_), "inspecting the stream");
    void* mailbox = nullptr;
    check_cuda(cudaMallocHost(&mailbox, mailbox_bytes), "pinning host memory");
    mailbox_.reset(mailbox);
    cudaEvent_t event = nullptr;
    check_cuda(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "creating an event");
    event_.reset(event);
  }

  [[nodiscard]] std::string describe() const override {
    return text("GPU (", facts_.name, ", ", bytes_text(static_cast<double>(total_memory())), ")");
  }
  [[nodiscard]] std::size_t total_memory() const override { return facts_.total_memory; }
  [[nodiscard]] const gpu_properties& properties() const override { return facts_.properties; }
  [[nodiscard]] CUstream_st* stream() const override { return stream_; }
  [[nodiscard]] void* mailbox() override { return mailbox_.get(); }

  std::shared_ptr<void> allocate_pinned(std::size_t bytes) override {
    const on_device guard(device_id_);
    void* memory = nullptr;
    check_cuda(cudaMallocHost(&memory, bytes), "pinning host memory");
    return {memory, destroy_with<cudaFreeHost>()};
  }

  std::shared_ptr<void> allocate_lasting(std::size_t bytes) override {
    const on_device guard(device_id_);
    void* memory = nullptr;
    if (cudaMalloc(&memory, bytes) == cudaSuccess) return {memory, cudaFree};
    cudaGetLastError();
    throw memory_error(text("the GPU has no room for ", bytes_text(static_cast<double>(bytes))));
  }

  void* allocate(std::size_t bytes) override {
    const on_device guard(device_id_);
    return memory_.allocate(bytes, stream_);
  }

  void deallocate(void* memory) noexcept override {
    if (has_lost_cuda()) return;
    const on_device guard(device_id_);
    memory_.deallocate(memory, stream_);
  }

  [[nodiscard]] std::size_t available_memory() override {
    const on_device guard(device_id_);
    return memory_.available();
  }

  void copy(const void* from, void* to, std::size_t bytes) override {
    const on_device guard(device_id_);
    check_cuda(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream_), "copying");
  }

  void clear(void* memory, std::size_t bytes) override {
    const on_device guard(device_id_);
    check_cuda(cudaMemsetAsync(memory, 0, bytes, stream_), "clearing memory");
  }

  void synchronize() override {
    const on_device guard(device_id_);
    check_cuda(cudaStreamSynchronize(stream_), "running kernels");
  }

  [[nodiscard]] bool reaches(const void* memory, memory_space space) const override {
    // A label can be wrong, and a kernel's fault would end every context of the process.
    if (space == memory_space::host) return false;
    if (memory_.holds(memory)) return true;
    cudaPointerAttributes attributes{};
    check_cuda(cudaPointerGetAttributes(&attributes, memory), "inspecting a pointer");
    if (attributes.type == cudaMemoryTypeDevice) return attributes.device == device_id_;
    return attributes.type != cudaMemoryTypeUnregistered;
  }

  void launch_packed(kernel_handle kernel, launch_shape shape, const void** arguments) override {
    const on_device guard(device_id_);
    if ((shape.starts_early ? may_start_early_ : shape.awaits_earlier && launches_early_) &&
        can_await(kernel))
      return launch_with(early_start(), kernel, shape, arguments);
    if (shape.is_cluster) return launch_with(cluster_of(shape), kernel, shape, arguments);
    const auto start = shape.cooperative ? cudaLaunchCooperativeKernel : cudaLaunchKernel;
    check_cuda(start(kernel.get(), dim3(shape.blocks, shape.members), dim3(shape.threads),
                     const_cast<void**>(arguments), shape.shared_bytes, stream_),
               "launching a kernel");
  }

  [[nodiscard]] index_t resident_blocks(kernel_handle kernel, launch_shape shape) override {
    const on_device guard(device_id_);
    cudaFuncAttributes attributes{};
    check_cuda(cudaFuncGetAttributes(&attributes, kernel.get()), "loading a kernel");
    if (shape.threads > attributes.maxThreadsPerBlock) return 0;
    if (attributes.ptxVersion < shape.least_architecture) return 0;
    if (attributes.sharedSizeBytes > properties().shared_bytes_per_block) return 0;
    const std::size_t shared_limit =
        properties().shared_bytes_per_block - attributes.sharedSizeBytes;
    if (shape.shared_bytes > shared_limit) return 0;
    // NOLINTNEXTLINE(modernize-use-integer-sign-comparison)
    if (shape.shared_bytes > static_cast<std::size_t>(attributes.maxDynamicSharedSizeBytes)) {
      check_cuda(cudaFuncSetAttribute(kernel.get(), cudaFuncAttributeMaxDynamicSharedMemorySize,
                                      static_cast<int>(shared_limit)),
                 "raising a kernel's shared memory");
    }
    if (shape.is_cluster) {
      cudaLaunchAttribute cluster = cluster_of(shape);
      const cudaLaunchConfig_t config = config_of(shape, cluster);
      int clusters = 0;
      check_cuda(cudaOccupancyMaxActiveClusters(&clusters, kernel.get(), &config),
                 "sizing a launch");
      return clusters * shape.blocks;
    }
    int blocks = 0;
    check_cuda(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel.get(), shape.threads,
                                                             shape.shared_bytes),
               "sizing a launch");
    return index_t{blocks} * properties().multiprocessors;
  }

  [[nodiscard]] std::size_t spilled_bytes(kernel_handle kernel) override {
    const on_device guard(device_id_);
    cudaFuncAttributes attributes{};
    check_cuda(cudaFuncGetAttributes(&attributes, kernel.get()), "loading a kernel");
    return attributes.localSizeBytes;
  }

  [[nodiscard]] bool can_record() const override { return !on_default_stream(); }

  void with_device_current(const std::function<void()>& work) override {
    const on_device guard(device_id_);
    work();
  }

  std::function<void()> record(const std::function<void()>& work, bool aside) override {
    const on_device guard(device_id_);
    // Much of the time of short kernels goes into starting them.
    launches_early_ = may_start_early_;
    const std::shared_ptr<void> reset(nullptr, [this](void*) { launches_early_ = false; });
    return replay_of(graph_ptr(capture(work, aside, nullptr)));
  }

  std::function<void()> record_loop(const std::function<void(loop_handle)>& body,
                                    bool aside) override {
    const on_device guard(device_id_);
    // A capture that fails inside a loop takes the loop's graph with it, so it is tried outside.
    const graph_ptr turn(capture([&] { body({}); }, aside, nullptr));
    if (!fits_a_loop(turn)) return {};
    if (!facts_.has_graph_loops || !is_left_on("RHODES_GRAPH_LOOPS")) return replay_of(turn);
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
  // Code that was compiled for an older GPU has no such wait in it.
  static bool can_await(kernel_handle kernel) {
    cudaFuncAttributes attributes{};
    check_cuda(cudaFuncGetAttributes(&attributes, kernel.get()), "loading a kernel");
    return attributes.ptxVersion >= 90;
  }

  [[nodiscard]] cudaLaunchConfig_t config_of(launch_shape shape, cudaLaunchAttribute& with) const {
    return {dim3(shape.blocks, shape.members),
            dim3(shape.threads),
            shape.shared_bytes,
            stream_,
            &with,
            1};
  }

  void launch_with(cudaLaunchAttribute attribute, kernel_handle kernel, launch_shape shape,
                   const void** arguments) {
    const cudaLaunchConfig_t config = config_of(shape, attribute);
    check_cuda(cudaLaunchKernelExC(&config, kernel.get(), const_cast<void**>(arguments)),
               "launching a kernel");
  }

  std::function<void()> replay_of(const graph_ptr& graph) {
    cudaGraphExec_t replay = nullptr;
    check_cuda(cudaGraphInstantiateWithFlags(&replay, graph.get(), 0), "preparing a graph");
    return [this, shared = std::shared_ptr<CUgraphExec_st>(replay, cudaGraphExecDestroy)] {
      const on_device guard(device_id_);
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
    const on_device guard(device_id_);
    check_cuda(cudaEventRecord(event_.get(), earlier), "ordering streams");
    check_cuda(cudaStreamWaitEvent(later, event_.get()), "ordering streams");
  }

  int device_id_;
  device_facts facts_ = facts_of(device_id_);
  cudaStream_t stream_ = nullptr;
  unsigned stream_flags_ = 0;
  // Programmatic edges came with the same driver as loops.
  bool may_start_early_ = facts_.has_graph_loops && is_left_on("RHODES_EARLY_LAUNCH");
  bool launches_early_ = false;  ///< While a graph is recorded.
  owned<cudaStream_t, cudaStreamDestroy> own_stream_;
  cuda_memory memory_{facts_};
  owned<void*, cudaFreeHost> mailbox_;
  owned<cudaEvent_t, cudaEventDestroy> event_;
};

}  // namespace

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
