// The engines that only launch a model's kernels, and how all engines combine into formulations.
#include <rhodes/rhs/network/formulations/engine.hpp>

#include <rhodes/rhs/network/formulations/matrices.hpp>
#include <rhodes/rhs/network/sum_but_one.hpp>

#include <algorithm>
#include <limits>
#include <utility>

namespace rhodes::detail {
namespace {

template <real T>
class gathering final : public engine<T> {
 public:
  explicit gathering(const engine_inputs<T>& from)
      : context_(from.problem.ctx),
        job_(from.kernels().gather),
        across_members_(from.program.across_members),
        work_per_node_(1 + from.problem.model.variables),
        term_bytes_(from.problem.model.term_width * sizeof(T)),
        warps_per_row_(from.warps_per_row) {}

  void run(stage_arguments<T>& arguments) override {
    const int innermost = arguments.work.forced.past.slot_stride;
    // A chunk of one member adds up its rows as the sweep's other chunks do.
    if (innermost == 1 && (warps_per_row_ == 1 || arguments.work.members.count > 1))
      return job_.run(context_, arguments.links.nodes, arguments,
                      item_work::of_rows(arguments.links, work_per_node_),
                      arguments.work.members.count);
    constexpr int threads = tuning::across_members_threads;
    arguments.warps_per_row = warps_per_row_;
    const index_t warps = arguments.links.nodes * divide_up(innermost, warp_lanes) * warps_per_row_;
    gpu_of(context_).launch(across_members_,
                            {.blocks = divide_up(warps * warp_lanes, threads),
                             .threads = threads,
                             .shared_bytes = warps_per_row_ > 1 ? threads * term_bytes_ : 0,
                             .awaits_earlier = true},
                            arguments);
  }

 private:
  context context_;
  compiled_job<stage_arguments<T>> job_;
  kernel_handle across_members_;
  index_t work_per_node_;
  std::size_t term_bytes_;
  int warps_per_row_;
};

// The same with the members innermost, in groups.
template <real T>
class gathering_in_groups final : public engine<T> {
 public:
  explicit gathering_in_groups(const engine_inputs<T>& from)
      : context_(from.problem.ctx),
        show_(from.kernels().grouped_show),
        gather_(from.kernels().grouped_gather),
        size_(from.problem.graph.nodes * group * from.kernels().heard_width),
        shown_(context_, divide_up(from.members.count, group) * size_) {}

  void run(stage_arguments<T>& arguments) override {
    arguments.messages = shown_.data();
    arguments.messages_size = size_;
    const index_t groups = divide_up(arguments.work.members.count, group);
    for (const auto* job : {&show_, &gather_})
      job->run(context_, arguments.links.nodes * group, arguments, {}, groups);
  }

 private:
  static constexpr int group = tuning::members_in_group;

  context context_;
  compiled_job<stage_arguments<T>> show_;
  compiled_job<stage_arguments<T>> gather_;
  index_t size_;
  buffer<T> shown_;
};

// Makes the nodes show their messages.
template <real T>
class sending final : public engine<T> {
 public:
  sending(const engine_inputs<T>& from, engine_ptr<T> then)
      : context_(from.problem.ctx),
        job_(from.program.send),
        size_(from.message_size()),
        messages_(from.message_buffer()),
        then_(std::move(then)) {}

  void run(stage_arguments<T>& arguments) override {
    arguments.shown = arguments.messages = messages_.data() + arguments.place * size_;
    arguments.shown_size = arguments.messages_size = size_;
    job_.run(context_, arguments.links.nodes, arguments, {}, arguments.work.members.count);
    then_->run(arguments);
  }

