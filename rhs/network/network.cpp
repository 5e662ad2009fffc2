#include <rhodes/rhs/network/network.hpp>

#include <rhodes/core/stable_hash.hpp>
#include <rhodes/rhs/network/analysis.hpp>
#include <rhodes/rhs/network/batch.hpp>
#include <rhodes/rhs/network/event_links.hpp>
#include <rhodes/rhs/network/formulations/engine.hpp>
#include <rhodes/rhs/network/inputs.hpp>
#include <rhodes/rhs/network/reducer.hpp>
#include <rhodes/rhs/network/renumbering.hpp>
#include <rhodes/rhs/network/resident/delayed_residence.hpp>
#include <rhodes/rhs/network/resident/delayed_teams.hpp>
#include <rhodes/rhs/network/resident/resident_paths.hpp>
#include <rhodes/rhs/network/separation_check.hpp>
#include <rhodes/rhs/parts.hpp>

#include <algorithm>
#include <utility>

namespace rhodes {
namespace detail {
namespace {

template <real T>
std::unique_ptr<graph_part> own_part(const context& ctx, const graph& topology,
                                     const network_program<T>& program,
                                     const network_options& options) {
  std::unique_ptr<graph_part> part;
  if (ctx.ranks().size() == 1) return part;
  require_to_split(!program.actions.any() && program.reductions.count == 0 && !program.walks_links,
                   "a network with reductions, bounds, shared noise, or events that send, are on "
                   "edges or are checked at each step");
  ctx.ranks().together([&] {
    part = std::make_unique<graph_part>(
        take_part(ctx, topology, options, describe(program, options).has_edge_data()));
  });
  return part;
}

template <real T>
layout layout_of(const graph& topology, const network_program<T>& program, const graph_part* part) {
  layout whole{.sites = topology.nodes(),
               .fields = program.variables,
               .links = program.edge_variables.empty() ? 0 : topology.links(),
               .link_fields = program.edge_variables,
               .angles = program.equations.angles,
               .populations = program.equations.populations,
               .quiet = program.quiet};
  if (part == nullptr) return whole;
  const std::vector<index_t> own(part->nodes.begin(), part->nodes.end() - part->halo.ghosts);
  return part_of(whole, {whole.sites, own},
                 whole.links > 0 ? numbering(whole.links, part->link_numbers) : numbering());
}

std::uint64_t hash_of_graph(const graph& topology, const network_options& options) {
  stable_hash sum;
  sum.add(topology.nodes());
  if (topology.is_implicit()) {
    sum.add_rounded(topology.common_weight().value_or(0));
  } else {
    topology.for_each_link([&sum](index_t /*number*/, int source, int target, double weight) {
      sum.add(std::uint64_t{1} * source << 32 | target);
      sum.add_rounded(weight);
    });
  }
  for (const double each : options.delays) sum.add_rounded(each);
  return sum.value();
}

bool reads_lists(formulation which) {
  return which == formulation::gather || which == formulation::balanced ||
         which == formulation::blocked;
}

template <real T>
bool may_renumber(const analysis<T>& found) {
  const auto& [ctx, graph, model, options] = found.problem;
  const bool possible = reads_lists(found.chosen.formulation) && !model.has_edge_data();
  require(possible || !options.renumber.value_or(false),
          "renumbering needs the gather, balanced or blocked formulation, and edges with no "
          "parameters, variables or delays");
  if (options.renumber) return *options.renumber && graph.nodes > 0;
  // The copy must leave room for the solve.
  const double bytes = 2.0 * static_cast<double>(graph.links) * (sizeof(int) + model.scalar_bytes) +
                       2.0 * static_cast<double>(graph.nodes) * model.variables *
                           model.scalar_bytes * tuning::states_to_leave_room_for;
  return possible && options.formulation == formulation::automatic &&
         bytes < static_cast<double>(spare_memory(ctx)) &&
         graph.nodes >= tuning::min_nodes_to_renumber && is_scattered_mesh(found.links);
}

}  // namespace
}  // namespace detail

template <real T>
class network<T>::machinery final : public detail::model_kernels<T> {
 public:
  machinery(const context& ctx, const graph& topology, const detail::network_program<T>& compiled,
            detail::analysis<T> found, std::uint64_t graph_hash)
      : program(compiled),
        report(found.chosen),
        parameters(ctx, found.equations,
                   {.nodes = topology.nodes(),
                    .edges = topology.edges(),
                    .edge_at_slot = std::move(found.links.edges),
                    .node_at_place = found.part != nullptr ? found.part->nodes : std::vector<int>(),
                    .is_part = found.part != nullptr,
                    .graph_hash = graph_hash}),
        context_(ctx),
        problem_(found.problem),
        may_renumber_(detail::may_renumber(found) && program.reductions.count == 0 &&
                      !program.actions.any()),
        reducer_(ctx, program.reductions, topology.nodes()) {
    const detail::network_problem& problem = found.problem;
    if (problem.may_separate()) {
      check_ = {topology, found.listed ? &found.links : nullptr,
                problem.options.separate.has_value()};
    }
    sends_state_ = check();
    detail::choose_separation(problem, sends_state_, report);
    parameters.check_changes_with([this] {
      if (!program.is_separation_derived) static_cast<void>(check());
      static_cast<void>(longest_delay());
    });
    const bool linear = report.separated && report.formulation == formulation::all_to_all;
    stage_work_ = linear || program.is_uncoupled
                      ? 0
                      : topology.links() / detail::tuning::links_per_value / ctx.ranks().size();

    const std::size_t held = ctx.memory().current;
    auto resident = std::make_unique<detail::residence<T>>(
        problem, program.kernels(report.separated_when_resident));
    const bool stands_in = report.formulation == formulation::balanced &&
                           problem.options.formulation == formulation::automatic &&
                           resident->lanes() > 1;
    if (report.formulation != formulation::gather && !stands_in)
      resident->rule_out("only the gather formulation runs resident");
    if (problem.model.is_delayed) {
      delays = {ctx, found.lengths, found.equations};
      static_cast<void>(longest_delay());
      resident->rule_out("it has delays");
      delayed = std::make_unique<detail::delayed_residence<T>>(problem, program.delayed,
                                                               found.links, found.lengths);
      delayed_teams_.emplace(problem_, program.delayed.fixed.team, found.lengths);
    }
    if (found.part != nullptr) resident->rule_out("the ranks exchange nodes at each stage");
    resident->take_workspace(found.links);
    store_links(topology, found);
    if (found.part != nullptr) {
      ghosts_.emplace(ctx, *found.part, static_cast<int>(program.variables.size()),
                      for_events_.listed.size() * std::ssize(program.edge_variables));
      links.rows.ids = ghosts_->ids();
    }
    if (links.rows.nodes > 0) {
      const auto listed = [&found]() -> const detail::incoming_links& { return found.links; };
      engine_ = detail::make_engine<T>(
          {problem, program, listed, layouts_, links.rows, report.separated}, report.formulation);
    }
    report.bytes = ctx.memory().current - held;
    if (found.part == nullptr &&
        (topology.is_implicit() || topology.edges() <= detail::max_batched_edges))
      topology_ = topology;
    resident_ = std::make_unique<detail::resident_paths<T>>(batch_source(), std::move(resident));
  }

