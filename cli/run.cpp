#include "run.hpp"

#include "stored_run.hpp"
#include "terminal.hpp"

#include <rhodes/equations/definition_parts.hpp>
#include <rhodes/integrators/checkpoint/problem.hpp>
#include <rhodes/integrators/plan.hpp>
#include <rhodes/io/results/draft_file.hpp>
#include <rhodes/run/members.hpp>
#include <rhodes/run/outputs.hpp>
#include <rhodes/run/set_up.hpp>
#include <rhodes/run/sweep.hpp>

#include <iostream>

namespace rhodes::cli {
namespace {

namespace fs = std::filesystem;
using detail::require;
using detail::text;
using run::any_model;

bool sweeps(const description& job) {
  return !job.sweeps.empty() || (job.summarise_from && job.recorded.empty()) || job.repeats;
}

// Each rank reads all input, and of a pipe each would get a part.
void require_no_pipes(const description& job) {
  for (const std::string& input : input_words(job)) {
    std::error_code absent;
    require(input != "/dev/stdin" && !input.starts_with("/dev/fd/") && !fs::is_fifo(input, absent),
            "every rank reads ", input, ", so it cannot be a pipe: save it to a file");
  }
}

// A solve takes its state from the checkpoint, but a sweep's later members need the start.
template <real T>
state<T> start_of(description& job, const any_model& any, rhs<T>& model) {
  // On the device first, where a state that is too large is refused at once.
  state<T> x(model.context(), model.size());
  if (job.solving.resume) {
    const detail::archive ar = detail::archive::reading(model.context(), *job.solving.resume);
    detail::serialize_parameters(ar.in(sweeps(job) ? "problem" : "model"), model);
    if (sweeps(job)) ar.values("program/start", view_of(x));
    return x;
  }
  const graph* topology = any.setting().topology.get();
  apply_settings(dynamic_cast<with_parameters<T>&>(model), job, topology);
  const std::vector<double> start = run::start_of(job, any.definition(), model, topology);
  std::vector<T> rounded(start.begin(), start.end());
  x.assign(rounded);
  if (!job.checkpoint.empty() && sweeps(job)) job.stored.put("program/start", std::move(rounded));
  return x;
}

void announce(const description& job, const any_model& model) {
  const graph* topology = model.setting().topology.get();
  const std::string place =
      topology != nullptr
          ? text(" on ", topology->nodes(), " nodes and ", topology->edges(),
                 topology->direction() == direction::directed ? " directed" : " undirected",
                 " edges")
      : model.setting().cells ? text(" on ", job.grid.shape, " cells")
                              : "";
  report(text(
      job.model, place, ", in ", job.setting.in_float ? "f32" : "f64", on_ranks(job), " on the ",
      model.context().describe(),
      job.solving.resume && !sweeps(job) ? text(", from t = ", job.solving.resume->time()) : ""));
  if (const formulation_report* summed = model.formulation()) {
    report(text("the ", name_of(summed->formulation), " formulation",
                summed->separated ? ", separated" : "", " (", summed->reason, ")"));
  }
}

// Empty if the rows went to standard output.
std::string output_summary(const description& job, index_t rows) {
  std::error_code failed;
  const auto bytes = static_cast<double>(fs::file_size(job.out, failed));
  if (failed || detail::is_written_directly(job.out)) return {};
  return text("; wrote ", rows, rows == 1 ? " row to " : " rows to ", job.out, " (",
              detail::bytes_text(bytes), ")");
}

void solve_and_report(any_model& model, const description& job, void* x) {
  terminal front(job);
  const run::solve_outcome done = run::solve(
      model, job, {.start = x, .end = x, .works_in_end = true, .lists_saves = false}, front);
  if (!done.failure.empty()) throw solve_error(done.ending, done.time, done.failure);
  front.throw_if_interrupted(done.files);
  report(text(name_of(job.solving.method), " on the ", name_of(done.path), " path (", done.reason,
              "): ", done.steps, " steps, ", done.rejections, " rejected, ", done.evaluations,
              " evaluations in ", front.elapsed(),
              done.ending == ending::steady ? text("; steady at t = ", done.time) : "",
              output_summary(job, done.files.rows)));
}

template <real T>
void explain_failures(const sweep_result<T>& result) {
  constexpr index_t max_explained = 10;
  index_t explained = 0;
  member_report last;
  for (index_t member = 0; explained < min(result.failure_count(), max_explained); ++member) {
    last = result.reports()[member];
    if (!is_failure(last.ending)) continue;
    report(result.describe(member));
    ++explained;
  }
  if (explained == 0) return;
  throw solve_error(last.ending, last.time,
                    text(result.failure_count(), " of ", result.size(), " members failed"));
}

void sweep_and_report(any_model& model, description& job, const void* start) {
  require(job.solving.member == 0, "--member is for a single run, and not for a sweep");
  if (job.summarise_from && job.recorded.empty())
    job.summaries = job.observe.empty() ? std::vector<std::string>{"mean"} : job.observe;
  const members all = members_of(job, model);
  terminal front(job);
  const run::sweep_outcome done = run::sweep(model, job, all, {.starts = start}, front);
  front.throw_if_interrupted(done.files);
  if (!job.writes()) return;
  done.with([&](const auto& result) {
    report(text(
        name_of(job.solving.method), " on the ", name_of(result.path), " path (", result.reason,
        "): ", result.size(), result.size() == 1 ? " member in " : " members in ", front.elapsed(),
        result.failure_count() < result.size() ? output_summary(job, done.files.rows) : ""));
    explain_failures(result);
  });
}

void run_on_all(description job) {
  if (!job.found || job.found->family() == family::covariance) return run_fit(job);
  if (job.machine.device == device::automatic && !sweeps(job) &&
      run::most_members_on_cpu(*job.found) > 0)
    job.machine.device = device::cpu;
  const context ctx = sweeps(job) ? context(job.machine).alone() : context(job.machine);
  restore_inputs(job);
  std::optional<any_model> made = make_model(ctx, *job.found, job);
  if (take_formulation(job, *made)) {
    made.reset();
    made.emplace(make_model(ctx, *job.found, job));
  }
  any_model& model = *made;
  read_past(job, model);
  store_description(job, model);
  model.visit([&]<real T>(rhs<T>& typed) {
    if (typed.layout().is_split()) detail::plan<T>(typed, job.solving, nullptr);
    state<T> x = start_of(job, model, typed);
    announce(job, model);
    if (sweeps(job))
      sweep_and_report(model, job, x.data());
    else
      solve_and_report(model, job, x.data());
  });
}

}  // namespace

void report(const std::string& message, const char* label) {
  std::cerr << text("rhodes: ", label, message, "\n");
}

std::string on_ranks(const description& job) {
  return job.ranks().size() > 1 ? text(" on ", job.ranks().size(), " ranks, the first") : "";
}

void find_model(description& job) {
  const note_taker& note = job.graph_options.on_note;
  if (job.solving.resume && job.solving.resume->has("program/model")) {
    job.found = model_definition::parse(job.solving.resume->get<std::string>("program/model"),
                                        job.model, note);
    detail::allow_unused_weights(*job.found);
  } else if (job.model.find_first_of("./") != std::string::npos) {
    job.found = model_definition::read(job.model, note);
  } else if (job.model != fitted_model) {
    job.found = model_definition::built_in(job.model);
  }
}

void run_and_write(const description& job) {
  std::vector<std::shared_ptr<void>> claims;
  job.ranks().together([&] {
    if (job.ranks().size() > 1 && !job.solving.resume) require_no_pipes(job);
    if (job.writes()) claims = claim_outputs(job);
  });
  if (job.ranks().size() == 1) return run_on_all(job);
  try {
    detail::require_to_split(family_of(job) != family::system || sweeps(job), "a small system");
    job.ranks().together([&] { run_on_all(job); });
  } catch (const split_error& cause) {
    if (!job.writes()) return;
    report(text(cause.what(), ", so one of the ", job.ranks().size(), " runs it alone"),
           "warning: ");
    description alone = job;
    alone.machine.ranks = {};
    run_on_all(alone);
  }
}

}  // namespace rhodes::cli
