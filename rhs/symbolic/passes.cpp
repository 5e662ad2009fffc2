#include <rhodes/rhs/symbolic/passes.hpp>

#include <rhodes/rhs/symbolic/source.hpp>

#include <algorithm>

namespace rhodes::detail::symbolic {
namespace {

constexpr int max_passes = 96;

id filled_with(const written_model& model, symbol name) {
  return name.is == role::edge_sum ? model.edge_sums[name.index]
                                   : model.auxiliaries[name.index].value;
}

symbol name_of_pass(const written_model& model, std::ptrdiff_t number) {
  return {is_reduction(model.auxiliaries[number].kind) ? role::reduction : role::auxiliary,
          static_cast<int>(number)};
}

// NOLINTNEXTLINE(misc-no-recursion): there are few passes.
void add_filled(const written_model& model, id root, std::vector<symbol>& open,
                std::vector<symbol>& done) {
  for (const symbol name : model.all.names_in(root)) {
    if ((roles(name.is) & roles(role::edge_sum, role::auxiliary, role::reduction)) == 0 ||
        std::ranges::count(done, name) > 0)
      continue;
    if (std::ranges::count(open, name) > 0) throw parse_error("this depends on its own result");
    open.push_back(name);
    add_filled(model, filled_with(model, name), open, done);
    open.pop_back();
    done.push_back(name);
  }
}

}  // namespace

id pass_for(written_model& model, pass_kind kind, id value) {
  std::vector<auxiliary_field>& all = model.auxiliaries;
  const std::ptrdiff_t number = std::ranges::find_if(all,
                                                     [&](const auxiliary_field& each) {
                                                       return each.kind == kind &&
                                                              each.value == value &&
                                                              is_internal(each.name);
                                                     }) -
                                all.begin();
  if (number == max_passes)
    throw parse_error(text("the model has more than ", max_passes, " reductions and inner fields"));
  if (number == std::ssize(all)) all.push_back({text("(", number, ")"), kind, value});
  return model.all.name(name_of_pass(model, number));
}

std::vector<symbol> filled_for(const written_model& model, std::span<const id> roots) {
  std::vector<symbol> open;
  std::vector<symbol> done;
  for (const id root : roots) add_filled(model, root, open, done);
  return done;
}

std::vector<id> with_filled(const written_model& model, std::vector<id> roots) {
  for (const symbol name : filled_for(model, roots)) roots.push_back(filled_with(model, name));
  return roots;
}

uses uses_of(const written_model& model, std::span<const id> roots) {
  uses all = 0;
  for (const id root : roots) all |= model.all[root].uses;
  return all;
}

void change_equations(written_model& model, const std::function<id(id)>& change) {
  for (auto* list : {&model.variables, &model.edge_variables}) {
    for (variable& each : *list) each.derivative = change(each.derivative);
  }
  for (id& each : model.edge_sums) each = change(each);
  // NOLINTNEXTLINE(modernize-loop-convert): a change may add passes
  for (std::size_t k = 0, count = model.auxiliaries.size(); k < count; ++k) {
    const id changed = change(model.auxiliaries[k].value);
    model.auxiliaries[k].value = changed;
  }
}

void order_passes(written_model& model) {
  std::vector<id> roots;
  for (std::ptrdiff_t k = 0; k < std::ssize(model.auxiliaries); ++k) {
    if (!is_internal(model.auxiliaries[k].name))
      roots.push_back(model.all.name(name_of_pass(model, k)));
  }
  for (const auto* list : {&model.variables, &model.edge_variables})
    std::ranges::copy(derivatives_of(*list), std::back_inserter(roots));
  std::ranges::copy(model.edge_sums, std::back_inserter(roots));
  std::vector<auxiliary_field> ordered;
  std::map<id, id> renamed;
  for (const symbol name : filled_for(model, roots)) {
    if (name.is == role::edge_sum) continue;
    renamed[model.all.name(name)] = model.all.name({name.is, static_cast<int>(ordered.size())});
    ordered.push_back(model.auxiliaries[name.index]);
    if (is_internal(ordered.back().name)) ordered.back().name = text("(", ordered.size() - 1, ")");
  }
  model.auxiliaries = std::move(ordered);
  change_equations(model, [&](id root) { return model.all.replaced(root, renamed); });
}

// A NaN stays one.
id within_bounds(terms& all, const written_bounds& limits, id value) {
  id kept = value;
  if (limits.low >= 0) kept = all.select(all.less(value, limits.low), limits.low, kept);
  if (limits.high >= 0) kept = all.select(all.less(limits.high, value), limits.high, kept);
  return kept;
}

void project_on_bounds(written_model& model) {
  if (model.bounds.empty()) return;
  terms& all = model.all;
  std::map<id, id> bounded;
  for (const written_bounds& each : model.bounds) {
    for (const end place : {end::none, end::own, end::other}) {
      const id name = all.name({role::variable, each.variable, place});
      bounded[name] = within_bounds(all, each, name);
    }
  }
  const auto read_within = [&](id root) {
    std::map<id, id> by = bounded;
    // A ghost may rightly lie outside.
    for (const id each : all.within({&root, 1})) {
      if (all[each].kind == operation::difference) by[each] = each;
    }
    return all.replaced(root, by);
  };
  change_equations(model, read_within);
  std::ranges::transform(model.noise, model.noise.begin(), read_within);
  for (shared_process& each : model.shared_noise)
    std::ranges::transform(each.amplitudes, each.amplitudes.begin(), read_within);
  const id zero = all.number(0);
  for (const written_bounds& each : model.bounds) {
    id& derivative = model.variables[each.variable].derivative;
    const id own = all.name({role::variable, each.variable});
    const id free = derivative;
    const auto hold_if = [&](id below, id above, id is_leaving) {
      const id is_there = all.make(operation::at_most, {below, above});
      derivative = all.select(all.make(operation::both, {is_there, is_leaving}), zero, derivative);
    };
    if (free != zero && each.low >= 0) hold_if(own, each.low, all.less(free, zero));
    if (free != zero && each.high >= 0) hold_if(each.high, own, all.less(zero, free));
  }
}

}  // namespace rhodes::detail::symbolic