  [[nodiscard]] detail::kernel_traits traits() const override {
    return {.fuses_stages = true,
            .may_keep_stream = false,
            .stage_work = stage_work_,
            .fused_noise = program.noise,
            .actions = program.actions,
            .acts_in_steps = !delayed && !program.actions.sends,
            .links = problem_.graph.links,
            .reads_weights = !program.ignores_weights};
  }

  void run_stage(const detail::stage<T>& work) override {
    detail::require(!delayed || !engine_ || work.forced.past.values != nullptr,
                    "a network with delays has no derivative without its past: pass it to solve");
    if (program.reductions.count > 0) {
      detail::for_members(context_, work, links.rows.nodes, [this](const detail::stage<T>& some) {
        reducer_.run({some.members.equations_or(parameters.equations()),
                      rows_for(some.members.equations), some.members, some.input, some.time});
      });
    }
    if (batch_ && batch_->takes_all_members() && !program.is_uncoupled) return launch(work);
    detail::for_members(context_, work, links.rows.nodes + links.rows.links,
                        [this](const detail::stage<T>& some) { launch(some); });
  }

  void act(const detail::action_work<T>& job) override {
    detail::for_members(context_, job.work, links.rows.nodes, [&](const detail::stage<T>& some) {
      const detail::network_actions<T> arguments{
          {job.task, some, job.actions},
          some.members.equations_or(parameters.equations()),
          for_events_.with(rows_for(some.members.equations)),
          varies_links()
              ? batch_->delays(delays.on_device(), batch_->place_of(some.members.equations))
              : delays.on_device()};
      const auto run = [&](const detail::compiled_loop& loop, index_t count) {
        loop.run(context_, count, arguments, detail::tuning::cpu_grain, some.members.count);
      };
      const bool tests = job.actions.tests_events;
      if (tests && program.actions.acts_on_edges) run(program.at_edges, for_events_.listed.size());
      run(program.at_nodes, links.rows.nodes);
      if (tests && program.actions.sends) run(program.receiving, links.rows.nodes);
    });
  }

