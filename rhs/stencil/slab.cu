#include <rhodes/rhs/stencil/slab.hpp>

#include <rhodes/core/device/tiles.hpp>

#include <algorithm>
#include <limits>
#include <numeric>

namespace rhodes::detail {
namespace {

constexpr int layers = 6;

// A stage's sums for a run of one field, whose derivatives are in memory.
template <class T>
struct finishing_run {
  stage<T> work;
  index_t first_value;
  const T* derivatives;

  template <int Width>
  RHODES_INLINE void run(index_t first, int count) const {
    if (work.guard.halted()) return;
    typename stage<T>::template operands<Width> loaded;
    work.load(first_value + first, count, loaded);
    finish_guarded<Width>(work, first_value + first, count, derivatives + first, loaded);
  }
};

template <real T>
void require_cuttable(const context& ctx, const slab_plan& plan, const domain<T>& whole,
                      const stencil_program<T>& program, const std::vector<cell_kind>& kinds) {
  require_to_split(
      std::ranges::count(program.passes, pass_kind::called, &compiled_apply<T>::kind) == 0,
      "a stencil with a called pass");
  const std::string_view axis = std::string_view("xyz").substr(plan.axis, 1);
  for (int field = 0; field < std::ssize(program.all_fields()); ++field) {
    const auto is = [&](ghost_kind kind, int wall) {
      return whole.rule(field, wall, 0).kind == kind;
    };
    const int low = side_number(plan.axis, -1);
    require_to_split(whole.grid.wraps[plan.axis] || !is(ghost_kind::wrap, low),
                     text("a grid that is periodic along ", axis, " for only some fields"));
    // It may read any number of cells inwards.
    for (const int wall : {low, side_number(plan.axis, 1), obstacle_number(plan.axis)})
      require_to_split(!is(ghost_kind::custom, wall), text("a custom boundary across ", axis));
  }
  require(divide_up(whole.grid.cells[plan.axis], plan.holders) * plan.plane <=
              std::numeric_limits<int>::max(),
          "a rank can hold at most 2^31 cells of a grid: start more ranks");
  fingerprint seen;
  seen.add(std::span(whole.grid.cells));
  seen.add(std::span(whole.grid.spacing));
  seen.add(whole.rules);
  seen.add(kinds);
  seen.require_same(ctx.ranks(), "grids, boundaries or masks");
}

std::array<int, 2> neighbours_of(int rank, int holders, bool wraps) {
  if (rank >= holders || holders == 1) return {-1, -1};
  return {wraps || rank > 0 ? (rank + holders - 1) % holders : -1,
          wraps || rank < holders - 1 ? (rank + 1) % holders : -1};
}

}  // namespace

template <real T>
slab_plan::slab_plan(const context& ctx, const grid& whole, const stencil_program<T>& program)
    : axis(whole.dimensions() - 1), plane(whole.cells() / whole.along(axis).cells) {
  const communicator& ranks = ctx.ranks();
  const index_t count = whole.along(axis).cells;
  holders = static_cast<int>(std::clamp<index_t>(count / program.min_cells(), 1, ranks.size()));
  planes =
      ranks.rank() < holders ? even_share(count, ranks.rank(), holders) : index_range{count, 0};
  if (holders < ranks.size() || !ctx.on_gpu() || !program.trip_kernel) return;
  // A deeper halo would cost more work than it saves in messages.
  const index_t least = count / holders;
  depth = static_cast<int>(std::min(least, std::max<index_t>(16, least / 8)));
}

template <real T>
slab<T>::slab(const context& ctx, const slab_plan& plan, const domain<T>& whole,
              const stencil_program<T>& program, const std::vector<cell_kind>& kinds)
    : context_(ctx),
      plan_(plan),
      whole_(whole),
      layer_(whole.radius * plan.plane),
      neighbours_(neighbours_of(ctx.ranks().rank(), plan.holders, whole.grid.wraps[plan.axis])) {
  require_cuttable(ctx, plan, whole, program, kinds);
  own_ = open_window(plan.planes, {neighbours_[0] >= 0, neighbours_[1] >= 0}, kinds);
  for (int side = 0; side < 2; ++side) {
    if (neighbours_[side] < 0) continue;
    const index_t swept = side == 0 ? plan.planes.first : plan.planes.end() - whole.radius;
    at_cuts_[side] = open_window({swept - whole.radius, 3 * whole.radius}, {true, true}, kinds);
    at_cuts_[side].grid.size = layers * layer_;
  }
  if (const auto [below, above] = margins(plan.depth); plan.depth > 0)
    deep_ = open_window({plan.planes.first - below, plan.planes.count + below + above}, {}, kinds);
  const halo_plan borders = plan_halo(whole.radius);
  int fields = 0;
  std::size_t max_results = 0;
  for (std::size_t group = 0; group <= program.passes.size(); ++group) {
    const compiled_apply<T>& source = group == 0 ? program.derivative : program.passes[group - 1];
    const int count = is_reduction(source.kind) ? 0 : static_cast<int>(source.results.size());
    groups_.push_back({fields, count, std::make_unique<halo<T>>(ctx, borders, count)});
    fields += count;
    max_results = std::max(max_results, source.results.size());
  }
  copies_ = {ctx, fields * layers * layer_};
  results_ = {ctx, static_cast<index_t>(max_results) * layers * layer_};
}

template <real T>
auto slab<T>::open_window(index_range planes, std::array<bool, 2> is_cut,
                          const std::vector<cell_kind>& kinds) const -> window {
  const int axis = plan_.axis;
  domain<T> part = whole_;
  frame<T>& grid = part.grid;
  grid.cells[axis] = static_cast<int>(planes.count);
  grid.size = planes.count * plan_.plane;
  grid.origin[axis] = static_cast<int>(planes.first);
  grid.padded_first +=
      (planes.first - plan_.planes.first + margins(plan_.depth)[0]) * grid.padded_stride[axis];
  grid.wraps[axis] = grid.wraps[axis] && !is_cut[0];
  window made{grid, {axis, is_cut[0] ? whole_.radius : 0, is_cut[1] ? whole_.radius : 0}};

  const auto in_window = [&]<class X>(const std::vector<X>& all) {
    std::vector<X> own;
    for (index_t k = planes.first; k < planes.end() && !all.empty(); ++k) {
      const auto from = all.begin() + whole_.grid.wrapped(axis, static_cast<int>(k)) * plan_.plane;
      own.insert(own.end(), from, from + plan_.plane);
    }
    return own;
  };
  const std::vector<cell_kind> own = in_window(kinds);
  made.mask = {context_, own};
  made.shares = {context_, in_window(whole_.shares)};
  if (!context_.on_gpu()) return made;
  std::vector<triple> at_boundaries = part.boundary_cells(own);
  std::erase_if(at_boundaries, [&made, &grid, axis](const triple& at) {
    return at[axis] < made.cuts.low || at[axis] >= grid.cells[axis] - made.cuts.high;
  });
  made.boundary_cells = {context_, at_boundaries};
  return made;
}

// With two ranks on a ring both messages go one way, and the bottom layer is the first ghost.
template <real T>
halo_plan slab<T>::plan_halo(int planes) const {
  const index_t layer = planes * plan_.plane;
  halo_plan borders;
  for (int side = 0; side < 2; ++side) {
    if (neighbours_[1 - side] >= 0) {
      borders.receives.push_back({neighbours_[1 - side], layer});
      borders.ghosts += layer;
    }
    if (neighbours_[side] < 0) continue;
    borders.sends.push_back({neighbours_[side], layer});
    borders.sent.resize(borders.sent.size() + layer);
    std::iota(borders.sent.end() - layer, borders.sent.end(),
              static_cast<int>(side == 0 ? 0 : own_.grid.size - layer));
  }
  return borders;
}

template <real T>
index_t slab<T>::padded_size() const {
  const auto [below, above] = margins(plan_.depth);
  return (plan_.planes.count + below + above + 2 * whole_.radius) *
         whole_.grid.padded_stride[plan_.axis];
}

template <real T>
std::vector<double> slab<T>::part_of_padded(const std::vector<double>& all) const {
  const index_t plane = whole_.grid.padded_stride[plan_.axis];
  std::vector<double> part;
  for (int k = static_cast<int>(plan_.planes.first) - margins(plan_.depth)[0] - whole_.radius;
       std::ssize(part) < padded_size(); ++k) {
    const auto from =
        all.begin() + (whole_.grid.wrapped_in_whole(plan_.axis, k) + whole_.radius) * plane;
    part.insert(part.end(), from, from + plane);
  }
  return part;
}

template <real T>
void slab<T>::run(const window& part, const compiled_apply<T>& apply,
                  apply_arguments<T> arguments) const {
  const T* zeros = arguments.grid.zeros;
  arguments.grid = part.grid;
  arguments.grid.zeros = zeros;
  arguments.mask = part.mask.data();
  arguments.shares = part.shares.data();
  arguments.boundary_cells = part.boundary_cells.data();
  arguments.boundary_count = part.boundary_cells.size();
  run_apply(context_, apply, arguments, part.cuts);
}

template <real T>
void slab<T>::copy_own_planes(const field_group& group, const T* fields) const {
  const index_t size = own_.grid.size;
  const std::size_t bytes = 2 * layer_ * sizeof(T);
  for (int k = 0; k < group.count; ++k) {
    T* const copy = copies_.data() + (group.first + k) * layers * layer_;
    if (neighbours_[1] >= 0)
      copy_bytes(context_, fields + (k + 1) * size - 2 * layer_, copy, bytes);
    if (neighbours_[0] >= 0) copy_bytes(context_, fields + k * size, copy + 4 * layer_, bytes);
  }
}

template <real T>
step_noise<T> slab<T>::noise_in(const window& part, step_noise<T> noise, index_t fields) const {
  noise.sites = part.grid.size;
  noise.site_values = fields * noise.sites;
  noise.numbers.first = part.grid.origin[plan_.axis] * plan_.plane;
  noise.numbers.run = noise.sites;
  return noise;
}

template <real T>
void slab<T>::apply_at_cut(int side, const compiled_apply<T>& apply,
                           apply_arguments<T> arguments) const {
  const stage<T> work = arguments.work;
  const T* copy = copies_.data() + (side == 0 ? 3 * layer_ : 0);
  arguments.work = evaluation_stage(copy, results_.data(), work.time);
  arguments.auxiliary = copy + arguments.state_fields * layers * layer_;
  arguments.work.guard = {work.guard.state, work.guard.clock, work.guard.ahead};
  arguments.work.number = work.number;
  arguments.work.forced.noise =
      noise_in(at_cuts_[side], work.forced.noise, std::ssize(apply.results));
  run(at_cuts_[side], apply, arguments);
  const index_t size = own_.grid.size;
  for (index_t k = 0; k < std::ssize(apply.results); ++k) {
    for_each_tile(context_, layer_,
                  finishing_run<T>{work, k * size + (side == 0 ? 0 : size - layer_),
                                   results_.data() + (k * layers + 1) * layer_});
  }
}

template <real T>
void slab<T>::apply(const compiled_apply<T>& apply, const apply_arguments<T>& arguments) {
  const auto stale = std::exchange(stale_, {});
  if (stale) groups_[stale->first].ghosts->begin({stale->second}, own_.grid.size);
  if (own_.grid.size > 0) run(own_, apply, arguments);
  if (stale) {
    const field_group& group = groups_[stale->first];
    copy_own_planes(group, stale->second);
    const index_t first_layer = group.first * layers + (neighbours_[1] >= 0 ? 2 : 3);
    group.ghosts->finish(copies_.data() + first_layer * layer_, layers * layer_);
  }
  for (int side = 0; side < 2; ++side) {
    if (neighbours_[side] >= 0) apply_at_cut(side, apply, arguments);
  }
}

template slab_plan::slab_plan(const context&, const grid&, const stencil_program<float>&);
template slab_plan::slab_plan(const context&, const grid&, const stencil_program<double>&);
template class slab<float>;
template class slab<double>;

}  // namespace rhodes::detail
