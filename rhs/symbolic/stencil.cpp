#include <rhodes/rhs/symbolic/programs.hpp>

#include <rhodes/expressions/functions.hpp>
#include <rhodes/rhs/stencil/kernel_list.hpp>
#include <rhodes/rhs/symbolic/actions.hpp>
#include <rhodes/rhs/symbolic/auxiliaries.hpp>
#include <rhodes/rhs/symbolic/bounds.hpp>
#include <rhodes/rhs/symbolic/passes.hpp>
#include <rhodes/rhs/symbolic/reach.hpp>

#include <algorithm>

namespace rhodes::detail::symbolic {
namespace {

/// A name that has one of the roles `of_fields`, as a field.
std::string around_cell(symbol name) {
  if (name.is == role::variable || name.is == role::auxiliary)
    return text(name.is == role::variable ? "field" : "filled", name.index);
  return text("site.around(", name.is == role::position ? text(name.index) : member(name.index),
              ")");
}

/// For a site that may be a wall's, and a state that has no neighbours.
std::string at_site(symbol name) {
  switch (name.is) {
    case role::variable:
      return element("state", name.index);
    case role::reduction:
      return text("filled", name.index);
    case role::site_parameter:
      return text("site[", member(name.index), "]");
    case role::position:
      return text("site.position(", name.index, ")");
    case role::spacing:
      return text("site.spacing(", name.index, ")");
    case role::cell_index:
      return name.index == 3 ? "site.number()" : text("site.index(", name.index, ")");
    case role::cell_count:
      return text("site.cells(", name.index, ")");
    case role::inverse_spacing:
      return text("site.frame().inverse[", name.index, "]");
    default:
      return "site.time()";
  }
}

std::string at_cell(symbol name) {
  return name.is == role::variable || name.is == role::auxiliary ? around_cell(name) + "()"
                                                                 : at_site(name);
}

// The line through the last two cells.
std::string on_wall(symbol name) {
  if (name.is != role::variable) return at_site(name);
  return text("T(1.5) * site.inside(", name.index, ") - T(0.5) * site.inside(", name.index, ", 1)");
}

std::string as_argument(symbol name) {
  return (roles(name.is) & of_fields) != 0 ? text("of", static_cast<int>(name.is), "_", name.index)
                                           : at_site(name);
}

class stencil_writer {
 public:
  stencil_writer(const written_model& model, bool in_float)
      : source(model, in_float), timed(model, in_float, {at_site}), model_(model) {}

  /// The arguments of an apply that follows `passes` passes.
  [[nodiscard]] std::string inputs(std::size_t passes) const {
    std::string listed;
    for (std::size_t k = 0; k < model_.variables.size(); ++k) listed += text("auto field", k, ", ");
    for (std::size_t k = 0; k < passes; ++k) listed += text("auto filled", k, ", ");
    return listed + "auto site";
  }

  [[nodiscard]] spelling in_apply() const {
    return {at_cell,
            [this](function_body& body, id which) { return operator_of(body, model_.all[which]); }};
  }

  void add_boundaries() {
    std::string cases;
    const std::vector<std::string> fields = fields_of(model_);
    std::string ghosts;
    for (const auto& [wall, value, of_field, of_slope] : model_.boundaries) {
      if (value < 0) continue;
      std::string holds = wall.sides.empty() ? "site.side() != side::obstacle" : "false";
      for (const side each : wall.sides)
        holds += text(" || site.side() == side(", static_cast<int>(each), ")");
      timed.add_boundary(holds, value);
      if (!wall.field.empty())
        holds =
            text("(", holds,
                 ") && site.field() == ", std::ranges::find(fields, wall.field) - fields.begin());
      // A later one overrides.
      if (wall.condition.kind == condition::form::custom) {
        ghosts.insert(
            0, text("    if (", holds, ") {\n", ghost_of(of_field, of_slope, value), "    }\n"));
        continue;
      }
      cases.insert(0, text("    if (", holds, ") {\n",
                           source.body({at_site}, {&value, 1}).returning({&value, 1}), "    }\n"));
    }
    has_ghost = !ghosts.empty();
    if (has_ghost)
      source.add_function("T", "ghost(auto site) const", ghosts + "    return T(0);\n");
    boundaries_vary = !cases.empty();
    if (boundaries_vary)
      source.add_function("T", "boundary_value(auto site) const", cases + "    return T(0);\n");
  }

