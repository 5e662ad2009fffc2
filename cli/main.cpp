#include "info.hpp"
#include "launch.hpp"
#include "options.hpp"
#include "set_up.hpp"
#include "stored_run.hpp"
#include "supervisor.hpp"

#include <rhodes/io/checkpoint_file.hpp>
#include <rhodes/version.hpp>

#include <csignal>
#include <iostream>

namespace rhodes::cli {
namespace {

enum exit_status { done = 0, solve_failed = 1, bad_input = 2, signalled = 128 };

void report(const std::string& message) { std::cerr << "rhodes: " + message + '\n'; }

run_description new_description(const communicator& ranks) {
  run_description job;
  job.machine.ranks = ranks;
  job.machine.on_warning = [](const std::string& warning) { report("warning: " + warning); };
  job.graph_options.on_note = [](const std::string& note) { report("note: " + note); };
  return job;
}

// The first word is the command's name.
void parse_words(CLI::App& command, const std::vector<std::string>& words) {
  std::vector<std::string> reversed(words.rbegin(), words.rend() - (words.empty() ? 0 : 1));
  command.parse(reversed);
}

// The run's own words come first, and those of `resume` then change what they name.
run_description resumed(const std::string& file, const std::vector<std::string>& changes,
                        const communicator& ranks) {
  const checkpoint from = read_checkpoint(file, ranks);
  detail::require(from.has("program/arguments"), file,
                  " was made by another program, which must resume it");
  run_description job = new_description(ranks);
  job.arguments = from.get<std::vector<std::string>>("program/arguments");
  CLI::App first;
  add_run_options(first, job);
  parse_words(first, job.arguments);
  restore_description(job, from, file);
  CLI::App second;
  second.add_option("CHECKPOINT");
  add_resume_options(second, job);
  parse_words(second, changes);
  find_model(job);
  return job;
}

void run_as_given(const CLI::App& command, run_description& job) {
  find_model(job);
  refuse_other_family(command, job);
  if (command.count("--max-steps") > 0) job.fitting.max_steps = job.solving.max_steps;
  const bool fixed = job.solving.fixed_step || !is_adaptive(job.solving.method);
  if (fixed && command.count("--rtol") + command.count("--atol") > 0)
    report("note: fixed steps do not use --rtol or --atol");
  run(job, report);
}

int dispatch(int argc, char** argv, const communicator& ranks) {
  CLI::App app("Integrates dx/dt = f(t, x) on a GPU, or else on the CPU.", "rhodes");
  app.set_version_flag("--version", RHODES_VERSION);
  app.require_subcommand(1);
  if (argc < 2 || argv[1][0] != '-') {
    const std::string command = argc < 2 ? "" : argv[1];
    detail::require(
        command == "run" || command == "resume" || command == "compare" || command == "info" ||
            command == "models",
        "the first word must be run, resume, compare, info or models; see rhodes --help");
  }
  run_description job = new_description(ranks);
  job.arguments.assign(argv + 1, argv + argc);
  detail::fingerprint given;
  for (const std::string& word : job.arguments) given.add(word);
  given.require_same(ranks, "arguments");
  bool as_json = false;

  CLI::App& run_command = *app.add_subcommand("run", "Solve a model and write the result");
  add_run_options(run_command, job);
  CLI::App& resume = *app.add_subcommand("resume", "Go on with a run from its checkpoint");
  resume.add_option("CHECKPOINT", job.resumed_file, "As --checkpoint wrote it")->required();
  add_resume_options(resume, job);
  CLI::App& compare =
      *app.add_subcommand("compare", "Time every formulation of a model on a graph");
  add_model_options(compare, job);
  compare.add_flag("--json", as_json, "Print JSON");
  CLI::App& info = *app.add_subcommand("info", "Describe the device and build, or a graph");
  const CLI::Option* graph_given = info.add_option("GRAPH", job.graph, "A file or a generator");
  info.add_flag("--json", as_json, "Print JSON");
  add_shared_options(info, job);
  app.add_subcommand("models", "List each model's equations, parameters and defaults");

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& refused) {
    return app.exit(refused) == 0 ? done : bad_input;
  }
  if (run_command.parsed()) {
    run_as_given(run_command, job);
  } else if (resume.parsed()) {
    run(resumed(job.resumed_file, job.arguments, ranks), report);
  } else if (compare.parsed()) {
    if (ranks.rank() > 0) return done;
    job.machine.ranks = {};
    find_model(job);
    std::cout << compare_formulations(job, as_json, report);
  } else if (!info.parsed()) {
    std::cout << describe_models();
  } else if (graph_given->count() == 0) {
    std::cout << describe_build(context(job.machine), as_json);
  } else {
    job.graph_options.needs_direction = false;
    std::cout << describe_graph(graph_of(job), as_json);
  }
  return done;
}

int stop(exit_status status, const char* cause) {
  report(std::string("error: ") + cause);
  return status;
}

// `ranks` outlives the message: a launcher ends all processes once one has failed and gone.
int run_program(int argc, char** argv, communicator& ranks) {
  try {
    ranks = launched_ranks();
    if (ranks.rank() > 0) supervisor::catch_signals();
    int status = done;
    ranks.together([&] { status = dispatch(argc, argv, ranks); });
    return status;
  } catch (const interruption& stopped) {
    report(stopped.what());
    return signalled + stopped.signal;
  } catch (const rhodes::solve_error& failed) {
    return stop(solve_failed, failed.what());
  } catch (const std::bad_alloc&) {
    return stop(bad_input, "not enough host memory for this problem");
  } catch (const std::exception& refused) {
    return stop(bad_input, refused.what());
  }
}

}  // namespace
}  // namespace rhodes::cli

int main(int argc, char** argv) {
  using namespace rhodes::cli;
  // A limit on a file's size is then an error like a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
  const bool speaks = is_first_process();
  if (!speaks) {
    std::cout.rdbuf(nullptr);
    std::cerr.rdbuf(nullptr);
  }
  rhodes::communicator ranks;
  const int status = run_program(argc, argv, ranks);
  return speaks ? status : done;
}
