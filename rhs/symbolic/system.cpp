#include <rhodes/rhs/symbolic/programs.hpp>

#include <rhodes/expressions/formula.hpp>
#include <rhodes/methods/member_events.hpp>
#include <rhodes/rhs/symbolic/actions.hpp>
#include <rhodes/rhs/symbolic/bounds.hpp>
#include <rhodes/rhs/system/kernel_list.hpp>

#include <algorithm>

namespace rhodes::detail::symbolic {
namespace {

const spelling in_system{[](symbol name) {
  return name.is == role::time ? "site.time()" : element("state", name.index);
}};

std::string reaction_to(const struct_source& source, const written_event& event) {
  function_body body = source.body(in_system, {});
  std::string assignments;
  for (const auto& [changed, value] : event.changes) {
    assignments += text(
        changed.is == role::variable ? element("state", changed.index) : member(changed.index),
        " = ", changed.is == role::variable ? body.value(value) : body.wide_value(value), "; ");
  }
  body.add(text(assignments, "return reaction::", event.how.stops ? "stop" : "go_on", ";"));
  return body.statements();
}

std::string times_of(const struct_source& source, const written_schedule& times) {
  const terms& all = source.model().all;
  if (times.input >= 0) return text("    return ", member(times.input), ".after(t, direction);\n");
  function_body body = source.body(in_system, {});
  const auto value = [&](id time) { return text("double(", body.wide_value(time), ")"); };
  if (times.listed.empty()) {
    const std::string first = value(times.first);
    const std::string every = value(times.every);
    const std::string last = times.last >= 0 ? value(times.last) : "infinity";
    body.add(text("return schedule{", first, ", ", every, ", ", last, "}.after(t, direction);"));
    return body.statements();
  }
  std::string numbers;
  const auto others =
      std::ranges::find_if(times.listed, [&](id time) { return all[time].uses != 0; });
  for (const id time : std::span(times.listed.begin(), others))
    numbers += exactly(all[time].value) + ", ";
  body.add(text("static constexpr double listed[] = {", numbers, "0};"));
  body.add(text("double next = next_listed(listed, ", others - times.listed.begin(),
                ", t, direction);"));
  for (const id time : std::span(others, times.listed.end()))
    body.add(text("next = next_with(next, ", value(time), ", t, direction);"));
  body.add("return next;");
  return body.statements();
}

spelling at_end(const std::string& which) {
  return {[which](symbol name) {
    return name.is == role::time ? which + "_time" : element(which.c_str(), name.index);
  }};
}

void add_events(struct_source& source, const written_model& model, const std::string& state) {
  std::string triggers;
  std::string reactions;
  std::string schedules;
  std::string bounds;
  std::vector<id> functions;
  for (const written_event& each : model.events) {
    const auto add_case = [&](std::string& cases, const std::string& statements) {
      if (!statements.empty())
        cases += text("    if (which == ", functions.size(), ") {\n", statements, "    }\n");
    };
    const trigger& how = each.how;
    triggers += text("{crossing(", static_cast<int>(how.direction), "), trigger::form(",
                     static_cast<int>(how.kind), "), ", how.stops, ", ", how.holds_at_zero, ", ",
                     how.is_deadline, "}, ");
    add_case(reactions, reaction_to(source, each));
    if (how.kind == trigger::form::schedule) add_case(schedules, times_of(source, each.times));
    add_case(bounds, bounds_on_event(source, each.function, at_end("first"), at_end("last")));
    functions.push_back(each.function);
  }
  source.include("methods/crossing.hpp");
  source.add(text("static constexpr trigger events[] = {", triggers, "};"));
  source.add_function(text("event(", state, " state, auto site)"), in_system, functions);
  source.add_function("reaction", text("react(int which, ", state, "& state, auto site)"),
                      reactions + "    return reaction::go_on;\n");
  source.add(text("RHODES_INLINE double next_time(int which, double t, double direction) const {\n",
                  schedules, "    return no_number;\n  }"));
  if (bounds.empty()) return;
  source.add("static constexpr bool bounds_events = true;");
  source.add_function("bool",
                      text("may_hide(int which, ", state, " first, ", state,
                           " last, double first_time, double last_time) const"),
                      bounds + "    return false;\n");
}

/// Gives the variables that have a history, and how to read it.
spelling add_delays(struct_source& source, std::vector<int>& fields) {
  const written_model& model = source.model();
  for (const id each : model.all.within(derivatives_of(model.variables))) {
    if (const term& made = model.all[each];
        made.kind == operation::name && made.name.is == role::delayed)
      fields.push_back(model.delayed[made.name.index].variable);
  }
  std::ranges::sort(fields);
  fields.erase(std::ranges::unique(fields).begin(), fields.end());
  std::string visits;
  for (std::size_t ring = 0; ring < fields.size(); ++ring)
    visits += text("visit(", ring, ", ", fields[ring], "); ");
  if (!fields.empty()) {
    source.add("static constexpr bool is_delayed = true;");
    source.add(text("RHODES_INLINE static void for_delayed(auto visit) { ", visits, "}"));
  }
  return {in_system.of_name, [&model, fields](function_body& body, id which) {
            const auto [variable, delay] = model.delayed[model.all[which].name.index];
            return text("site.past(", std::ranges::find(fields, variable) - fields.begin(), ", ",
                        body.wide_value(delay), ", ", element("state", variable), ")");
          }};
}

template <real T>
double longest_delay_in(const written_model& model, const parameter_store<T>& named) {
  double longest = 0;
  for (const delayed_variable& each : model.delayed) {
    const double delay = formula(model.all, each.delay)(
        [&](symbol name) { return named.get(model.parameters[name.index].name)[0]; });
    require(delay >= 0 && is_finite(delay), "the delay of ",
            in_quotes(model.variables[each.variable].name), " is ", delay,
            ", but it must be finite and not negative");
    longest = std::max(longest, delay);
  }
  return longest;
}

}  // namespace

template <real T>
system_program<T> system_program_of(const written_model& model, jit_modules& modules,
                                    const context& ctx) {
  const auto n = static_cast<int>(model.variables.size());
  system_program<T> program{
      .shape = {.sites = 1,
                .fields = names_of(model.variables),
                .angles = model.angles,
                .quiet = quiet_in(model)},
      .equations = image_of(model),
      .event_bytes = static_cast<index_t>(model.events.size() * sizeof(event_memory<T, 1>))};

  program.shape.populations = program.equations.populations;

  struct_source source(model, std::is_same_v<T, float>);
  source.add_names("variables", n);
  source.add_function(text("derivative(", value_type(n), " state, auto site)"),
                      add_delays(source, program.delayed_fields), derivatives_of(model.variables));
  program.longest_delay = std::bind_front(longest_delay_in<T>, std::cref(model));
  program.actions = add_actions(source, in_system);
  program.noise = source.add_noise(in_system);
  program.time = input_writer(model, std::is_same_v<T, float>, in_system).write(source, 1);
  std::string after;
  if (!model.events.empty()) {
    add_events(source, model, value_type(n));
    after = text("static_assert(sizeof(event_memory<R, system_problem<E, R>::events>) == ",
                 program.event_bytes, ");\n");
  }
  constexpr const char* header = "rhs/system/jobs.hpp";
  jit_module& code = modules.of(ctx, source.finish({header}, after));

  if (program.time.use.has_inputs())
    program.time.look_ahead = code.loop(header, "system_inputs_of<E, R>");
  list_system_kernels<generated_equations, system_traits{}>(
      program, generated_compiler(&code),
      traits_of_system(n, program.noise, true, program.actions.any(),
                       !program.delayed_fields.empty()));
  return program;
}

template system_program<float> system_program_of(const written_model&, jit_modules&,
                                                 const context&);
template system_program<double> system_program_of(const written_model&, jit_modules&,
                                                  const context&);

}  // namespace rhodes::detail::symbolic
