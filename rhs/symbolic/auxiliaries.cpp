#include <rhodes/rhs/symbolic/auxiliaries.hpp>

#include <rhodes/core/errors.hpp>
#include <rhodes/expressions/formula.hpp>
#include <rhodes/expressions/functions.hpp>

#include <algorithm>

namespace rhodes::detail::symbolic {
namespace {

using operand_at = std::function<double(int operand, const triple& offset)>;

double stand_in(const terms& all, const term& made, int dimensions, const operand_at& at) {
  const difference& about = differences()[made.which];
  const auto derivative = [&](int axis, const triple& from = {}) {
    return at(0, moved(from, axis, 1)) - at(0, moved(from, axis, -1));
  };
  if (about.kind == difference_kind::first) return derivative(about.axis);
  if (about.kind == difference_kind::mixed)
    return derivative(about.axis, moved({}, about.second_axis, 1)) -
           derivative(about.axis, moved({}, about.second_axis, -1));
  const int given = static_cast<int>(made.operands.size());
  double sum = 0;
  triple shift{};
  for (int k = 1; k < given && about.kind != difference_kind::diffusion; ++k) {
    shift[k - 1] = static_cast<int>(all[made.operands[k]].value);
    sum += at(k, {}) * derivative(k - 1);
  }
  if (about.kind == difference_kind::shift) return at(0, shift);
  if (about.kind == difference_kind::upwind) return sum;
  for (int face = 0; face < 2 * dimensions; ++face) {
    if (about.kind == difference_kind::second && face / 2 != about.axis) continue;
    const triple next = moved({}, face / 2, face % 2 == 0 ? -1 : 1);
    sum += (given > 1 ? at(0, next) + at(0, {}) : 1) * (at(given - 1, next) - at(given - 1, {}));
  }
  return sum;
}

}  // namespace

void inline_fields(written_model& model, const std::function<bool(id)>& is_wanted) {
  std::map<id, id> inlined;
  for (int k = 0; k < std::ssize(model.auxiliaries); ++k) {
    auxiliary_field& each = model.auxiliaries[k];
    each.value = model.all.replaced(each.value, inlined);
    if (!is_reduction(each.kind) && is_wanted(each.value) && !has_own_boundary(model, each.name))
      inlined[model.all.name({role::auxiliary, k})] = each.value;
  }
  for (variable& each : model.variables)
    each.derivative = model.all.replaced(each.derivative, inlined);
}

bool has_own_boundary(const written_model& model, const std::string& field) {
  return std::ranges::any_of(model.boundaries, [&field](const written_boundary& each) {
    return each.boundary.field == field;
  });
}

int field_number(const written_model& model, symbol name) {
  if (name.is == role::variable) return name.index;
  const auto is_field = [](const auxiliary_field& each) { return !is_reduction(each.kind); };
  return static_cast<int>(
      std::ssize(model.variables) +
      std::ranges::count_if(std::span(model.auxiliaries).first(name.index), is_field));
}

double value_on_trial(const written_model& model, id root, int dimensions,
                      const boundary_trial& values) {
  const auto value_at = [&](id which, const triple& offset, const std::map<id, double>& known) {
    return formula(model.all, which, known)([&](symbol name) {
      return name.is == role::variable || name.is == role::auxiliary
                 ? values.read(field_number(model, name), offset)
                 : values.number(32 * index_t{name.index} + static_cast<int>(name.is));
    });
  };
  std::map<id, double> known;
  for (const id each : model.all.within({&root, 1})) {
    const term& made = model.all[each];
    if (made.kind != operation::difference) continue;
    known[each] = stand_in(model.all, made, dimensions, [&](int operand, const triple& offset) {
      return value_at(made.operands[operand], offset, known);
    });
  }
  return value_at(root, {}, known);
}

}  // namespace rhodes::detail::symbolic