  [[nodiscard]] std::string name_of_site(index_t site) const override {
    return "node " + (topology_ ? topology_->node_name(site) : std::to_string(site));
  }

  [[nodiscard]] detail::event_links<T> links_for_events() const override {
    return for_events_.with(links.rows);
  }

  [[nodiscard]] detail::member_plan plan_batch(const detail::sweep_shape& sweep) const override {
    detail::require(!sweep.varies_delays || delayed,
                    "a sweep of the delays needs a network that has some");
    detail::require(!sweep.varies_weights || !program.ignores_weights,
                    "the weights are swept, but the equations never use them");
    detail::require(!sweep.varies_weights || !program.located_events_read_weights,
                    "the weights cannot be swept, since a located event reads them: sweep an edge "
                    "parameter in their place");
    return detail::network_batch<T>::plan(batch_source(), sweep);
  }

  void open_batch(const detail::batch_members& members) override {
    if (!detail::is_lone(members.sweep)) batch_.emplace(batch_source(), members);
    reducer_.make_room(members.count);
    sweep_ = members.sweep;
  }

  void close_batch() noexcept override {
    batch_.reset();
    sweep_ = {.members = 1};
  }

  [[nodiscard]] detail::resident_plan plan_resident(
      const detail::tableau& method, bool is_noisy,
      const detail::sweep_shape& sweep) const override {
    if (!reduces_resident()) return {.reason = reductions_need_stages};
    if (!delayed) return resident_->plan(method, is_noisy, sweep);
    if (sweep.varies_links()) return {.reason = "its members share the weights and the delays"};
    detail::resident_plan in_blocks = delayed->plan(method);
    if (in_blocks.possible || !delayed_teams_) return in_blocks;
    const detail::resident_plan in_teams = delayed_teams_->plan(method, sweep);
    return in_teams.possible ? in_teams : in_blocks;
  }

  void run_steps(const detail::tableau& method, const detail::step_run& steps,
                 const detail::step_forces<T>& forced, const detail::member_axis& members,
                 const T* from, T* to, const detail::step_taps<T>& taps) override {
    const detail::forced_arguments<T> arguments{
        {with(members.equations_or(parameters.equations())), {method, steps}, from, to, taps},
        forced};
    if (delayed_teams_ && !delayed->plan(method).possible)
      return delayed_teams_->run(sweep_, arguments, delays.on_device(), members.count);
    if (delayed) return delayed->run(arguments, delays.on_device(), members.count);
    resident_->run(sweep_, arguments, members.count);
  }