  struct_source source;
  input_writer timed;
  bool boundaries_vary = false;
  bool has_ghost = false;

 private:
  // The line through the ghost and its mirror image meets the condition.
  [[nodiscard]] std::string ghost_of(id of_field, id of_slope, id value) const {
    function_body body = source.body({on_wall}, {});
    body.add(text("const T by_mean = ", body.value(of_field), " / 2;"));
    body.add(text("const T by_difference = ", body.value(of_slope),
                  " / T((2 * site.layer() + 1) * site.spacing(site.axis()));"));
    body.add(text("return (", body.value(value),
                  " + (by_difference - by_mean) * site.inside(site.field(), site.layer())) / "
                  "(by_mean + by_difference);"));
    return body.statements();
  }

  /// An operand, as a field around the cell.
  [[nodiscard]] std::string field_of(id which) const {
    const term& made = model_.all[which];
    if (made.kind == operation::name && (made.uses & of_fields) != 0) return around_cell(made.name);
    std::string arguments;
    std::string fields;
    for (const symbol each : model_.all.names_in(which)) {
      if ((roles(each.is) & of_fields) == 0) continue;
      arguments += text(fields.empty() ? "T " : ", T ", as_argument(each));
      fields += ", " + around_cell(each);
    }
    const std::string body = source.body({as_argument}, {&which, 1}).returning({&which, 1});
    if (fields.empty()) return text("field0.with([&](const triple&) -> T {\n", body, "    })");
    return text("rhodes::pointwise([&](", arguments, ") -> T {\n", body, "    }", fields, ")");
  }

  std::string operator_of(function_body& body, const term& made) const {
    const difference& about = differences()[made.which];
    const std::string u = field_of(made.operands[0]);
    std::string code;
    switch (about.kind) {
      case difference_kind::laplacian:
        return text("rhodes::laplacian(", u, ")");
      case difference_kind::biharmonic:
        return text("rhodes::biharmonic(", u, ")");
      case difference_kind::first:
        return text("rhodes::partial(", u, ", ", about.axis, ")");
      case difference_kind::second:
        return text("rhodes::second_partial(", u, ", ", about.axis, ")");
      case difference_kind::diffusion:
        return text("rhodes::diffusion(", u, ", ", field_of(made.operands[1]), ")");
      case difference_kind::mixed:
        return text(
            "rhodes::partial(field0.with([&](const triple& outer) { return "
            "rhodes::partial(",
            u, ".shifted(", about.axis, ", outer[", about.axis, "]), ", about.second_axis,
            "); }), ", about.axis, ")");
      case difference_kind::upwind:
        for (std::size_t k = 1; k < made.operands.size(); ++k)
          code += text(k > 1 ? " + " : "", "rhodes::upwind<", about.order, ">(", u, ", ", k - 1,
                       ", ", body.value(made.operands[k]), ")");
        return code;
      default:
        for (std::size_t k = 1; k < made.operands.size(); ++k)
          code += text(k > 1 ? ", " : "", static_cast<int>(model_.all[made.operands[k]].value));
        return text(u, "(", code, ")");
    }
  }

