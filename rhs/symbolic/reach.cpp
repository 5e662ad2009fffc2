#include <rhodes/rhs/symbolic/reach.hpp>

#include <rhodes/expressions/functions.hpp>
#include <rhodes/rhs/symbolic/auxiliaries.hpp>
#include <rhodes/rhs/symbolic/source.hpp>

#include <algorithm>

namespace rhodes::detail::symbolic {
namespace {

// docs/stencils.md has the radius of each operator.
triple reach_of_operator(const written_model& model, const term& made, int dimensions) {
  const difference& about = differences()[made.which];
  const int half = model.order / 2;
  triple far{};
  const auto along_first = [&far](std::size_t axes, int cells) {
    std::fill_n(far.items, axes, cells);
  };
  switch (about.kind) {
    case difference_kind::laplacian:
      along_first(dimensions, half);
      break;
    case difference_kind::biharmonic:
      along_first(dimensions, half + 1);
      break;
    case difference_kind::diffusion:
      along_first(dimensions, model.order - 1);
      break;
    case difference_kind::upwind:
      along_first(made.operands.size() - 1, about.order == 1 ? 1 : std::min(half, 2) + 1);
      break;
    case difference_kind::mixed:
      far[about.second_axis] = far[about.axis] = half;
      break;
    case difference_kind::shift:
      for (int k = 1; k < std::ssize(made.operands); ++k)
        far[k - 1] = std::abs(static_cast<int>(model.all[made.operands[k]].value));
      break;
    default:
      far[about.axis] = half;
  }
  return far;
}

void widen(stencil_reach& reach, const written_model& model, const term& made, int dimensions) {
  const difference& about = differences()[made.which];
  const triple far = reach_of_operator(model, made, dimensions);
  int axes = 0;
  for (int axis = 0; axis < 3; ++axis) {
    reach.farthest[axis] = std::max(reach.farthest[axis], far[axis]);
    axes += far[axis] > 0 ? 1 : 0;
  }
  for (const id operand : differenced_operands(made)) {
    for (const symbol name : model.all.names_in(operand)) {
      if (name.is == role::site_parameter) reach.material_axes |= axes_of(far);
      if (name.is == role::auxiliary) reach.field_axes[field_number(model, name)] |= axes_of(far);
    }
  }
  const bool reflects = about.kind == difference_kind::biharmonic;
  reach.reflects = reach.reflects || reflects;
  reach.corners = reach.corners || (axes > 1 && (reflects || about.kind == difference_kind::mixed ||
                                                 about.kind == difference_kind::shift));
}

field_reads reads_of(const written_model& model, id root, int dimensions) {
  field_reads reads;
  const auto read = [&](id part, const triple& far) {
    for (const symbol name : model.all.names_in(part)) {
      if (name.is != role::variable && name.is != role::auxiliary) continue;
      triple& known = reads[field_number(model, name)];
      for (int axis = 0; axis < 3; ++axis) known[axis] = std::max(known[axis], far[axis]);
    }
  };
  read(root, {});
  for (const id each : model.all.within({&root, 1})) {
    const term& made = model.all[each];
    if (made.kind != operation::difference) continue;
    for (const id operand : differenced_operands(made))
      read(operand, reach_of_operator(model, made, dimensions));
  }
  return reads;
}

/// The derivatives, and then the passes.
std::vector<id> results_of(const written_model& model) {
  std::vector<id> roots = derivatives_of(model.variables);
  for (const auxiliary_field& each : model.auxiliaries) roots.push_back(each.value);
  return roots;
}

}  // namespace

stencil_reach reach_of(const written_model& model, int dimensions) {
  const std::vector<id> roots = results_of(model);
  stencil_reach reach{.skews = model.skews};
  reach.field_axes.resize(roots.size());
  for (const id each : model.all.within(roots)) {
    if (model.all[each].kind == operation::difference)
      widen(reach, model, model.all[each], dimensions);
  }
  for (const id root : roots) reach.reads.push_back(reads_of(model, root, dimensions));
  return reach;
}

int operations_per_cell(const written_model& model, int dimensions) {
  const std::vector<id> roots = results_of(model);
  int count = count_operations(model.all, roots);
  for (const id each : model.all.within(roots)) {
    const term& made = model.all[each];
    if (made.kind != operation::difference) continue;
    const triple far = reach_of_operator(model, made, dimensions);
    const bool is_diffusion = differenced_operands(made).size() > 1;
    count += (far[0] + far[1] + far[2]) *
             ((is_diffusion ? 20 : 3) + count_operations(model.all, differenced_operands(made)));
  }
  return count;
}

}  // namespace rhodes::detail::symbolic
