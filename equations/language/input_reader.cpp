#include <rhodes/equations/language/reading.hpp>

#include <rhodes/core/strings.hpp>
#include <rhodes/rhs/symbolic/passes.hpp>
#include <rhodes/rhs/symbolic/source.hpp>

#include <cmath>

namespace rhodes::detail::symbolic {
namespace {

series_per columns_in(const entry& given, family kind) {
  if (kind == family::system)
    given.key.refuse("a system has no sites, so its inputs have no 'per'");
  if (kind == family::stencil)
    return choice_in(given, {"cell"}) == 0 ? series_per::site : series_per::all;
  return choice_in(given, {"node", "edge"}) == 0 ? series_per::site : series_per::edge;
}

extrapolation outside_in(const entry& given) {
  const source_span& written = value_in(given);
  if (written.words == "hold") return {extrapolation::form::nearest};
  const double value = parse_number(written.words).value_or(NAN);
  if (!std::isfinite(value))
    written.refuse("outside is a number, or \"hold\" for the nearest value");
  return {extrapolation::form::constant, value};
}

}  // namespace

void declare_inputs(reading from) {
  for (const entry& each : from.parts["inputs"]) {
    if (each.kind != entry::form::table) {
      each.key.refuse(text("an input is declared as ", each.key.words,
                           " = { between = \"linear\" }, and gets its values when it is set"));
    }
    const std::vector<entry>& given = table_in(each, {"between", "per", "outside"});
    parameter made{each.key.words, role::series, {from.model.all.number(0)}};
    if (const entry* how = entry_named(given, "between"))
      made.form.how = static_cast<interpolation>(choice_in(*how, {"hold", "linear", "cubic"}));
    if (const entry* per = entry_named(given, "per"))
      made.form.each = columns_in(*per, from.model.family);
    if (const entry* beyond = entry_named(given, "outside")) made.form.beyond = outside_in(*beyond);
    made.use = {.is_by_edge = made.form.each == series_per::edge,
                .is_interpolated = false,
                .locate = [name = each.key](const std::string& cause) {
                  return name.source->show(name.first, cause);
                }};
    from.names.declare(each.key, {role::series, static_cast<int>(from.model.parameters.size())});
    from.model.parameters.push_back(made);
  }
}

void survey_inputs(written_model& model) {
  std::vector<id> roots = amplitudes_of(model);
  for (const auto* list : {&model.variables, &model.edge_variables}) {
    for (const variable& each : *list) roots.push_back(each.derivative);
  }
  for (const written_boundary& each : model.boundaries) {
    if (each.value >= 0) roots.push_back(each.value);
  }
  for (const auto* list : {&model.events, &model.step_events}) {
    for (const written_event& each : *list) {
      roots.push_back(each.function);
      if (each.times.input >= 0) model.parameters[each.times.input].use.gives_times = true;
    }
  }
  for (const id each : model.all.within(with_filled(model, roots))) {
    const term& made = model.all[each];
    if (made.kind != operation::lookup) continue;
    series_use& use = model.parameters[model.all[made.operands[0]].name.index].use;
    const term& argument = model.all[made.operands[1]];
    use.is_interpolated = true;
    use.follows_time |= argument.kind == operation::name && argument.name.is == role::time;
  }
}

}  // namespace rhodes::detail::symbolic
