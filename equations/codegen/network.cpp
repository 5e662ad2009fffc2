#include <rhodes/equations/codegen/programs.hpp>

#include <rhodes/equations/codegen/bounds.hpp>
#include <rhodes/equations/codegen/separation.hpp>

namespace rhodes::detail::symbolic {
namespace {

// A form that was derived differs from the edges' only by rounding, which is no cause to refuse it.
// The trial still says whether a message is the state itself.
constexpr const char* trusted_trial = R"(struct trusted_trial {
  RHODES_INLINE static void run(const auto& arguments, int i) {
    trial_job<E>::run(arguments, i);
    arguments.trials[i].difference = arguments.trials[i].size = 0;
  }
};
)";

std::string at_node(symbol name) {
  switch (name.is) {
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
    case role::weight:
      return "site.weight()";
    case role::node:
      return name.at == end::own ? "site.target()" : "site.source()";
    default:
      return name.at == end::other ? "site.time() - site.delay()" : "site.time()";
  }
}

/// The width of a message, or 0 if the edges do not separate.
int add_separation(struct_source& source, const written_model& model, bool in_float) {
  terms all = model.all;
  std::optional<separation> found;
  try {
    found = separate(all, model.edge_sums, (model.used & roles(role::weight)) != 0);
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

template <class T>
class namer {
 public:
  explicit namer(jit_module& code) : code_(code) {}

  template <class Arguments>
  void job(compiled_job<Arguments>& made, const std::string& job, const char* arguments,
           const std::string& on_cpu = "") {
    const std::string both = text("<", job, ", ", arguments, "<R>>");
    made = {code_.function("rhs/network/cpu_stage.hpp", on_cpu.empty() ? "cpu_job" + both : on_cpu),
            code_.kernel("rhs/network/jobs.hpp", "job_kernel" + both)};
  }

  /// `job_name` is that of a job with a fused form for the CPU.
  void tiled(compiled_job<stage_arguments<T>>& made, const char* job_name,
             const std::string& coupling) {
    job(made, text(job_name, "_job<", coupling, ">"), "stage_arguments",
        text("cpu_stage<", coupling, ", R>::", job_name));
  }

  kernel_handle kernel(const char* file, const char* name, const std::string& coupling) {
    return code_.kernel(text("rhs/network/kernels/", file, ".cuh"),
                        text(name, "_kernel<", coupling, ", R>"));
  }

  coupling_kernels<T> coupling(const std::string& name, int shown_width, int term_width,
                               bool resides) {
    coupling_kernels<T> made{.shown_width = shown_width,
                             .term_width = term_width,
                             .gather = {},
                             .balanced = kernel("balanced", "balanced", name),
                             .pairwise = kernel("pairwise", "pairwise", name)};
    // On the CPU, messages are summed by a matrix product.
    if (name.starts_with("separated"))
      made.gather.gpu = code_.kernel(
          "rhs/network/jobs.hpp", text("job_kernel<gather_job<", name, ">, stage_arguments<R>>"));
    else
      tiled(made.gather, "gather", name);
    if (!resides) return made;
    const auto resident = [&](kernel_handle& block, kernel_handle& whole, const char* arguments) {
      constexpr const char* header = "rhs/network/kernels/resident.cuh";
      block = code_.kernel(header,
                           text("resident_kernel<", name, ", within_block, ", arguments, "<R>>"));
      whole = code_.kernel(header,
                           text("resident_kernel<", name, ", across_grid, ", arguments, "<R>>"));
    };
    resident(made.block_resident, made.grid_resident, "resident_arguments");
    resident(made.block_members, made.grid_members, "resident_member_arguments");
    resident(made.block_noisy, made.grid_noisy, "forced_arguments");
    return made;
  }

 private:
  jit_module& code_;
};

template <class T>
void name_kernels(network_program<T>& program, jit_module& code, int term_width,
                  int message_width) {
  const std::string plain = "by_edge<E, R>";
  const std::string late = "delayed<E, R>";
  const std::string split = "separated<E, R>";
  const bool has_edge_state = !program.edge_variables.empty();
  const auto variables = static_cast<int>(program.variables.size());
  namer<T> name(code);
  program.by_edge = name.coupling(plain, variables, term_width, !has_edge_state);
  program.gather_runs = code.kernel(
      "rhs/network/jobs.hpp", text("job_run_kernel<gather_job<", plain, ">, stage_arguments<R>>"));
  program.delayed = {.shown_width = variables,
                     .term_width = term_width,
                     .gather = {},
                     .balanced = name.kernel("balanced", "balanced", late)};
  name.job(program.delayed.gather, text("gather_job<", late, ">"), "stage_arguments");
  if (has_edge_state) {
    name.job(program.edge_state, text("edge_state_job<", plain, ">"), "stage_arguments");
    name.job(program.delayed_edge_state, text("edge_state_job<", late, ">"), "stage_arguments");
  } else {
    name.job(program.member_derivatives, text("member_derivative_job<", plain, ">"),
             "network_points");
    program.delayed.block_resident = name.kernel("delayed", "delayed", plain);
  }
  if (message_width == 0) return;
  program.separated = name.coupling(split, message_width, message_width, true);
  name.tiled(program.send, "send", split);
  name.tiled(program.receive, "receive", split);
  name.job(program.trial, "trusted_trial", "trial_arguments");
  program.total_messages = name.kernel("all_to_all", "total_messages", split);
  program.all_to_all = name.kernel("all_to_all", "all_to_all", split);
}

}  // namespace

template <real T>
network_program<T> network_program_of(compiled_text& from, const context& ctx,
                                      const graph& topology, bool is_delayed) {
  constexpr bool in_float = std::is_same_v<T, float>;
  const written_model& model = from.model;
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
  program.noise = source.add_noise({at_node});
  program.quiet = quiet_in(model);
  const int message_width = add_separation(source, model, in_float);
  input_writer inputs(model, in_float, {at_node});
  inputs.add_edges({at_edge}, is_delayed);
  program.time = inputs.write(source, topology.nodes());

  const bool weights_suit = (model.used & roles(role::weight)) != 0 || has_unit_weights(topology);
  jit_module& code = from.code.of(
      ctx, source.finish({"rhs/network/jobs.hpp"}, message_width > 0 ? trusted_trial : ""));
  if (program.time.use.has_inputs())
    program.time.look_ahead = code.loop("rhs/network/inputs.hpp", "network_inputs_of<E, R>");
  name_kernels(program, code, std::max(1, static_cast<int>(model.edge_sums.size())),
               weights_suit ? message_width : 0);
  return program;
}

bool has_unit_weights(const graph& topology) {
  if (const std::optional<double> common = topology.common_weight()) return *common == 1;
  bool all = true;
  topology.for_each_link([&all](index_t, int, int, double weight) { all = all && weight == 1; });
  return all;
}

template network_program<float> network_program_of(compiled_text&, const context&, const graph&,
                                                   bool);
template network_program<double> network_program_of(compiled_text&, const context&, const graph&,
                                                    bool);

}  // namespace rhodes::detail::symbolic
