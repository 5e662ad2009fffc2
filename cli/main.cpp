#include "info.hpp"
#include "launch.hpp"
#include "options.hpp"
#include "stored_run.hpp"
#include "terminal.hpp"

#include <rhodes/io/checkpoint_file.hpp>
#include <rhodes/run/options.hpp>
#include <rhodes/run/set_up.hpp>
#include <rhodes/version.hpp>

#include <csignal>
#include <iostream>

namespace rhodes::cli {
namespace {

enum exit_status { done = 0, solve_failed = 1, bad_input = 2, signalled = 128 };

description new_description(const communicator& ranks) {
  description job(run::cli_run);
  job.out = "-";
  job.machine.ranks = ranks;
  job.machine.on_warning = [](const std::string& warning) { report(warning, "warning: "); };
  job.graph_options.on_note = [](const std::string& note) { report(note, "note: "); };
  return job;
}

// The first word is the command's name.
void parse_words(CLI::App& command, const std::vector<std::string>& words) {
  std::vector<std::string> reversed(words.rbegin(), words.rend() - (words.empty() ? 0 : 1));
  command.parse(reversed);
}

// The run's own words come first, and those of `resume` then change what they name.
description resumed(const std::string& file, const std::vector<std::string>& changes,
                    const communicator& ranks) {
  const checkpoint from = read_checkpoint(file, ranks);
  detail::require(from.has("program/arguments"), file,
                  " was made by another program, which must resume it");
  description job = new_description(ranks);
  job.arguments = from.get<std::vector<std::string>>("program/arguments");
  CLI::App first;
  add_options(first, run::cli_run, job);
  parse_words(first, job.arguments);
  restore_description(job, from, file);
  CLI::App second;
  second.add_option("CHECKPOINT");
  add_options(second, run::cli_resume, job);
  parse_words(second, changes);
  find_model(job);
  return job;
}

void find_and_check(description& job) {
  find_model(job);
  check_options(job, family_of(job), job.model);
  detail::require(!job.found || !was_given(job, "covariance"),
                  "--covariance is for gp: ", job.model, " has its own");
  const bool fixed = job.solving.fixed_step || !is_adaptive(job.solving.method);
  if (fixed && (was_given(job, "rtol") || was_given(job, "atol")))
    report("fixed steps do not use --rtol or --atol", "note: ");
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
  description job = new_description(ranks);
  job.arguments.assign(argv + 1, argv + argc);
  detail::fingerprint given;
  for (const std::string& word : job.arguments) given.add(word);
  given.require_same(ranks, "arguments");
  bool as_json = false;

  CLI::App& run_command = *app.add_subcommand("run", "Solve a model and write the result");
  add_options(run_command, run::cli_run, job);
  CLI::App& resume = *app.add_subcommand("resume", "Go on with a run from its checkpoint");
  resume.add_option("CHECKPOINT", job.resumed_file, "As --checkpoint wrote it")->required();
  add_options(resume, run::cli_resume, job);
  resume.get_option("--t1")->description("Another last time");
  resume.get_option("--out")->description("Another file of the same format, for the whole result");
  resume.get_option("--checkpoint")->description("Another file for later checkpoints");
  resume.footer("An option that is not given is as the run had it.");
  CLI::App& compare =
      *app.add_subcommand("compare", "Time every formulation of a model on a graph");
  add_options(compare, run::cli_compare, job);
  compare.add_flag("--json", as_json, "Print JSON");
  CLI::App& info = *app.add_subcommand("info", "Describe the device and build, or a graph");
  const CLI::Option* graph_given = info.add_option("GRAPH", job.graph, "A file or a generator");
  info.add_flag("--json", as_json, "Print JSON");
  add_options(info, run::cli_info, job);
  app.add_subcommand("models", "List each model's equations, parameters and defaults");

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& refused) {
    return app.exit(refused) == 0 ? done : bad_input;
  }
  if (run_command.parsed()) {
    find_and_check(job);
    run_and_write(job);
  } else if (resume.parsed()) {
    run_and_write(resumed(job.resumed_file, job.arguments, ranks));
  } else if (compare.parsed()) {
    if (ranks.rank() > 0) return done;
    job.machine.ranks = {};
    find_and_check(job);
    std::cout << compare_formulations(job, as_json);
  } else if (!info.parsed()) {
    std::cout << describe_models();
  } else if (graph_given->count() == 0) {
    std::cout << describe_build(context(job.machine), as_json);
  } else {
    check_options(job, family::network, job.graph);
    job.graph_options.needs_direction = false;
    std::cout << describe_graph(graph_of(job), as_json);
  }
  return done;
}

int stop(exit_status status, const char* cause) {
  report(cause, "error: ");
  return status;
}

// `ranks` outlives the message: a launcher ends all processes once one has failed and gone.
int run_program(int argc, char** argv, communicator& ranks) {
  try {
    ranks = launched_ranks();
    if (ranks.rank() > 0) terminal::catch_signals();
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
