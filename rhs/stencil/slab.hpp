// A grid across ranks. Each holds consecutive planes across the last axis, so that its part of a
// field is one run of the whole. An apply first takes the planes that read no ghost, straight from
// the state, while the ghosts are on their way. The planes at a cut then follow, from a copy of
// them and their neighbours that the same kernels see as a small grid of its own.
#pragma once

#include <rhodes/rhs/halo.hpp>
#include <rhodes/rhs/stencil/apply.hpp>
#include <rhodes/rhs/stencil/domain.hpp>

#include <array>

namespace rhodes::detail {

struct slab_plan {
  /// Ranks for which a thin grid has too few planes get none.
  template <real T>
  slab_plan(const context& ctx, const grid& whole, const stencil_program<T>& program);

  [[nodiscard]] index_range cells() const { return {planes.first * plane, planes.count * plane}; }

  int axis;
  index_t plane;  ///< Its cells.
  int holders;    ///< The first so many ranks have planes.
  index_range planes;
  /// The most planes of ghosts that a trip may have: 0 if there are no trips.
  int depth = 0;
};

template <real T>
class slab {
 public:
  /// Some planes of the whole, as a grid for the kernels.
  struct window {
    frame<T> grid{};
    apply_cuts cuts{};
    buffer<cell_kind> mask{};
    buffer<face_shares> shares{};
    buffer<triple> boundary_cells{};
  };

  /// Every rank calls it. `kinds` are of the whole grid, or empty, and `whole` must outlive this.
  /// Throws `split_error` for equations or boundaries that need the whole grid.
  slab(const context& ctx, const slab_plan& plan, const domain<T>& whole,
       const stencil_program<T>& program, const std::vector<cell_kind>& kinds);

  /// Its part of an array from `domain::padded`.
  [[nodiscard]] std::vector<double> part_of_padded(const std::vector<double>& all) const;
  [[nodiscard]] index_t padded_size() const;
  /// Its own cells, as kernels see them.
  [[nodiscard]] const frame<T>& grid() const { return own_.grid; }
  [[nodiscard]] const cell_kind* mask() const { return own_.mask.data(); }

  [[nodiscard]] int depth() const { return plan_.depth; }
  [[nodiscard]] index_t listed_cells() const { return own_.boundary_cells.size(); }
  /// Of any rank.
  [[nodiscard]] int most_planes() const {
    return static_cast<int>(divide_up(whole_.grid.cells[plan_.axis], plan_.holders));
  }
  /// The planes of ghosts below and above, where a cut has so many.
  [[nodiscard]] std::array<int, 2> margins(int planes) const {
    return {neighbours_[0] >= 0 ? planes : 0, neighbours_[1] >= 0 ? planes : 0};
  }
  /// Its own planes with `depth` ghosts at each cut. It wraps if the whole grid does.
  [[nodiscard]] const window& deep() const { return deep_; }
  /// The ghosts above come first.
  [[nodiscard]] halo_plan plan_halo(int planes) const;

  /// Has the next apply fetch the ghosts of these fields: the state's for group 0, and else those
  /// that the pass before `group` has filled.
  void renew(std::size_t group, const T* fields) { stale_ = {group, fields}; }
  /// In place of `run_apply`. Every rank calls it.
  void apply(const compiled_apply<T>& apply, const apply_arguments<T>& arguments);

 private:
  struct field_group {
    int first = 0;
    int count = 0;
    std::unique_ptr<halo<T>> ghosts{};
  };

  [[nodiscard]] window open_window(index_range planes, std::array<bool, 2> is_cut,
                                   const std::vector<cell_kind>& kinds) const;
  void run(const window& part, const compiled_apply<T>& apply, apply_arguments<T> arguments) const;
  void copy_own_planes(const field_group& group, const T* fields) const;
  [[nodiscard]] step_noise<T> noise_in(const window& part, step_noise<T> noise,
                                       index_t fields) const;
  void apply_at_cut(int side, const compiled_apply<T>& apply, apply_arguments<T> arguments) const;

  context context_;
  slab_plan plan_;
  const domain<T>& whole_;
  index_t layer_;                  ///< The cells that are within the stencil's radius of a cut.
  std::array<int, 2> neighbours_;  ///< Below and above; -1 for none.
  window own_;
  window deep_;
  std::array<window, 2> at_cuts_;
  std::vector<field_group> groups_;
  /// For each field, six layers: the top two, the ghosts above, the ghosts below, the bottom two.
  buffer<T> copies_;
  buffer<T> results_;
  std::optional<std::pair<std::size_t, const T*>> stale_;
};

}  // namespace rhodes::detail
