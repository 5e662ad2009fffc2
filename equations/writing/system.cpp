#include <rhodes/equations/writing/programs.hpp>

#include <rhodes/equations/writing/source.hpp>
#include <rhodes/methods/member_events.hpp>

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
  body.add(text(assignments, "return reaction::", event.stops ? "stop" : "go_on", ";"));
  return body.statements();
}

void add_events(struct_source& source, const written_model& model, const std::string& state) {
  std::string directions;
  std::string reactions;
  std::vector<id> functions;
  for (const written_event& each : model.events) {
    directions += text("crossing(", static_cast<int>(each.direction), "), ");
    reactions +=
        text("    if (which == ", functions.size(), ") {\n", reaction_to(source, each), "    }\n");
    functions.push_back(each.function);
  }
  source.add(text("static constexpr crossing events[] = {", directions, "};"));
  source.add_function(text("event(", state, " state, auto site)"), in_system, functions);
  source.add_function("reaction", text("react(int which, ", state, "& state, auto site)"),
                      reactions + "    return reaction::go_on;\n");
}

}  // namespace

template <real T>
system_program<T> system_program_of(compiled_text& from, const context& ctx) {
  const written_model& model = from.model;
  const auto n = static_cast<int>(model.variables.size());
  system_program<T> program{
      .shape = {.sites = 1, .fields = names_of(model.variables), .angles = model.angles},
      .equations = image_of(model),
      .event_bytes = static_cast<index_t>(model.events.size() * sizeof(event_memory<T, 1>))};

  struct_source source(model, std::is_same_v<T, float>);
  source.add_names("variables", n);
  source.add_function(text("derivative(", value_type(n), " state, auto site)"), in_system,
                      slopes_of(model.variables));
  program.noise = source.add_noise(in_system);
  std::string after = "using P = system_problem<E, R>;\n";
  if (!model.events.empty()) {
    add_events(source, model, value_type(n));
    after +=
        text("static_assert(sizeof(event_memory<R, P::events>) == ", program.event_bytes, ");\n");
  }
  late_library& code = from.code.of(ctx, source.finish({}, after));

  const auto name = [&code](auto& job, const std::string& type) {
    constexpr const char* header = "rhs/system/jobs.hpp";
    job = {code.function(header, text("system_loop<", type, ">")),
           code.kernel(header, text("system_kernel<", type, ">"))};
  };
  const auto stepping = [&name](auto& job, const char* stepper) {
    name(job, text("stepping_job<E, R, ", stepper, ">"));
  };
  name(program.slopes, "evaluating_job<E, R, wanted::slope>");
  name(program.columns, "evaluating_job<E, R, wanted::column>");
  if (program.noise != noise_kind::none)
    name(program.amplitudes, "evaluating_job<E, R, wanted::amplitude>");
  name(program.noisy, "noisy_job<E, R>");
  stepping(program.any, "runge_kutta_stepper<P, 0, true>");
  if (n <= tuning::most_variables_unrolled) {
    stepping(program.five, "runge_kutta_stepper<P, 5, false>");
    stepping(program.seven, "runge_kutta_stepper<P, 7, false>");
  }
  if (n % 2 == 0) stepping(program.symplectic, "splitting_stepper<P>");
  if (n <= tuning::most_variables_factored) stepping(program.rosenbrock, "rosenbrock_stepper<P>");
  return program;
}

template system_program<float> system_program_of(compiled_text&, const context&);
template system_program<double> system_program_of(compiled_text&, const context&);

}  // namespace rhodes::detail::symbolic
