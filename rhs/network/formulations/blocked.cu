// A gather at random from a state that outgrows the cache fetches a whole sector of memory for each
// value. Here each source's value is first posted to its links, a shared-memory window of sources
// at a time. A window's links stay in the order of their targets, so the gather that follows moves
// through every window's posts from front to back, and uses all that it fetches.
#include <rhodes/rhs/network/formulations/engine.hpp>

#ifdef __CUDACC__
#include <rhodes/core/device/cuda_status.hpp>
#include <rhodes/core/device/warp.cuh>

#include <cub/device/device_radix_sort.cuh>

#include <bit>
#endif

namespace rhodes::detail {

#ifdef __CUDACC__
namespace {

/// A block's share of the posts: all of a window's, unless hubs make those too many.
struct post_run {
  int first_source;
  int sources;
  int first_post;
  int posts;
};

template <class T>
__global__ void post_kernel(const post_run* runs, const std::uint16_t* posted_sources,
                            const T* values, T* posts) {
  const post_run run = runs[blockIdx.x];
  T* const window = dynamic_shared<T>();
#pragma unroll 4
  for (int i = threadIdx.x; i < run.sources; i += blockDim.x) {
    window[i] = values[run.first_source + i];
  }
  __syncthreads();
  constexpr int batch = 8;
  const int end = run.first_post + run.posts;
  for (int first = run.first_post + threadIdx.x; first < end; first += batch * blockDim.x) {
    std::uint16_t sources[batch];
#pragma unroll
    for (int m = 0; m < batch; ++m) {
      const int post = first + m * blockDim.x;
      sources[m] = post < end ? load_once(posted_sources + post) : 0;
    }
#pragma unroll
    for (int m = 0; m < batch; ++m) {
      const int post = first + m * blockDim.x;
      if (post < end) posts[post] = window[sources[m]];
    }
  }
}

/// Sorts the links by their source's window, on the GPU, where it takes about as long as a step.
struct post_order {
  post_order(const context& ctx, const int* sources, int nodes, int links, int window)
      : places(ctx, links), posted_sources(ctx, links) {
    const auto windows = static_cast<int>(divide_up(nodes, window));
    const buffer<int> pairs(ctx, 4 * index_t{links});
    cub::DoubleBuffer<int> keys(pairs.data(), pairs.data() + links);
    cub::DoubleBuffer<int> slots(keys.Alternate() + links, keys.Alternate() + 2 * index_t{links});
    number(ctx, sources, links, window, keys.Current(), slots.Current());
    std::size_t bytes = 0;
    const auto sort = [&](void* workspace) {
      const auto bits = static_cast<int>(std::bit_width(static_cast<unsigned>(windows)));
      check_cuda(cub::DeviceRadixSort::SortPairs(workspace, bytes, keys, slots, links, 0, bits,
                                                 ctx.stream()),
                 "sorting edges");
    };
    gpu_of(ctx).with_device_current([&] {
      sort(nullptr);
      sort(buffer<std::byte>(ctx, static_cast<index_t>(bytes)).data());
    });
    const buffer<int> ends(ctx, std::vector<int>(windows));
    invert(ctx, sources, links, window, keys.Current(), slots.Current(), ends.data());
    window_ends = ctx.to_host(ends.values());
  }

  static void number(const context& ctx, const int* sources, int links, int window, int* keys,
                     int* slots) {
    ctx.for_each(links, [=] RHODES_FN(index_t slot) {
      keys[slot] = sources[slot] / window;
      slots[slot] = static_cast<int>(slot);
    });
  }

  void invert(const context& ctx, const int* sources, int links, int window, const int* keys,
              const int* slots, int* ends) const {
    int* const place_of = places.data();
    std::uint16_t* const source_of = posted_sources.data();
    ctx.for_each(links, [=] RHODES_FN(index_t post) {
      place_of[slots[post]] = static_cast<int>(post);
      source_of[post] = static_cast<std::uint16_t>(sources[slots[post]] % window);
      if (post + 1 == links || keys[post + 1] != keys[post]) {
        ends[keys[post]] = static_cast<int>(post + 1);
      }
    });
  }

  buffer<int> places;
  buffer<std::uint16_t> posted_sources;  ///< Counted from their window's first.
  std::vector<int> window_ends;          ///< 0 for a window with no posts.
};

template <real T>
class posting final : public engine<T> {
 public:
  posting(const engine_inputs<T>& from, engine_ptr<T> then)
      : context_(from.problem.ctx),
        variables_(from.problem.model.variables),
        window_(static_cast<int>(
            std::min<std::size_t>(tuning::window_bytes,
                                  gpu_of(context_).properties().shared_bytes_per_block) /
            sizeof(T))),
        order_(context_, from.rows.sources, from.rows.nodes, from.rows.links, window_),
        runs_(context_, plan_runs(from.rows.nodes)),
        posts_(context_, index_t{variables_} * from.rows.links),
        shape_{.blocks = runs_.size(),
               .threads = tuning::window_threads,
               .shared_bytes = window_ * sizeof(T)},
        gather_(from.program.gather_runs),
        then_(std::move(then)) {
    static_assert(tuning::window_bytes / sizeof(T) <= 65536);
    require(gpu_of(context_).resident_blocks(kernel(), shape_) > 0,
            "the blocked formulation does not fit a multiprocessor of this GPU");
  }

  void run(stage_arguments<T>& arguments) override {
    const index_t links = arguments.links.links;
    for (int v = 0; v < variables_; ++v) {
      gpu_of(context_).launch(kernel(), shape_, runs_.data(), order_.posted_sources.data(),
                              arguments.shown + v * arguments.shown_stride,
                              posts_.data() + v * links);
    }
    arguments.links.places = order_.places.data();
    arguments.shown = posts_.data();
    arguments.shown_stride = links;
    if (then_) return then_->run(arguments);
    const int nodes = arguments.links.nodes;
    const launch_shape runs{divide_up(nodes, tuning::nodes_per_run), tuning::run_threads};
    gpu_of(context_).launch(gather_, runs, nodes, tuning::nodes_per_run, arguments);
  }

 private:
  static kernel_handle kernel() { return reinterpret_cast<const void*>(&post_kernel<T>); }

  std::vector<post_run> plan_runs(int nodes) const {
    std::vector<post_run> runs;
    int post = 0;
    int first = 0;
    for (const int end : order_.window_ends) {
      for (; post < end; post += runs.back().posts) {
        runs.push_back({first, std::min(window_, nodes - first), post,
                        std::min(tuning::max_posts_per_source * window_, end - post)});
      }
      first += window_;
    }
    return runs;
  }

  context context_;
  int variables_;
  int window_;
  post_order order_;
  buffer<post_run> runs_;
  buffer<T> posts_;
  launch_shape shape_;
  kernel_handle gather_;
  engine_ptr<T> then_;
};

}  // namespace
#endif

template <real T>
engine_ptr<T> blocked_engine([[maybe_unused]] const engine_inputs<T>& from, engine_ptr<T> then) {
#ifdef __CUDACC__
  return std::make_unique<posting<T>>(from, std::move(then));
#else
  return then;
#endif
}

template engine_ptr<float> blocked_engine(const engine_inputs<float>&, engine_ptr<float>);
template engine_ptr<double> blocked_engine(const engine_inputs<double>&, engine_ptr<double>);

}  // namespace rhodes::detail
