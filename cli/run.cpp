#include "run.hpp"

#include "outputs.hpp"
#include "set_up.hpp"
#include "solving.hpp"
#include "stored_run.hpp"

#include <rhodes/integrators/checkpoint/problem.hpp>
#include <rhodes/integrators/plan.hpp>

#include <algorithm>

namespace rhodes::cli {
namespace {

namespace fs = std::filesystem;
using detail::require;
using detail::text;

// Each rank reads all input, and of a pipe each would get a part.
void require_no_pipes(const run_description& job) {
  for (const std::string& input : input_words(job)) {
    std::error_code absent;
    require(input != "/dev/stdin" && !input.starts_with("/dev/fd/") && !fs::is_fifo(input, absent),
            "every rank reads ", input, ", so it cannot be a pipe: save it to a file");
  }
}

template <real T>
class runner {
 public:
  runner(const run_description& job, const reporter& report)
      : job_(job),
        report_(report),
        entry_(job.definition()),
        context_(sweeps() ? context(job.machine).alone() : context(job.machine)),
        stored_(stored_description(job)) {
    job_.solving.seed = job.seed;
  }

  void run() {
    if (entry_.family() == family::system)
      return run_model(*entry_.make<T>(context_, job_.seed), nullptr, "");
    if (entry_.family() == family::stencil) return run_stencil();
    run_network();
  }

 private:
  [[nodiscard]] const checkpoint* resumed() const {
    return job_.solving.resume ? &*job_.solving.resume : nullptr;
  }
  [[nodiscard]] bool stores() const {
    return job_.writes() && !job_.checkpoint.empty() && resumed() == nullptr;
  }
  [[nodiscard]] bool sweeps() const { return job_.sweeps_members(); }

  void run_stencil() {
    stencil_options walls = walls_of(job_.grid);
    if (resumed() != nullptr) {
      const auto& mask = resumed()->template get<std::string>("program/mask");
      walls.mask.assign(mask.begin(), mask.end());
    } else {
      walls.mask = mask_of(job_.grid, {.decimal = job_.graph_options.decimal,
                                       .on_note = job_.graph_options.on_note});
    }
    if (stores()) stored_.put("program/mask", std::string(walls.mask.begin(), walls.mask.end()));
    run_model(*entry_.make<T>(context_, grid_of(job_.grid), walls, job_.seed), nullptr,
              text(" on ", job_.grid.shape, " cells"));
  }

  void run_network() {
    const graph topology = graph_of(job_);
    network_options summing = job_.summing;
    summing.delays = delays_of(job_, topology);
    auto model = entry_.make<T>(context_, topology, summing, job_.seed);
    if (resumed() != nullptr && !model->layout().is_split() &&
        take_formulation(*resumed(), model->formulation(), context_.on_gpu(), summing)) {
      model.reset();
      model = entry_.make<T>(context_, topology, summing, job_.seed);
    }
    const std::vector<double> before = past_of(job_, model->layout().whole(), &topology);
    job_.solving.past = before;
    if (stores()) stored_.put("program/delays", std::move(summing.delays));
    if (stores()) stored_.put("program/past", before);
    if (stores()) store_graph(stored_, topology);
    store_formulation(stored_, model->formulation(), context_.on_gpu());
    run_model(
        *model, &topology,
        text(" on ", topology.nodes(), " nodes and ", topology.edges(),
             topology.direction() == direction::directed ? " directed" : " undirected", " edges"));
  }

  // A solve takes its state from the checkpoint, but a sweep's later members need the start.
  state<T> start(rhs<T>& model, const graph* topology) {
    if (resumed() == nullptr) {
      apply_settings(dynamic_cast<with_parameters<T>&>(model), job_, topology);
      state<T> x = starting_state(job_, model, topology);
      if (stores() && sweeps()) stored_.put("program/start", x.to_host());
      return x;
    }
    const detail::archive ar = detail::archive::reading(context_, *resumed());
    detail::serialize_parameters(ar.in(sweeps() ? "problem" : "model"), model);
    state<T> x(context_, model.size());
    if (sweeps()) ar.values("program/start", view_of(x));
    return x;
  }

  void run_model(rhs<T>& model, const graph* topology, const std::string& place) {
    if (model.layout().is_split()) detail::plan<T>(model, job_.solving, nullptr);
    prepared_run<T> ready{model, start(model, topology), columns_of(model, topology, job_),
                          stored_};
    report_(text(job_.model, place, ", in ", std::is_same_v<T, float> ? "f32" : "f64",
                 on_ranks(job_), " on the ", context_.describe(),
                 resumed() != nullptr && !sweeps() ? text(", from t = ", resumed()->time()) : ""));
    if (const auto* summing = dynamic_cast<const network<T>*>(&model)) {
      const formulation_report& summed = summing->formulation();
      report_(text("the ", name_of(summed.formulation), " formulation",
                   summed.separated ? ", separated" : "", " (", summed.reason, ")"));
    }
    if (sweeps())
      sweep_and_write(ready, job_, report_);
    else
      solve_and_write(ready, job_, report_);
  }

  run_description job_;
  const reporter& report_;
  const model_definition& entry_;
  context context_;
  checkpoint stored_;
};

void run_on_all(const run_description& job, const reporter& report) {
  if (job.kind() == family::covariance) return run_fit(job, report);
  if (job.single_precision)
    runner<float>(job, report).run();
  else
    runner<double>(job, report).run();
}

}  // namespace

void run(const run_description& job, const reporter& report) {
  std::vector<std::shared_ptr<void>> claims;
  job.ranks().together([&] {
    if (job.ranks().size() > 1 && !job.solving.resume) require_no_pipes(job);
    if (job.writes()) claims = claim_outputs(job);
  });
  if (job.ranks().size() == 1) return run_on_all(job, report);
  try {
    detail::require_to_split(job.kind() != family::system || job.sweeps_members(),
                             "a small system");
    job.ranks().together([&] { run_on_all(job, report); });
  } catch (const split_error& cause) {
    if (!job.writes()) return;
    report(
        text("warning: ", cause.what(), ", so one of the ", job.ranks().size(), " runs it alone"));
    run_description alone = job;
    alone.machine.ranks = {};
    run_on_all(alone, report);
  }
}

}  // namespace rhodes::cli
