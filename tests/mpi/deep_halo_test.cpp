// A split grid on the resident path, against one process on the fused path.
#include "pair_of_solves.hpp"

#include <rhodes/equations.hpp>

namespace rhodes::test {
namespace {

enum boundaries { periodic_with_material, closed_with_mask, mask_alone, fixed_and_wide, kinds };

const std::array<grid, 4> grids{grid{.x = {5003}}, grid{.x = {131}, .y = {22, 1, -3}},
                                grid{.x = {1001}, .y = {1203}},
                                grid{.x = {83}, .y = {71}, .z = {101}}};

solve_options options_for(int number) {
  const std::array all{solve_options{.method = method::rk4, .dt = 0.004, .save_at = {0.03}},
                       solve_options{.method = method::dopri5, .save_at = {0.03}},
                       solve_options{.method = method::heun, .dt = 0.004, .noise = 0.1},
                       solve_options{.method = method::cash_karp, .rtol = 1e-7},
                       solve_options{.method = method::euler, .dt = 0.001}};
  return all.at(number % all.size());
}

model_definition equations_for(int kind, int dimensions) {
  const bool is_wide = kind == fixed_and_wide;
  return model_definition::parse(
      detail::text("kind = 'stencil'\norder = ", is_wide && dimensions < 3 ? 4 : 2,
                   "\ncell_parameters.k = '1 + x'\nauxiliary.w = '",
                   kind == closed_with_mask ? "0.1 * lap(u)" : "u",
                   " - v'\nequations.v = 'u - k * v'\nequations.u = 'lap(w) + sin(t + ",
                   detail::axis_name(dimensions - 1), ")",
                   kind == periodic_with_material || is_wide ? " + diffusion(k, u)" : "", "'"));
}

class DeepHaloOnGpu : public with_ranks, public ::testing::WithParamInterface<int> {
  void SetUp() override { open(device::gpu); }
};
INSTANTIATE_TEST_SUITE_P(, DeepHaloOnGpu, ::testing::Range<int>(0, grids.size() * kinds));

TEST_P(DeepHaloOnGpu, AgreesWithOneProcess) {
  const grid& cells = grids.at(GetParam() / kinds);
  const int kind = GetParam() % kinds;
  stencil_options walls;
  if (kind == closed_with_mask) walls.boundaries = {{neumann()}, {neumann(), {}, "w"}};
  if (kind == fixed_and_wide) walls.boundaries = {{dirichlet(0.3)}, {dirichlet(0.1), {}, "w"}};
  if (kind == closed_with_mask || kind == mask_alone) walls.mask = scattered_obstacles(cells);
  const model_definition written = equations_for(kind, cells.dimensions());

  const auto solve_by = [&](path way, const context& ctx) {
    const auto model = written.make<double>(ctx, cells, walls);
    model->set("k", random_values(cells.cells(), 9));
    state<double> x(ctx, model->part_of(random_values(2 * cells.cells(), 1)));
    solve_options options = options_for(GetParam());
    options.path = way;
    const index_t steps = solve(*model, x, {0, 0.07}, options).steps;
    return std::pair(model->gather(x), steps);
  };
  const auto [found, steps] = solve_by(path::resident, all());
  if (!is_first()) return;
  const auto [expected, expected_steps] = solve_by(path::fused, alone());
  EXPECT_EQ(steps, expected_steps);
  EXPECT_LT(largest_difference(found, expected), 1e-11);
}

}  // namespace
}  // namespace rhodes::test
