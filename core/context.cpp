#include <rhodes/core/device/context_resources.hpp>

#include <rhodes/core/device/threads.hpp>

#include <algorithm>
#include <cstdio>
#include <mutex>

namespace rhodes {
namespace {

void warn_of_unused_gpu(const context_options& options, const std::string& cause) {
  const std::string warning = "the work runs on the CPU, though there is a GPU: " + cause;
  if (options.on_warning) return options.on_warning(warning);
  static std::once_flag once;
  std::call_once(once, [&] { std::fprintf(stderr, "rhodes: warning: %s\n", warning.c_str()); });
}

// Of a launcher's ranks, each may be shown only its own GPU, as GPU 0.
int count_sharers(const detail::context_resources& resources, const communicator& ranks) {
  if (resources.gpu == nullptr) return ranks.placement().local_size;
  const std::size_t own = resources.gpu->properties().identity;
  return static_cast<int>(std::ranges::count(ranks.from_each(own), own));
}

void open_device(detail::context_resources& resources, const context_options& options) {
  constexpr int max_threads = 4096;
  detail::require(options.threads >= 0 && options.threads <= max_threads,
                  "threads must be between 0 (automatic) and ", max_threads, ", not ",
                  options.threads);
  detail::require(!options.stream || options.device != device::cpu,
                  "a CPU context cannot use a CUDA stream");
  const detail::rank_placement& place = options.ranks.placement();
  resources.threads =
      options.threads > 0 ? options.threads : detail::usual_threads(place.core_sharers);
  if (options.device != device::cpu) {
    try {
      if (place.size > 1 && !options.stream) detail::take_device(place.local_rank);
      auto gpu = detail::open_gpu(options.stream);
      resources.gpu = gpu.get();
      resources.machine = std::move(gpu);
      return;
    } catch (const detail::inherited_gpu& cause) {
      throw device_error(detail::text(cause.what(), ". Or choose the device 'cpu'"));
    } catch (const device_error& cause) {
      if (options.device == device::gpu || options.stream) {
        throw device_error(detail::text("a GPU was asked for, but none can be used: ", cause.what(),
                                        ". Choose the device 'cpu' or 'auto' to run without one"));
      }
      resources.why_no_gpu = cause.what();
      if (dynamic_cast<const detail::absent_gpu*>(&cause) == nullptr)
        warn_of_unused_gpu(options, resources.why_no_gpu);
    }
  }
  resources.machine = detail::open_cpu(resources.threads);
}

}  // namespace

context::context(const context_options& options)
    : resources_(std::make_shared<detail::context_resources>()), ranks_(options.ranks) {
  ranks_.together([&] {
    open_device(*resources_, options);
    if (ranks_.any(on_gpu()) && !on_gpu()) {
      throw device_error(detail::text("other ranks have a GPU, but this one has the ", describe(),
                                      ". Choose the device 'cpu' for all, or give each a GPU"));
    }
    const int sharers = count_sharers(*resources_, ranks_);
    const std::size_t total = resources_->machine->total_memory();
    resources_->memory_limit =
        options.memory_limit != 0 ? std::min(options.memory_limit, total) : total / sharers;
  });
}

context context::alone() const {
  context own = *this;
  own.ranks_ = {};
  return own;
}

bool context::on_gpu() const { return resources_->gpu != nullptr; }

std::string context::describe() const {
  const std::string& why = resources_->why_no_gpu;
  return resources_->machine->describe() + (why.empty() ? "" : "; no GPU: " + why);
}

int context::threads() const { return resources_->threads; }
CUstream_st* context::stream() const { return detail::gpu_of(*this).stream(); }
void context::synchronize() const { resources_->machine->synchronize(); }
memory_use context::memory() const { return resources_->memory; }
void context::reset_peak_memory() const { resources_->memory.peak = resources_->memory.current; }

void context::copy_and_wait(const void* from, void* to, std::size_t bytes) const {
  detail::copy_bytes(*this, from, to, bytes);
  synchronize();
}

namespace detail {

gpu_backend& gpu_of(const context& ctx) {
  gpu_backend* gpu = context_access::of(ctx).gpu;
  if (gpu == nullptr) throw device_error("this needs a GPU context, not the " + ctx.describe());
  return *gpu;
}

void throw_compiled_for_cpu() {
  throw device_error(
      "this model was compiled without nvcc, so it cannot run in a GPU context: compile its file "
      "as CUDA (name it .cu), or use rhodes::context(rhodes::device::cpu)");
}

std::size_t spare_memory(const context& ctx) {
  const context_resources& resources = context_access::of(ctx);
  const std::size_t room = std::min(resources.memory_limit, resources.machine->available_memory());
  return room - std::min(room, resources.memory.current);
}

index_t slowness(const context& ctx, std::size_t scalar_bytes) {
  if (!ctx.on_gpu()) return 1;
  const gpu_properties& device_id = gpu_of(ctx).properties();
  const int arithmetic = scalar_bytes == sizeof(double) ? device_id.floats_per_double / 2 : 1;
  return index_t{std::max(arithmetic, 1)} *
         std::max(tuning::usual_multiprocessors / device_id.multiprocessors, 1);
}

void* allocate(const context& ctx, index_t count, std::size_t element_bytes) {
  require(count >= 0, "a size cannot be negative, and this one is ", count);
  if (count == 0) return nullptr;
  context_resources& resources = context_access::of(ctx);
  const std::size_t limit = resources.memory_limit;
  // In double, where the product cannot overflow.
  const double wanted = static_cast<double>(count) * static_cast<double>(element_bytes);
  const auto held = static_cast<double>(resources.memory.current);
  const bool within_limit = held + wanted <= static_cast<double>(limit);
  void* memory = within_limit ? resources.machine->allocate(count * element_bytes) : nullptr;
  if (memory == nullptr) {
    const std::size_t room = resources.memory.current + spare_memory(ctx);
    throw memory_error(text("not enough memory on the ", resources.machine->describe(), ": ",
                            bytes_text(wanted), " more were needed, and this context holds ",
                            bytes_text(held), " of at most ", bytes_text(static_cast<double>(room)),
                            room < limit ? ", which is what others leave" : "",
                            ". Use float, a method with fewer stages or a smaller problem"));
  }
  resources.memory.current += count * element_bytes;
  resources.memory.peak = std::max(resources.memory.peak, resources.memory.current);
  return memory;
}

void deallocate(const context& ctx, void* memory, std::size_t bytes) noexcept {
  if (memory == nullptr) return;
  context_resources& resources = context_access::of(ctx);
  resources.machine->deallocate(memory);
  resources.memory.current -= bytes;
}

void* scratch(const context& ctx, std::size_t bytes) {
  context_resources& resources = context_access::of(ctx);
  if (bytes > resources.scratch_bytes) {
    void* larger = allocate(ctx, static_cast<index_t>(bytes), 1);
    deallocate(ctx, resources.scratch, resources.scratch_bytes);
    resources.scratch = larger;
    resources.scratch_bytes = bytes;
  }
  return resources.scratch;
}

void* pinned_scratch(const context& ctx, std::size_t bytes) {
  context_resources& resources = context_access::of(ctx);
  if (bytes > resources.pinned_bytes) {
    resources.pinned = gpu_of(ctx).allocate_pinned(bytes);
    resources.pinned_bytes = bytes;
  }
  return resources.pinned.get();
}

void copy_bytes(const context& ctx, const void* from, void* to, std::size_t bytes) {
  if (bytes != 0) context_access::of(ctx).machine->copy(from, to, bytes);
}

void clear_bytes(const context& ctx, void* memory, std::size_t bytes) {
  if (bytes != 0) context_access::of(ctx).machine->clear(memory, bytes);
}

bool reaches(const context& ctx, const void* memory, memory_space space) {
  return context_access::of(ctx).machine->reaches(memory, space);
}

void require_reachable(const context& ctx, const void* memory, memory_space space,
                       const char* what) {
  require(memory != nullptr, what, " is a null pointer");
  if (context_access::of(ctx).machine->reaches(memory, space)) return;
  throw input_error(
      text(what, " is not in the memory of the context's ", ctx.describe(),
           ctx.on_gpu() ? ". Allocate it with cudaMalloc on that GPU, or copy it" : ". Copy it",
           " there with rhodes::state<T>(ctx, values)"));
}

}  // namespace detail
}  // namespace rhodes
