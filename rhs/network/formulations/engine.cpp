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
        work_per_node_(1 + from.problem.graph.links / from.problem.graph.nodes) {}

  void run(stage_arguments<T>& arguments) override {
    const int innermost = arguments.work.forced.past.slot_stride;
    job_.run(context_, arguments.links.nodes * innermost, arguments, work_per_node_,
             arguments.work.members.count / innermost);
  }

 private:
  context context_;
  compiled_job<stage_arguments<T>> job_;
  index_t work_per_node_;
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
    job_.run(context_, arguments.links.nodes, arguments, 1, arguments.work.members.count);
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
                               tuning::block_threads / warp_lanes} {
    if (!with_matrix) return;
    constexpr T absent = std::numeric_limits<T>::quiet_NaN();
    if (from.problem.graph.known_distinct) {
      matrix_ = dense_matrix(context_, from.links, absent);
    } else {
      // The edge function need not be linear in the weight, so parallel edges stay apart.
      matrix_ = dense_matrix(context_, from.links.only(false), absent);
      repeats_ = stored_links<T>(context_, from.links.only(true), {});
    }
  }

  void run(stage_arguments<T>& arguments) override {
    const index_t nodes = arguments.links.nodes;
    shape_.members = arguments.work.members.count;
    const index_t max_blocks =
        divide_up(tuning::max_pairs_per_launch / slowness(context_, sizeof(T)),
                  shape_.members * nodes * tuning::pairwise_rows);
    for (index_t row = 0; row < nodes; row += max_blocks * tuning::pairwise_rows) {
      arguments.dense = {matrix_.data(), repeats_.rows, static_cast<int>(row)};
      shape_.blocks = std::min(max_blocks, divide_up(nodes - row, tuning::pairwise_rows));
      gpu_of(context_).launch(kernel_, shape_, arguments);
    }
  }

 private:
  context context_;
  kernel_handle kernel_;
  launch_shape shape_;
  buffer<T> matrix_;
  stored_links<T> repeats_;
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
        context_, from.members * shape_.blocks * from.program.separated.shown_width);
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
  if (!from.problem.ctx.on_gpu()) {
    return from.separated ? product_engine(from, which) : std::make_unique<gathering<T>>(from);
  }
  switch (which) {
    case formulation::balanced:
      return balanced_engine(from);
    case formulation::blocked:
      if (from.rows.links == 0) return std::make_unique<gathering<T>>(from);
      return blocked_engine(from, needs_balancing(from.problem) ? balanced_engine(from) : nullptr);
    case formulation::cusparse:
    case formulation::dense:
      return product_engine(from, which);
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
  if (!from.separated) return summing_engine(from, which);
  if (which == formulation::all_to_all && from.problem.ctx.on_gpu()) {
    return std::make_unique<totalling<T>>(from);
  }
  return std::make_unique<sending<T>>(from, summing_engine(from, which));
}

template engine_ptr<float> make_engine(const engine_inputs<float>&, formulation);
template engine_ptr<double> make_engine(const engine_inputs<double>&, formulation);

}  // namespace rhodes::detail
