#include <rhodes/rhs/symbolic/programs.hpp>

#include <rhodes/expressions/separation.hpp>
#include <rhodes/rhs/network/kernel_list.hpp>
#include <rhodes/rhs/symbolic/actions.hpp>
#include <rhodes/rhs/symbolic/bounds.hpp>
#include <rhodes/rhs/symbolic/passes.hpp>

#include <algorithm>
#include <bitset>

namespace rhodes::detail::symbolic {
namespace {

std::string reduced(symbol name) { return text("copy_of_part(site[reduced], ", name.index, ")"); }

std::string at_node(symbol name) {
  switch (name.is) {
    case role::reduction:
      return reduced(name);
    case role::variable:
      return element("state", name.index);
    case role::edge_sum:
      return element("sums", name.index);
    case role::site_parameter:
      return text("site[", member(name.index), "]");
    case role::degree:
      return "site.degree()";
    case role::node:
      return "site.id()";
    default:
      return "site.time()";
  }
}

std::string at_edge(symbol name) {
  const char* side = name.at == end::own ? "own" : "other";
  switch (name.is) {
    case role::variable:
      return element(side, name.index);
    case role::edge_variable:
      return element("state", name.index);
    case role::site_parameter:
      return text("site.", side, "(", member(name.index), ")");
    case role::edge_parameter:
      return text("site[", member(name.index), "]");
    case role::reduction:
      return reduced(name);
    case role::link:
      return "site.place()";
    case role::weight:
      return "site.weight()";
    case role::node:
      return name.at == end::own ? "site.target()" : "site.source()";
    default:
      return name.at == end::other ? "site.time() - site.delay()" : "site.time()";
  }
}

bool weighs_edges(const written_model& model) {
  return (uses_of(model, model.edge_sums) & roles(role::weight)) != 0;
}

/// The width of a message, or 0 if the edges do not separate.
int add_separation(struct_source& source, const written_model& model, bool in_float) {
  terms all = model.all;
  std::optional<separation> found;
  try {
    found = separate(all, model.edge_sums, weighs_edges(model));
  } catch (const parse_error&) {
    return 0;
  }
  if (!found || !model.edge_variables.empty()) return 0;
  const std::string state = value_type(model.variables.size());
  source.add_function(
      value_type(found->messages.size()), text("send(", state, " state, auto site) const"),
      function_body(all, in_float, {at_node}, found->messages).returning(found->messages));

  spelling hearing{[](symbol name) {
    if (name.is == role::weight) return std::string("heard.weight");
    return name.is == role::edge_sum ? element("heard.sum", name.index) : at_node(name);
  }};
  hearing.varying |= roles(role::weight);
  function_body body(all, in_float, hearing, found->sums);
  int number = 0;
  for (const id message : found->messages) {
    if (all[message].kind != operation::name) body.know(message, element("heard.own", number));
    ++number;
  }
  source.add_function(value_type(found->sums.size()),
                      text("receive(", state, " state, auto heard, auto site) const"),
                      body.returning(found->sums));
  return number;
}

template <real T>
void add_reductions(struct_source& source, network_program<T>& program, bool is_delayed) {
  const written_model& model = source.model();
  if (model.auxiliaries.empty()) return;
  std::vector<id> terms;
  std::vector<int> passes;
  std::string kinds;
  for (const auxiliary_field& each : model.auxiliaries) {
    int pass = 1;
    for (const symbol name : filled_for(model, {&each.value, 1}))
      pass = name.is == role::reduction ? std::max(pass, passes[name.index] + 1) : pass;
    passes.push_back(pass);
    terms.push_back(each.value);
    kinds += text("pass_kind(", static_cast<int>(each.kind), "), ");
  }
  const bool reads_sums = (uses_of(model, terms) & roles(role::edge_sum)) != 0;
  require(!reads_sums || !is_delayed, "with delays, a reduction cannot read an edge sum");
  program.walks_links = program.walks_links || reads_sums;
  program.reductions = {
      static_cast<int>(terms.size()), std::ranges::max(passes),
      reads_sums || (uses_of(model, model.edge_sums) & roles(role::reduction)) != 0};
  source.add(text("static constexpr pass_kind reductions[] = {", kinds, "};"));
  source.add(text("static constexpr int reduction_passes = ", program.reductions.passes, ";"));
  if (reads_sums) source.add("static constexpr bool reduces_edge_sums = true;");
  source.add_function(
      text("reduced_terms(", value_type(model.variables.size()), " state, ",
           reads_sums ? value_type(model.edge_sums.size()) + " sums, " : "", "auto site)"),
      {at_node}, terms);
}

template <real T>
void describe_events(const written_model& model, network_program<T>& program, bool is_delayed) {
  for (const auto* list : {&model.events, &model.step_events}) {
    for (const written_event& each : *list) {
      std::vector<id> roots{each.function};
      for (const auto& [changed, value] : each.changes) roots.push_back(value);
      require(!is_delayed || (uses_of(model, roots) & other_end) == 0,
              "with delays, an event on an edge cannot read the node that drives");
      for (const auto& [changed, value] : each.sent) roots.push_back(value);
      program.has_outgoing |= !each.sent.empty();
      program.walks_links |= each.is_on_edges || !each.sent.empty();
      program.located_events_read_weights |=
          list == &model.events && (uses_of(model, roots) & roles(role::weight)) != 0;
    }
  }
}

constexpr int bits = 64;

/// As `read_by_edges`, with at least one variable.
std::bitset<bits> read_variables(const written_model& model) {
  std::bitset<bits> read;
  std::vector<id> roots = derivatives_of(model.edge_variables);
  roots.insert(roots.end(), model.edge_sums.begin(), model.edge_sums.end());
  for (const id each : model.all.within(roots)) {
    const term& made = model.all[each];
    if (made.kind == operation::name && made.name.is == role::variable && made.name.index < bits)
      read.set(made.name.index);
  }
  return read.none() ? read.set(0) : read;
}

}  // namespace

template <real T>
network_program<T> network_program_of(const written_model& model, jit_modules& modules,
                                      const context& ctx, const graph& topology, bool is_delayed) {
  constexpr bool in_float = std::is_same_v<T, float>;
  network_program<T> program;
  program.variables = names_of(model.variables);
  program.edge_variables = names_of(model.edge_variables);
  program.equations = image_of(model, topology.nodes());

  struct_source source(model, in_float);
  const std::string state = value_type(model.variables.size());
  std::string ends = text("(", state, " own, ", state, " other, ");
  source.add_names("variables", model.variables.size());
  if (!model.edge_variables.empty()) {
    ends += value_type(model.edge_variables.size()) + " state, ";
    source.add_names("edge_variables", model.edge_variables.size());
    source.add_function("edge_derivative" + ends + "auto site)", {at_edge},
                        derivatives_of(model.edge_variables));
  }
  source.add_function("edge" + ends + "auto site)", {at_edge}, model.edge_sums);
  source.add_function(
      text("node(", state, " state, ", value_type(model.edge_sums.size()), " sums, auto site)"),
      {at_node}, derivatives_of(model.variables));
  const std::bitset<bits> read = read_variables(model);
  program.read_by_edges = read.to_ullong();
  program.by_edge.heard_width =
      static_cast<int>(read.count()) + std::max(static_cast<int>(model.variables.size()) - bits, 0);
  program.edge_operations = count_operations(model.all, model.edge_sums);
  program.node_operations = count_operations(model.all, derivatives_of(model.variables));
  program.noise = source.add_noise({at_node});
  source.add_shared_series();
  program.quiet = quiet_in(model);
  program.actions = add_actions(source, {at_node}, {at_edge});
  program.is_uncoupled = !reads_graph(model);
  add_reductions(source, program, is_delayed);
  describe_events(model, program, is_delayed);
  const int message_width = add_separation(source, model, in_float);
  input_writer inputs(model, in_float, {at_node});
  inputs.add_edges({at_edge}, is_delayed);
  program.time = inputs.write(source, topology.nodes());

  program.ignores_weights = (model.used & roles(role::weight)) == 0;
  const bool weights_suit = weighs_edges(model) || has_unit_weights(topology);
  const std::string reads = text("template <>\ninline constexpr rhodes::detail::stl::uint64_t ",
                                 "rhodes::detail::read_by_edges<E> = ", read.to_ullong(), "ULL;\n");
  jit_module& code = modules.of(ctx, source.finish({"rhs/network/jobs.hpp"}, reads));
  if (program.time.use.has_inputs())
    program.time.look_ahead = code.loop("rhs/network/inputs.hpp", "network_inputs_of<E, R>");
  program.by_edge.shown_width = static_cast<int>(model.variables.size());
  program.by_edge.term_width = std::max(1, static_cast<int>(model.edge_sums.size()));
  const generated_compiler compiler(&code);
  list_network_actions<generated_equations, every_action>(program, compiler);
  if (program.reductions.count > 0)
    list_reductions<generated_equations>(program.reductions, compiler);
  if (!model.edge_variables.empty()) {
    list_network_kernels<generated_equations, edge_form::with_state>(program, compiler);
  } else if (message_width > 0 && weights_suit) {
    program.separated.shown_width = program.separated.heard_width = program.separated.term_width =
        message_width;
    program.is_separation_derived = true;
    list_network_kernels<generated_equations, edge_form::separable>(program, compiler);
  } else {
    list_network_kernels<generated_equations, edge_form::plain>(program, compiler);
  }
  return program;
}

bool reads_graph(const written_model& model) {
  const uses used = uses_of(model, with_filled(model, derivatives_of(model.variables))) |
                    uses_of(model, amplitudes_of(model));
  return !model.edge_variables.empty() || (used & roles(role::edge_sum, role::degree)) != 0;
}

bool has_unit_weights(const graph& topology) {
  if (const std::optional<double> common = topology.common_weight()) return *common == 1;
  bool all = true;
  topology.for_each_link([&all](index_t, int, int, double weight) { all = all && weight == 1; });
  return all;
}

template network_program<float> network_program_of(const written_model&, jit_modules&,
                                                   const context&, const graph&, bool);
template network_program<double> network_program_of(const written_model&, jit_modules&,
                                                    const context&, const graph&, bool);

}  // namespace rhodes::detail::symbolic
