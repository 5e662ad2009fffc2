#include <rhodes/rhs/network/resident/teams.hpp>

#include <rhodes/rhs/network/resident/link_tables.hpp>

namespace rhodes::detail {

template <real T>
teams<T>::teams(const context& ctx, const incoming_links& links, const team_shape& shape,
                link_weights weights, int heard_bytes, int term_bytes)
    : context_(ctx) {
  const link_tables<T> made(links, shape.blocks, shape.threads, weights);
  blocks_ = {ctx, made.blocks};
  places_ = {ctx, made.places};
  bytes_ = {ctx, made.bytes};
  const auto shown_bytes = static_cast<int>(made.places.size()) * heard_bytes;
  shown_values_ = shown_bytes / int{sizeof(T)};
  const int copies = shape.kind == team_kind::cluster ? 2 : shape.copies_shown ? 1 : 0;
  constexpr int alignment = alignof(link_slice);
  const int sums_end =
      copies * shown_bytes +
      static_cast<int>(divide_up(made.max_sums * term_bytes + 1, alignment)) * alignment;
  // Lone blocks share a large table in the first-level cache, which a team's barriers would empty.
  const auto room = static_cast<index_t>(gpu_of(ctx).properties().shared_bytes_per_block) /
                    shape.blocks_together /
                    (shape.kind == team_kind::block && weights != link_weights::of_members ? 4 : 1);
  const bool holds_table = sums_end + made.max_bytes + stage_costs::declared_bytes <= room;
  shape_ = {.blocks = shape.blocks,
            .threads = shape.threads,
            .shared_bytes = static_cast<std::size_t>(sums_end + (holds_table ? made.max_bytes : 0)),
            .cooperative = shape.kind == team_kind::grid,
            .is_cluster = shape.kind == team_kind::cluster,
            .least_architecture = shape.kind == team_kind::cluster ? hopper : 0};
  tables_.blocks = blocks_.data();
  tables_.places = places_.data();
  tables_.bytes = bytes_.data();
  tables_.places_in_block = places_in_block(links.nodes(), shape.blocks);
  tables_.weights = weights;
  tables_.kind = shape.kind;
  tables_.sums_offset = copies * shown_bytes;
  tables_.table_offset = holds_table ? sums_end : 0;
}

template <real T>
index_t teams<T>::at_once(kernel_handle kernel) const {
  if (tables_.weights == link_weights::of_members && tables_.table_offset == 0) return 0;
  return gpu_of(context_).resident_blocks(kernel, shape_) / shape_.blocks;
}

template <real T>
void teams<T>::make_room(index_t members) {
  if (shape_.blocks == 1 || barriers_.size() >= members * team_barrier_stride) return;
  // Places without a node are copied with the rest.
  exchange_ = zeroed_buffer<T>(context_, shape_.cooperative ? 2 * members * shown_values_ : 0);
  tables_.exchange = exchange_.data();
  block_sums_ = {context_, 2 * members * shape_.blocks};
  tables_.block_sums = block_sums_.data();
  barriers_ = zeroed_buffer<unsigned>(context_, members * team_barrier_stride);
  tables_.barriers = barriers_.data();
}

template <real T>
product_teams<T>::product_teams(const context& ctx, const product_shape& shape,
                                const panelled_matrix<T>& matrix, int variables)
    : context_(ctx),
      shape_(shape),
      matrix_(matrix),
      size_(index_t{matrix.size} * variables),
      teams_(gpu_of(ctx).properties().multiprocessors / shape.blocks),
      messages_(zeroed_buffer<T>(ctx, 2 * teams_ * shape.groups * tile_columns *
                                          divide_up(matrix.size, tile_sources) * tile_sources)),
      barriers_(zeroed_buffer<unsigned>(ctx, teams_ * shape.groups * team_barrier_stride)) {}

template <real T>
void product_teams<T>::run(kernel_handle kernel, resident_arguments<T> given,
                           index_t members) const {
  launch_shape shape = launch_of(shape_);
  while (members > 0) {
    const index_t count = min(members, teams_ * shape_.members_in_team());
    shape.members = divide_up(count, shape_.members_in_team());
    gpu_of(context_).launch(
        kernel, shape,
        product_team_arguments<T>{given, matrix_, static_cast<int>(count), shape_.members_in_group,
                                  shape_.groups, shape_.warps, shape_.row_tiles, shape_.copies,
                                  messages_.data(), barriers_.data()});
    given.network.equations = given.network.equations.from(count);
    given.from += count * size_;
    given.to += count * size_;
    members -= count;
  }
}

template class teams<float>;
template class teams<double>;
template class product_teams<float>;
template class product_teams<double>;

}  // namespace rhodes::detail
