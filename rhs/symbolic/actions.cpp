#include <rhodes/rhs/symbolic/actions.hpp>

#include <rhodes/rhs/symbolic/passes.hpp>

#include <algorithm>

namespace rhodes::detail::symbolic {
namespace {

// Each event sees what those before it have done.
std::string tests_of(const struct_source& source, bool on_edges, const spelling& names) {
  std::string all = "    unsigned fired = 0;\n";
  int number = 0;
  for (const written_event& each : source.model().step_events) {
    const int own = number++;
    if (each.is_on_edges != on_edges) continue;
    function_body body = source.body(names, {});
    body.add(text("if (", body.value(each.function), " != 0) {"));
    std::string assignments;
    for (const auto& [changed, value] : each.changes)
      assignments += text(element("state", changed.index), " = ", body.value(value), "; ");
    body.add(text(assignments, "fired |= ", 1U << own, "U; }"));
    all += text("    {\n", body.statements(), "    }\n");
  }
  return all + "    return fired;\n";
}

void add_sent(struct_source& source, const std::string& state, const spelling& at_edge) {
  std::string cases;
  int number = 0;
  for (const written_event& each : source.model().step_events) {
    function_body body = source.body(at_edge, {});
    for (const auto& [changed, value] : each.sent)
      body.add(text(element("added", changed.index), " = ", body.value(value), ";"));
    cases += text("    if (which == ", number++, ") {\n", body.statements(), "    }\n");
  }
  source.add_function(state,
                      text("sent(int which, ", state, " own, ", state, " other, auto site) const"),
                      text("    ", state, " added{};\n", cases, "    return added;\n"));
}

void add_bounds(struct_source& source, const std::string& state, const spelling& at_site) {
  const written_model& model = source.model();
  terms all = model.all;
  std::vector<id> kept;
  kept.reserve(model.variables.size());
  for (int k = 0; k < std::ssize(model.variables); ++k)
    kept.push_back(all.name({role::variable, k}));
  for (const written_bounds& each : model.bounds)
    kept[each.variable] = within_bounds(all, each, kept[each.variable]);
  source.add_function(state, text("bounded(", state, " state, auto site) const"),
                      function_body(all, source.in_float(), at_site, kept).returning(kept));
}

void add_shared_noise(struct_source& source, const std::string& state, const spelling& at_site) {
  const written_model& model = source.model();
  function_body body = source.body(at_site, {});
  body.add(text(state, " added{};"));
  int number = 0;
  for (const shared_process& each : model.shared_noise) {
    body.add(text("const T dw", number, " = dw.", each.is_everywhere ? "everywhere(" : "at_site(",
                  number, ");"));
    for (int k = 0; k < std::ssize(each.amplitudes); ++k) {
      if (!model.all.is_number(each.amplitudes[k], 0))
        body.add(text(element("added", k), " += ", body.value(each.amplitudes[k]), " * dw", number,
                      ";"));
    }
    ++number;
  }
  source.add_function(state, text("shared_noise(", state, " state, auto site, auto dw) const"),
                      body.statements() + "    return added;\n");
}

}  // namespace

action_traits add_actions(struct_source& source, const spelling& at_site, const spelling& at_edge) {
  const written_model& model = source.model();
  const std::vector<written_event>& events = model.step_events;
  const action_traits found{
      .has_bounds = !model.bounds.empty(),
      .events = static_cast<int>(events.size()),
      .sends = std::ranges::any_of(events, [](const auto& each) { return !each.sent.empty(); }),
      .acts_on_edges = std::ranges::any_of(events, &written_event::is_on_edges),
      .shares_noise = !model.shared_noise.empty()};
  const std::string state = value_type(model.variables.size());
  if (found.has_bounds) add_bounds(source, state, at_site);
  if (found.shares_noise) add_shared_noise(source, state, at_site);
  if (found.sends) add_sent(source, state, at_edge);
  if (found.events > 0) {
    source.add(text("static constexpr int step_events = ", found.events, ";"));
    source.add_function("unsigned", text("after_step(", state, "& state, auto site) const"),
                        tests_of(source, false, at_site));
  }
  if (found.acts_on_edges) {
    source.add_function("unsigned",
                        text("after_edge_step(", state, " own, ", state, " other, ",
                             value_type(model.edge_variables.size()), "& state, auto site) const"),
                        tests_of(source, true, at_edge));
  }
  return found;
}

}  // namespace rhodes::detail::symbolic
