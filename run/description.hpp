// One run, described in plain values. The command line, Python and C each fill one in, through the
// table in options.cpp.
#pragma once

#include <rhodes/equations/grid_words.hpp>
#include <rhodes/equations/recorder.hpp>
#include <rhodes/io/read_graph.hpp>
#include <rhodes/run/any_model.hpp>

#include <cstdint>
#include <string>
#include <vector>

namespace rhodes::run {

struct option;

/// The calls that take options, as bits.
enum call : unsigned {
  cli_run = 1U << 0,
  cli_resume = 1U << 1,
  cli_compare = 1U << 2,
  cli_info = 1U << 3,
  python_graph = 1U << 4,
  python_model = 1U << 5,
  python_solve = 1U << 6,
  python_sweep = 1U << 7,
  python_integrator = 1U << 8,
  c_model = 1U << 9,
  c_solve = 1U << 10,
  c_sweep = 1U << 11,
};

/// Fitting a Gaussian process to a table.
struct fit_description {
  std::string data;
  date_form dates = date_form::automatic;
  std::string covariance = "se + noise";
  index_t starts = 64;
  std::optional<double> mean;       ///< By default, that of y.
  std::vector<std::string> fixed;   ///< Each NAME=VALUE.
  std::vector<std::string> bounds;  ///< Each NAME=LOW:HIGH.
  std::vector<std::string> priors;  ///< Each NAME=MEDIAN:FACTOR.
  std::optional<index_t> max_steps;
  std::string predict;  ///< A file, or FIRST:LAST:COUNT.
  bool all_starts = false;
};

/// A VALUE is a text for `values_from`. What a front has as arrays goes straight into `setting`,
/// `solving` and `axes`, and then takes the place of such words.
struct description {
  explicit description(run::call by) : call(by) {}

  run::call call;
  std::vector<const option*> chosen;  ///< The options that were given.

  std::string model;  ///< A name or a file.
  /// Empty for gp, and where the model has been made already.
  std::optional<model_definition> found;
  context_options machine;
  model_setting setting;
  std::string graph;
  graph_file_options graph_options;
  bool normalise = false;
  std::string delays;                     ///< Numbers or a file.
  std::vector<std::string> layers;        ///< Each NAME=GRAPH, in place of `graph`.
  std::vector<std::string> layer_delays;  ///< Each NAME=DELAYS.
  detail::grid_description grid;
  fit_description fitting;
  std::vector<std::string> settings;  ///< Each NAME=VALUE.
  std::vector<std::string> start;     ///< One VALUE, or each FIELD=VALUE.
  std::string past;                   ///< One VALUE.

  time_span span{0, 10};
  solve_options solving;
  /// Whether a solve with delays gives back its history. Empty: if that is small.
  std::optional<bool> keeps_history = false;

  std::vector<std::string> sweeps;  ///< Each NAME=A:B:COUNT or NAME=V,V,..., or one file.
  std::vector<sweep_axis> axes;
  bool is_paired = false;  ///< The axes are then the columns of a table.
  std::optional<index_t> repeats;
  index_t compared = 1;  ///< The members of a comparison.
  /// The parameters and fields that were given as arrays. Members do not draw these.
  std::vector<std::string> given;
  std::vector<std::string> summaries;  ///< Kept in place of a sweep's saves.
  std::optional<double> summarise_from;

  std::vector<std::string> observe;    ///< Saved in place of the state.
  std::vector<std::string> fields;     ///< Of a stencil, to write in place of the state.
  recording recorded;                  ///< Kept in place of the state.
  std::vector<std::string> loss_data;  ///< Each NAME=FILE.
  std::string out;
  std::string plot;
  std::string checkpoint;
  /// The words of a command, which results keep.
  std::vector<std::string> arguments;
  /// The front's own entries, for every checkpoint.
  rhodes::checkpoint stored;

  /// Of a resumed run: the file that it came from, where its rows so far are, and what it read.
  std::string resumed_file;
  std::string earlier_out;
  std::optional<std::vector<std::string>> earlier_inputs;

  [[nodiscard]] bool is_command() const { return call < python_graph; }
  /// An option's name as this front has it, such as --save-every.
  [[nodiscard]] std::string spell(const std::string& name) const;
  [[nodiscard]] const communicator& ranks() const { return machine.ranks; }
  /// Only one rank writes files.
  [[nodiscard]] bool writes() const { return ranks().rank() == 0; }
};

}  // namespace rhodes::run
