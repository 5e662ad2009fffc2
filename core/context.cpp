#include <rhodes/core/context_resources.hpp>

#include <omp.h>

#include <algorithm>
#include <cstdlib>
#include <exception>

namespace rhodes {
namespace {

int usual_threads(const detail::rank_placement& place) {
  const int sharers = std::getenv("OMP_NUM_THREADS") != nullptr ? 1 : place.core_sharers;
  return std::max(1, omp_get_max_threads() / sharers);
}

void share_memory(detail::context_resources& resources, int sharers) {
  if (resources.memory_limit == 0 && sharers > 1)
    resources.memory_limit = resources.machine->total_memory() / sharers;
}

void open_device(detail::context_resources& resources, const context_options& options) {
  constexpr int most_threads = 4096;
  detail::require(options.threads >= 0 && options.threads <= most_threads,
                  "threads must be between 0 (automatic) and ", most_threads, ", not ",
                  options.threads);
  detail::require(!options.stream || options.device != device::cpu,
                  "a CPU context cannot use a CUDA stream");
  const detail::rank_placement& place = options.ranks.placement();
  resources.threads = options.threads > 0 ? options.threads : usual_threads(place);
  resources.memory_limit = options.memory_limit;
  if (options.device != device::cpu) {
    try {
      const bool chooses = place.size > 1 && !options.stream;
      const int sharers = chooses ? detail::take_card(place.local_rank, place.local_size) : 1;
      auto gpu = detail::open_gpu(options.stream);
      resources.gpu = gpu.get();
      resources.machine = std::move(gpu);
      return share_memory(resources, sharers);
    } catch (const device_error& cause) {
      if (options.device == device::gpu || options.stream) {
        throw device_error(detail::text("a GPU was asked for, but none can be used: ", cause.what(),
                                        ". Choose the device 'cpu' or 'auto' to run without one"));
      }
      resources.why_no_gpu = cause.what();
    }
  }
  resources.machine = detail::open_cpu(resources.threads);
  share_memory(resources, place.local_size);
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
  const std::size_t total = resources.machine->total_memory();
  const std::size_t limit =
      resources.memory_limit != 0 ? std::min(resources.memory_limit, total) : total;
  return limit - resources.memory.current;
}

void* allocate(const context& ctx, index_t count, std::size_t element_bytes) {
  require(count >= 0, "a size cannot be negative, and this one is ", count);
  if (count == 0) return nullptr;
  context_resources& resources = context_access::of(ctx);
  const std::size_t limit = resources.memory.current + spare_memory(ctx);
  // In double, where the product cannot overflow.
  const double wanted = static_cast<double>(count) * static_cast<double>(element_bytes);
  const auto held = static_cast<double>(resources.memory.current);
  const bool within_limit = held + wanted <= static_cast<double>(limit);
  void* memory = within_limit ? resources.machine->allocate(count * element_bytes) : nullptr;
  if (memory == nullptr) {
    throw memory_error(text("not enough memory on the ", resources.machine->describe(), ": ",
                            bytes_text(wanted), " more were needed, and this context holds ",
                            bytes_text(held), " of at most ",
                            bytes_text(static_cast<double>(limit)),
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

void copy_bytes(const context& ctx, const void* from, void* to, std::size_t bytes) {
  if (bytes != 0) context_access::of(ctx).machine->copy(from, to, bytes);
}

void clear_bytes(const context& ctx, void* memory, std::size_t bytes) {
  if (bytes != 0) context_access::of(ctx).machine->clear(memory, bytes);
}

void require_reachable(const context& ctx, const void* memory, memory_space space,
                       const char* what) {
  require(memory != nullptr, what, " is a null pointer");
  if (context_access::of(ctx).machine->reaches(memory, space)) return;
  throw input_error(
      text(what, " is not in the memory of the context's ", ctx.describe(),
           ctx.on_gpu() ? ". Allocate it with cudaMalloc on that card, or copy it" : ". Copy it",
           " there with rhodes::state<T>(ctx, values)"));
}

void run_ranges(const context& ctx, index_t count, index_t grain, range_function function,
                const void* body) {
  const index_t ranges = divide_up(count, grain);
  const auto run = [=](index_t range) {
    function(body, range * grain, std::min(count, (range + 1) * grain));
  };
  if (ranges <= 1 || ctx.threads() == 1) {
    for (index_t range = 0; range < ranges; ++range) run(range);
    return;
  }
  std::exception_ptr thrown;  // An exception must not leave an OpenMP region.
#pragma omp parallel for schedule(static) num_threads(ctx.threads())
  for (index_t range = 0; range < ranges; ++range) {
    try {
      run(range);
    } catch (...) {
#pragma omp critical(rhodes_exception)
      thrown = std::current_exception();
    }
  }
  if (thrown) std::rethrow_exception(thrown);
}

}  // namespace detail
}  // namespace rhodes
