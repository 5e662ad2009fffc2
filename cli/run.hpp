// One run, described in plain values, so that any front end can ask for it.
#pragma once

#include "fit.hpp"

#include <rhodes/equations/definition.hpp>
#include <rhodes/equations/grid_words.hpp>
#include <rhodes/integrators/options.hpp>
#include <rhodes/io/read_graph.hpp>
#include <rhodes/io/values/from_words.hpp>
#include <rhodes/rhs/network/formulation.hpp>

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace rhodes::cli {

struct run_description {
  std::string model;  ///< A name or a file.
  /// Empty for gp, and until `find_model`.
  std::optional<model_definition> found;
  std::string graph;
  graph_file_options graph_options;
  bool normalise = false;
  detail::grid_description grid;
  fit_description fitting;
  std::vector<std::string> fields;    ///< Of a stencil, to save in place of the state.
  std::vector<std::string> settings;  ///< Each NAME=VALUE.
  std::vector<std::string> start;     ///< One VALUE, or each FIELD=VALUE.
  std::vector<std::string> observe;   ///< Saved in place of the state.
  std::vector<std::string> sweeps;    ///< Each NAME=A:B:COUNT or NAME=V,V,..., or one file.
  std::optional<double> summarise_from;
  std::string delays;  ///< A number or a file.
  std::string past;    ///< One VALUE.
  network_options summing;
  time_span span{0, 10};
  solve_options solving;
  context_options machine;
  bool single_precision = false;
  std::uint64_t seed = 0;
  std::string out = "-";
  std::string plot;
  std::string checkpoint;
  /// The words that described it, which checkpoints and results keep.
  std::vector<std::string> arguments;
  /// Of a resumed run: where its rows so far are, and the file that it came from.
  std::string earlier_out;
  std::string resumed_file;
  std::optional<std::vector<std::string>> earlier_inputs;

  [[nodiscard]] family kind() const { return found ? found->family() : family::covariance; }
  [[nodiscard]] bool sweeps_members() const { return !sweeps.empty() || summarise_from; }
  [[nodiscard]] const communicator& ranks() const { return machine.ranks; }
  /// Only one rank writes files.
  [[nodiscard]] bool writes() const { return ranks().rank() == 0; }
  /// Not for gp.
  [[nodiscard]] const model_definition& definition() const {
    return found.value();  // NOLINT(bugprone-unchecked-optional-access)
  }
};

using reporter = std::function<void(const std::string&)>;

/// A signal stopped the run. The message says what is left of it.
class interruption : public error {
 public:
  interruption(int number, const std::string& message) : error(message), signal(number) {}
  int signal;
};

/// Solves and writes the result. If the solve fails, the result ends with the last good state and
/// replaces no other, and the `solve_error` is thrown on. A sweep throws one at the end if any
/// member failed. SIGINT, SIGTERM and SIGHUP become an `interruption`. What cannot be split runs on
/// rank 0.
void run(const run_description& job, const reporter& report);

/// The part of `run` that fits a Gaussian process. It writes the result, and then throws
/// `solve_error` if the best start ran out of steps.
void run_fit(const run_description& job, const reporter& report);

/// Times every formulation of the model on the graph, and returns a table or JSON.
std::string compare_formulations(const run_description& job, bool as_json, const reporter& report);

}  // namespace rhodes::cli