  const written_model& model_;
};

/// A variable that a term is made from, by way of any passes.
int first_field_in(const written_model& model, id root) {
  for (const id each : with_filled(model, {root})) {
    for (const symbol name : model.all.names_in(each)) {
      if (name.is == role::variable) return name.index;
    }
  }
  return 0;
}

template <class T>
void list_stencil_kernels(stencil_program<T>& program, jit_module& code) {
  if (program.time.use.has_inputs())
    program.time.look_ahead = code.loop("rhs/stencil/inputs.hpp", "stencil_inputs_of<Scheme>");
  // The source declares `Scheme` itself.
  const auto compiler = RHODES_WITH_TYPES(generated_compiler(&code), T);
  if (program.actions.any()) list_stencil_actions<generated_equations>(program, compiler);
  int number = 0;
  for (compiled_apply<T>& pass : program.passes)
    list_apply<generated_equations, 0, false>(pass, compiler, number++);
  list_apply<generated_equations, 0, true>(program.derivative, compiler, number);
  list_temporal_blocks<generated_equations>(program, compiler);
  list_trips(program, compiler);
}

}  // namespace

template <real T>
stencil_program<T> stencil_program_of(const std::shared_ptr<const written_model>& shared,
                                      jit_modules& modules, const context& ctx, const grid& cells) {
  const written_model& model = *shared;
  const int dimensions = cells.dimensions();
  require(model.axes <= dimensions, "the equations use ", axis_name(model.axes - 1),
          ", which a grid in ", dimensions, "D does not have");
  const stencil_reach reach = reach_of(model, dimensions);
  stencil_program<T> program{
      .dimensions = dimensions,
      .order = model.order,
      .radius = std::max({1, reach.farthest[0], reach.farthest[1], reach.farthest[2]}),
      .corners = reach.corners,
      .values_know_field = false,
      .reach = reach,
      .equations = image_of(model),
      .derivative = {.results = names_of(model.variables)}};

  stencil_writer writer(model, std::is_same_v<T, float>);
  struct_source& source = writer.source;
  source.add_names("fields", model.variables.size());
  source.add(
      text("static constexpr int order = ", model.order, ", radius = ", program.radius, ";"));
  source.add(text("static constexpr bool corners = ", program.corners, ";"));
  std::string tags;
  for (const auxiliary_field& each : model.auxiliaries) {
    const std::size_t number = program.passes.size();
    source.add(text("struct pass", number, " : pass<pass_kind(", static_cast<int>(each.kind),
                    ")> { static constexpr const char* fields[] = {\"\"}; };"));
    source.add_function(text("fill(pass", number, ", ", writer.inputs(number), ")"),
                        writer.in_apply(), {&each.value, 1});
    tags += text(tags.empty() ? "" : ", ", "pass", number);
    program.passes.push_back({each.kind, {each.name}});
    if (is_internal(each.name) && !is_reduction(each.kind))
      program.bounded_like[each.name] = first_field_in(model, each.value);
    program.passes.back().on_trial = [=, root = each.value](const boundary_trial& values,
                                                            int /*only*/) {
      return value_on_trial(*shared, root, dimensions, values);
    };
  }
  if (!tags.empty()) source.add(text("using passes = rhodes::passes<", tags, ">;"));
  source.add_function(text("cell(", writer.inputs(program.passes.size()), ")"), writer.in_apply(),
                      derivatives_of(model.variables));
  program.noise = source.add_noise({at_site});
  source.add_shared_series();
  writer.add_boundaries();
  program.has_boundary_value = writer.boundaries_vary;
  program.has_ghost = writer.has_ghost;
  program.actions = add_actions(source, {at_site});
  program.has_even_volumes = model.coordinates == coordinates::cartesian;
  program.quiet = quiet_in(model);
  program.operations = operations_per_cell(model, dimensions);
  program.time = writer.timed.write(source, cells.cells());

  list_stencil_kernels(
      program,
      modules.of(ctx, source.finish({"rhs/stencil/fluxes.hpp", "rhs/stencil/block_shapes.hpp"},
                                    text("using Scheme = scheme<E, R, ", dimensions, ">;\n"))));
  return program;
}

template stencil_program<float> stencil_program_of(const std::shared_ptr<const written_model>&,
                                                   jit_modules&, const context&, const grid&);
template stencil_program<double> stencil_program_of(const std::shared_ptr<const written_model>&,
                                                    jit_modules&, const context&, const grid&);

}  // namespace rhodes::detail::symbolic
