#include <rhodes/rhs/stencil/trips/deep_halo.hpp>

namespace rhodes::detail {

template <real T>
deep_halo<T>::deep_halo(const context& ctx, const slab<T>& part, int axis, int planes,
                        const stage_group& group, int fields)
    : group_(group),
      grid_(part.deep().grid),
      mask_(part.deep().mask.data()),
      shares_(part.deep().shares.data()),
      whole_cells_(grid_.whole.cells[axis] * grid_.stride[axis]),
      fields_(fields),
      exchange_(ctx, part.plan_halo(planes), group.spreading_vectors() * fields) {
  const auto [below, above] = part.margins(planes);
  const int skipped = part.margins(part.depth())[0] - below;
  const int count = part.grid().cells[axis];
  grid_.cells[axis] = below + count + above;
  grid_.size = part.grid().size;
  grid_.origin[axis] += skipped;
  grid_.padded_first += skipped * grid_.padded_stride[axis];
  if (mask_ != nullptr) mask_ += skipped * grid_.stride[axis];
  if (shares_ != nullptr) shares_ += skipped * grid_.stride[axis];

  const index_t ghost_cells = (below + above) * grid_.stride[axis];
  ghosts_ = {ctx, group.spreading_vectors() * fields * ghost_cells};
  // All ranks have the same tiles. A wall's ghosts read inwards, so the last tile must end there.
  const int spare = part.most_planes() + 2 * planes - grid_.cells[axis];
  own_ = {below, below + count, above < planes ? -spare : 0, ghosts_.data(),
          static_cast<int>(ghost_cells)};
}

template <real T>
void deep_halo<T>::prepare(trip_arguments<T>& arguments) {
  arguments.grid = grid_;
  arguments.mask = mask_;
  arguments.shares = shares_;
  arguments.own = own_;
  // The kernel numbers its noise among the values of all ranks.
  step_noise<T>& noise = arguments.work.noise;
  noise.numbers = {};
  noise.sites = whole_cells_;
  noise.site_values = fields_ * whole_cells_;

  if (own_.ghost_cells == 0) return;
  std::vector<const T*> vectors{arguments.work.from};
  for (int dxdt = 0; dxdt < group_.first; ++dxdt) {
    if (group_.spreads(dxdt)) vectors.push_back(arguments.work.derivatives[dxdt]);
  }
  exchange_.begin(vectors, grid_.size);
  exchange_.finish(ghosts_.data(), own_.ghost_cells);
}

template class deep_halo<float>;
template class deep_halo<double>;

}  // namespace rhodes::detail