  [[nodiscard]] detail::member_plan plan_members(const detail::method_spec& method,
                                                 const detail::sweep_shape& sweep) const override {
    if (delayed) return {.reason = "it has delays"};
    if (!reduces_resident()) return {.reason = reductions_need_stages};
    return resident_->plan(method, sweep);
  }

  void run_members(const detail::method_spec& method, const detail::member_run<T>& run) override {
    resident_->run(sweep_, with(run.equations), *method.runge_kutta, run);
  }

  [[nodiscard]] std::optional<double> longest_delay() const override {
    if (!problem_.model.is_delayed) return {};
    return delays.longest(parameters.equations_on_host());
  }

  [[nodiscard]] std::optional<std::vector<int>> delayed_fields() const override {
    if (~program.read_by_edges == 0) return {};
    std::vector<int> read;
    for (int k = 0; k < std::ssize(program.variables); ++k) {
      if (detail::is_among(program.read_by_edges, k)) read.push_back(k);
    }
    return read;
  }

  [[nodiscard]] std::optional<detail::time_use> use_of_time() const override {
    return program.time.use;
  }

  void look_ahead(detail::input_job<T> job) override {
    const detail::member_equations own{const_cast<void*>(parameters.equations())};
    if (!batch_ || !batch_->varies_links() || !program.time.has_edge_inputs)
      return program.time.run(context_,
                              detail::network_inputs<T>{job, links.rows, delays.on_device()}, own);
    for (index_t member = 0; member < job.count; ++member) {
      const index_t place = batch_->place_of(job.equations) + member;
      program.time.run(context_,
                       detail::network_inputs<T>{job.only(member), batch_->rows(place),
                                                 batch_->delays(delays.on_device(), place)},
                       own);
    }
  }

  detail::renumbering<T> renumbered(index_t evaluations) override {
    const index_t repaid = context_.on_gpu() ? detail::tuning::evaluations_to_renumber_on_gpu
                                             : detail::tuning::evaluations_to_renumber_on_cpu;
    if (!may_renumber_ || batch_ || program.time.use.inputs_read_state ||
        (!problem_.options.renumber && evaluations < repaid))
      return {};
    if (!copy_) {
      copy_ = std::make_unique<detail::renumbered_network<T>>(problem_, program, links.rows,
                                                              report.separated, *this);
    }
    copy_->take_parameters(parameters);
    return {copy_.get(), copy_->order()};
  }

  detail::network_program<T> program;
  formulation_report report;
  detail::stored_delays delays;
  detail::parameter_store<T> parameters;
  std::unique_ptr<detail::delayed_residence<T>> delayed;  ///< If there are delays.
  detail::stored_links<T> links;

 private:
  static constexpr const char* reductions_need_stages = "its reductions take a launch of their own";

  [[nodiscard]] bool reduces_resident() const {
    const detail::reduction_program<T>& own = program.reductions;
    return own.count == 0 ||
           (!delayed && !own.involves_edges && own.count <= detail::max_resident_reductions);
  }

  [[nodiscard]] bool varies_links() const { return batch_ && batch_->varies_links(); }
  [[nodiscard]] detail::adjacency<T> rows_for(detail::member_equations members) const {
    return batch_ && varies_links() ? batch_->rows(batch_->place_of(members)) : links.rows;
  }

  // The model's own evaluations take the links of a batch only if those vary.
  void launch(const detail::stage<T>& work) {
    auto arguments = detail::arguments_for(parameters.equations(), links.rows, work);
    if (ghosts_) ghosts_->show(arguments);
    if (!engine_) return;
    if (program.is_uncoupled && !ghosts_) {
      arguments.links = {.nodes = links.rows.nodes};
      return program.by_edge.gather.run(context_, links.rows.nodes, arguments, {},
                                        work.members.count);
    }
    arguments.listed = for_events_.listed.data();
    arguments.delays = delays.on_device();
    if (batch_ && (work.members.equations.first != nullptr || batch_->varies_links())) {
      arguments.place = batch_->place_of(work.members.equations);
      arguments.links = batch_->rows(arguments.place);
      arguments.delays = batch_->delays(arguments.delays, arguments.place);
      batch_->run(arguments);
    } else {
      engine_->run(arguments);
    }
    if (ghosts_ && for_events_.listed.size() > 0) ghosts_->show_as_input(arguments);
    (delayed ? program.delayed_edge_state : program.edge_state)
        .run(context_, static_cast<int>(for_events_.listed.size()), arguments, {},
             work.members.count);
  }

