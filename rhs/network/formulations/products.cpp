// Formulations in which the sum of the messages is a matrix product that knows nothing of the
// equations.
#include <rhodes/core/device/products.hpp>
#include <rhodes/rhs/network/formulations/cpu_products.hpp>
#include <rhodes/rhs/network/formulations/engine.hpp>
#include <rhodes/rhs/network/formulations/matrices.hpp>

#include <utility>

namespace rhodes::detail {
namespace {

/// A library rounds differently for each shape. So a sweep's members are multiplied in groups of
/// one size, in which each has its own place however the sweep is cut into chunks.
template <real T>
class multiplying_on_gpu final : public engine<T> {
 public:
  multiplying_on_gpu(const engine_inputs<T>& from, formulation which)
      : context_(from.problem.ctx),
        send_(from.program.send),
        receive_(from.program.receive),
        width_(from.program.separated.shown_width),
        links_{.column = divide_up(from.rows.nodes, warp_lanes) * warp_lanes},
        size_(links_.column * width_),
        group_(group_size(from.members_in_sweep)),
        first_place_(from.members.first % group_) {
    const index_t room = divide_up(first_place_ + from.members.count, group_) * group_;
    messages_ = zeroed_buffer<T>(context_, room * size_);
    sums_ = zeroed_buffer<T>(context_, room * size_);
    if (from.rows.links == 0) return;
    if (which == formulation::cusparse) {
      multiply_ = sparse_product(from.links().with_repeats_merged());
    } else {
      links_.matrix = product_matrix(from.problem, from.layouts, from.links, 1);
      multiply_ = cublas_product(context_, links_.matrix.entries, from.rows.nodes,
                                 static_cast<int>(group_ * width_), links_.column);
    }
    // The first call loads kernels, which must not happen while a graph is recorded.
    multiply_(messages_.data(), sums_.data());
  }

  void run(stage_arguments<T>& arguments) override {
    const index_t first = first_place_ + arguments.place;
    const index_t count = arguments.work.members.count;
    arguments.product = links_;
    arguments.shown = arguments.messages = messages_.data() + first * size_;
    arguments.shown_size = arguments.messages_size = size_;
    send_.run(context_, arguments.links.nodes, arguments, {}, count);
    for (index_t at = first - first % group_; multiply_ && at < first + count; at += group_)
      multiply_(messages_.data() + at * size_, sums_.data() + at * size_);
    arguments.messages = sums_.data() + first * size_;
    receive_.run(context_, arguments.links.nodes, arguments, {}, count);
  }

 private:
  [[nodiscard]] index_t group_size(index_t members) const {
    const index_t columns =
        max(tuning::max_values_in_product / links_.column, tuning::least_columns_in_product);
    return divide_up(members, divide_up(members, divide_up(columns, width_)));
  }

  matrix_product<T> sparse_product(const incoming_links& distinct) {
    merged_ = stored_links<T>(context_, distinct, {});
    if (merged_.offsets.size() == 0) merged_.offsets = buffer<int>(context_, distinct.offsets);
    const sparse_matrix<T> a{distinct.nodes(), distinct.offsets.back(), merged_.offsets.data(),
                             merged_.sources.data(), merged_.weights.data()};
    return [this, of_column = cusparse_product(context_, a)](const T* in, T* out) {
      for (index_t at = 0; at < group_ * size_; at += links_.column) of_column(in + at, out + at);
    };
  }

  context context_;
  compiled_job<stage_arguments<T>> send_;
  compiled_job<stage_arguments<T>> receive_;
  int width_;
  product_links<T> links_;
  index_t size_;  ///< Of a member's messages.
  index_t group_;
  index_t first_place_;
  buffer<T> messages_;
  buffer<T> sums_;
  stored_links<T> merged_;
  matrix_product<T> multiply_;
};

/// A thread takes a few members through a whole stage, and reads a dense matrix once for them.
template <real T>
class multiplying_on_cpu final : public engine<T> {
 public:
  multiplying_on_cpu(const engine_inputs<T>& from, formulation which)
      : context_(from.problem.ctx),
        which_(which),
        send_(from.program.send),
        receive_(from.program.receive),
        width_(from.program.separated.shown_width),
        variables_(from.problem.model.variables),
        size_(from.message_size()),
        messages_(zeroed_buffer<T>(context_, from.members.count * size_)),
        sums_(from.message_buffer()) {
    if (which == formulation::dense)
      matrix_ = product_matrix(from.problem, from.layouts, from.links, cpu_panel_rows<T>);
  }

  void run(stage_arguments<T>& arguments) override {
    const index_t count = arguments.work.members.count;
    const index_t grain =
        count < 2 * context_.threads() || count * size_ < tuning::cpu_tile
            ? count
            : min(divide_up(count, context_.threads()), tuning::cpu_members_in_product);
    share_ranges(context_, count, grain, [&](index_t first, index_t last) {
      if (!run_job(send_, arguments, {first, last - first}, messages_)) return;
      multiply(arguments.links, arguments.place + first, last - first);
      run_job(receive_, arguments, {first, last - first}, sums_);
    });
  }

 private:
  // False if all those members are idle.
  bool run_job(const compiled_job<stage_arguments<T>>& job, const stage_arguments<T>& all,
               index_range members, const buffer<T>& messages) const {
    bool is_busy = false;
    for (index_t member = members.first; member < members.first + members.count; ++member) {
      if (all.work.members.is_idle(member)) continue;
      is_busy = true;
      stage_arguments<T> own = all;
      if (all.work.members.equations.first != nullptr) own.work = all.work.of_member(member);
      own.equations = all.equations.from(member);
      own.shown = messages_.data() + (all.place + member) * size_;
      own.messages = messages.data() + (all.place + member) * size_;
      job.run(context_, all.links.nodes, own, {&job == &send_ ? width_ : variables_});
    }
    return is_busy;
  }

  void multiply(const adjacency<T>& rows, index_t place, index_t members) const {
    const T* const in = messages_.data() + place * size_;
    T* const out = sums_.data() + place * size_;
    if (which_ == formulation::dense)
      return cpu_products<T>::dense(context_, matrix_, width_, members, in, out);
    const auto each =
        which_ == formulation::all_to_all ? cpu_products<T>::complete : cpu_products<T>::sparse;
    for (index_t at = 0; at < members * size_; at += size_)
      each(context_, rows, width_, in + at, out + at);
  }

  context context_;
  formulation which_;
  compiled_job<stage_arguments<T>> send_;
  compiled_job<stage_arguments<T>> receive_;
  int width_;
  int variables_;
  index_t size_;
  buffer<T> messages_;
  buffer<T> sums_;
  panelled_matrix<T> matrix_;
};

}  // namespace

template <real T>
engine_ptr<T> product_engine(const engine_inputs<T>& from, formulation which) {
  if (from.problem.ctx.on_gpu()) return std::make_unique<multiplying_on_gpu<T>>(from, which);
  return std::make_unique<multiplying_on_cpu<T>>(from, which);
}

template engine_ptr<float> product_engine(const engine_inputs<float>&, formulation);
template engine_ptr<double> product_engine(const engine_inputs<double>&, formulation);

}  // namespace rhodes::detail
