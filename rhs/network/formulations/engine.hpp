// A formulation at work: it owns its workspace, and queues the kernels of a stage.
#pragma once

#include <rhodes/rhs/network/choice.hpp>
#include <rhodes/rhs/network/program.hpp>

#include <memory>

namespace rhodes::detail {

template <real T>
class engine {
 public:
  virtual ~engine() = default;
  /// `arguments` comes with the equations, the links and the work, and shows the stage's input.
  virtual void run(stage_arguments<T>& arguments) = 0;
};

template <real T>
stage_arguments<T> arguments_for(const void* equations, const adjacency<T>& rows,
                                 const stage<T>& work) {
  return {.equations = work.members.equations_or(equations),
          .links = rows,
          .shown = work.input,
          .shown_stride = rows.nodes,
          .work = work,
          .shown_size = work.members.size};
}

template <real T>
using engine_ptr = std::unique_ptr<engine<T>>;

/// What engines make of a graph. The first that needs a part builds it, and the engines of later
/// sweeps find it there.
template <real T>
struct graph_layouts {
  stored_links<T> lists;  ///< For a batch, if the model's own formulation keeps none.
  buffer<link_tile> tiles;
  buffer<std::uint8_t> tile_rows;
  int tile_parts = 0;
  buffer<T> pairs;  ///< As in `dense_links`, with `repeats`.
  stored_links<T> repeats;
  buffer<T> matrix;  ///< For a product.
};

/// What an engine is built from. The graph has at least one node.
template <real T>
struct engine_inputs {
  const network_problem& problem;
  const network_program<T>& program;
  std::function<const incoming_links&()> links;  ///< It may have to list them first.
  graph_layouts<T>& layouts;                     ///< It must outlive the engine.
  const adjacency<T>& rows;
  bool separated;
  /// That it has workspace for. Only the engines that `network_batch` chooses take several.
  index_range members{0, 1};
  index_t members_in_sweep = 1;
  bool in_groups = false;  ///< For a gather: with the members innermost.
  int warps_per_row = 1;   ///< For a sweep whose history of delays has them innermost.

  [[nodiscard]] const coupling_kernels<T>& kernels() const {
    return problem.model.is_delayed ? program.delayed : program.kernels(separated);
  }
  [[nodiscard]] buffer<T> message_buffer() const {
    return {problem.ctx, members.count * message_size()};
  }
  [[nodiscard]] index_t message_size() const {
    return problem.graph.nodes * program.separated.shown_width;
  }
};

template <real T>
engine_ptr<T> make_engine(const engine_inputs<T>& from, formulation which);

template <real T>
engine_ptr<T> balanced_engine(const engine_inputs<T>& from);
/// Copies what the nodes show into an order that suits the cache, and runs `then` on the copy,
/// or else a gather.
template <real T>
engine_ptr<T> blocked_engine(const engine_inputs<T>& from, engine_ptr<T> then);
/// Has the nodes send, sums their messages by a matrix product or its like, and has them receive
/// the sums. On the CPU too, it can take a whole batch.
template <real T>
engine_ptr<T> product_engine(const engine_inputs<T>& from, formulation which);

}  // namespace rhodes::detail