 private:
  context context_;
  compiled_job<stage_arguments<T>> job_;
  index_t size_;
  buffer<T> messages_;
  engine_ptr<T> then_;
};

template <real T>
class over_pairs final : public engine<T> {
 public:
  over_pairs(const engine_inputs<T>& from, bool with_matrix)
      : context_(from.problem.ctx),
        kernel_(from.kernels().pairwise),
        shape_{.threads = tuning::block_threads,
               .shared_bytes = sizeof(T) * from.kernels().term_width * tuning::pairwise_rows *
                               tuning::block_threads / warp_lanes,
               .awaits_earlier = true} {
    if (!with_matrix) return;
    graph_layouts<T>& kept = from.layouts;
    constexpr T absent = std::numeric_limits<T>::quiet_NaN();
    if (kept.pairs.size() == 0 && from.problem.graph.known_distinct) {
      kept.pairs = dense_matrix(context_, from.links(), absent);
    } else if (kept.pairs.size() == 0) {
      // The edge function need not be linear in the weight, so parallel edges stay apart.
      kept.repeats = stored_links<T>(context_, from.links().only(true), {});
      kept.pairs = dense_matrix(context_, from.links().only(false), absent);
    }
    pairs_ = {kept.pairs.data(), kept.repeats.rows};
  }

  void run(stage_arguments<T>& arguments) override {
    const index_t nodes = arguments.links.nodes;
    shape_.members = arguments.work.members.count;
    constexpr int rows = tuning::pairwise_rows;
    const index_t max_blocks =
        divide_up(tuning::max_pairs_per_launch / slowness(context_, sizeof(T)),
                  shape_.members * nodes * rows);
    for (index_t row = 0; row < nodes; row += max_blocks * rows) {
      arguments.dense = {pairs_.matrix, pairs_.repeats, static_cast<int>(row)};
      shape_.blocks = std::min(max_blocks, divide_up(nodes - row, rows));
      gpu_of(context_).launch(kernel_, shape_, arguments);
    }
  }

 private:
  context context_;
  kernel_handle kernel_;
  launch_shape shape_;
  dense_links<T> pairs_;
};

template <real T>
class totalling final : public engine<T> {
 public:
  explicit totalling(const engine_inputs<T>& from)
      : context_(from.problem.ctx),
        first_(from.program.total_messages),
        second_(from.program.all_to_all),
        shape_(thread_per_item(from.problem.graph.nodes)),
        size_(from.message_size()),
        messages_(from.message_buffer()) {
    shape_.blocks = std::min(shape_.blocks, gpu_of(context_).resident_blocks(second_, shape_));
    totals_ = buffer<sum_but_one>(
        context_, from.members.count * shape_.blocks * from.program.separated.shown_width);
  }

  void run(stage_arguments<T>& arguments) override {
    shape_.members = arguments.work.members.count;
    arguments.messages = messages_.data() + arguments.place * size_;
    arguments.messages_size = size_;
    arguments.block_totals = totals_.data();
    arguments.totalling_blocks = static_cast<int>(shape_.blocks);
    gpu_of(context_).launch(first_, shape_, arguments);
    gpu_of(context_).launch(second_, shape_, arguments);
  }

 private:
  context context_;
  kernel_handle first_;
  kernel_handle second_;
  launch_shape shape_;
  index_t size_;
  buffer<T> messages_;
  buffer<sum_but_one> totals_;
};

// The engine that sums what the nodes show.
template <real T>
engine_ptr<T> summing_engine(const engine_inputs<T>& from, formulation which) {
  if (!from.problem.ctx.on_gpu()) return std::make_unique<gathering<T>>(from);
  switch (which) {
    case formulation::balanced:
      return balanced_engine(from);
    case formulation::blocked:
      if (from.rows.links == 0) return std::make_unique<gathering<T>>(from);
      return blocked_engine(from, needs_balancing(from.problem) ? balanced_engine(from) : nullptr);
    case formulation::pairwise:
    case formulation::all_to_all:
      return std::make_unique<over_pairs<T>>(from, which == formulation::pairwise);
    default:
      return std::make_unique<gathering<T>>(from);
  }
}

}  // namespace

template <real T>
engine_ptr<T> make_engine(const engine_inputs<T>& from, formulation which) {
  if (from.in_groups) return std::make_unique<gathering_in_groups<T>>(from);
  if (!from.separated) return summing_engine(from, which);
  if (!from.problem.ctx.on_gpu() || is_product(which)) return product_engine(from, which);
  if (which == formulation::all_to_all) return std::make_unique<totalling<T>>(from);
  return std::make_unique<sending<T>>(from, summing_engine(from, which));
}

template engine_ptr<float> make_engine(const engine_inputs<float>&, formulation);
template engine_ptr<double> make_engine(const engine_inputs<double>&, formulation);

}  // namespace rhodes::detail