  [[nodiscard]] detail::resident_network<T> with(detail::member_equations equations) const {
    return {equations, parameters.per_node_words(), rows_for(equations)};
  }

  [[nodiscard]] detail::batch_source<T> batch_source() const {
    return {problem_,   program,  report,      topology_ ? &*topology_ : nullptr,
            links.rows, layouts_, sends_state_};
  }

  [[nodiscard]] bool check() const { return check_.run(context_, program, parameters); }

  void store_links(const graph& topology, const detail::analysis<T>& found) {
    if (!found.listed) {
      links = detail::stored_links<T>(topology);
      return;
    }
    links = {context_,
             found.links,
             {detail::reads_lists(report.formulation) || program.time.has_edge_inputs ||
                  program.walks_links,
              found.problem.may_separate()}};
    for_events_ = {context_, found.links, !program.edge_variables.empty(), program.has_outgoing};
    if (program.edge_variables.empty()) return;
    positions_ = detail::buffer<int>(context_, found.links.positions);
    links.rows.positions = positions_.data();
  }

  rhodes::context context_;
  detail::network_problem problem_;
  bool may_renumber_;
  detail::node_reducer<T> reducer_;
  index_t stage_work_ = 0;
  bool sends_state_ = false;
  std::optional<graph> topology_;
  mutable detail::graph_layouts<T> layouts_;
  std::optional<detail::network_batch<T>> batch_;
  std::unique_ptr<detail::resident_paths<T>> resident_;
  std::optional<detail::delayed_teams<T>> delayed_teams_;
  detail::sweep_shape sweep_{.members = 1};
  std::unique_ptr<detail::renumbered_network<T>> copy_;
  detail::buffer<int> positions_;
  detail::stored_event_links for_events_;
  detail::separation_check<T> check_;
  detail::engine_ptr<T> engine_;
  std::optional<detail::ghost_nodes<T>> ghosts_;
};

template <real T>
network<T>::network(const context& ctx, const graph& topology,
                    const detail::network_program<T>& program, const network_options& options)
    : network(ctx, topology, program, options, detail::own_part(ctx, topology, program, options)) {}

template <real T>
network<T>::network(const context& ctx, const graph& topology,
                    const detail::network_program<T>& program, const network_options& options,
                    const std::unique_ptr<detail::graph_part>& part)
    : rhs<T>(ctx, detail::layout_of(topology, program, part.get())) {
  if (ctx.on_gpu() && program.by_edge.gather.gpu == nullptr) detail::throw_compiled_for_cpu();
  ctx.ranks().together([&] {
    parts_ =
        std::make_unique<machinery>(ctx, topology, program,
                                    part ? detail::analysis<T>(ctx, *part, program, options)
                                         : detail::analysis<T>(ctx, topology, program, options),
                                    detail::hash_of_graph(topology, options));
  });
  detail::kernel_access::of<rhs<T>>(*this) = parts_.get();
}

template <real T>
network<T>::~network() = default;

template <real T>
detail::parameter_store<T>& network<T>::store() const {
  return parts_->parameters;
}

template <real T>
const formulation_report& network<T>::formulation() const {
  return parts_->report;
}

template <real T>
void network<T>::evaluate(view<const T> x, view<T> dxdt, stage_time t) {
  parts_->run_stage(detail::evaluation_stage(x.data(), dxdt.data(), t));
}

template class network<float>;
template class network<double>;

}  // namespace rhodes
