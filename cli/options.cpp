#include "options.hpp"

#include <rhodes/core/names.hpp>
#include <rhodes/equations/value_words.hpp>
#include <rhodes/io/input/fields.hpp>
#include <rhodes/io/make_graph.hpp>

#include <utility>

namespace rhodes::cli {
namespace {

template <class Value>
void add_choice(CLI::App& command, const std::string& name, Value& target,
                const std::vector<std::pair<std::string, Value>>& choices,
                const std::string& help) {
  std::vector<std::string> words;
  words.reserve(choices.size());
  for (const auto& choice : choices) words.push_back(choice.first);
  const auto store = [&target, choices](const std::string& given) {
    for (const auto& [word, value] : choices) {
      if (word == given) target = value;
    }
  };
  command.add_option_function<std::string>(name, store, help)
      ->transform(CLI::IsMember(words, detail::hyphenated));
}

// CLI11 would round twice, through long double, and would take an empty text for zero.
double number_of(const std::string& option, const std::string& given) {
  const std::optional<double> number = detail::parse_number(detail::trim(given));
  if (!number) throw input_error(option + " needs a number, not " + detail::in_quotes(given));
  return *number;
}

template <class Target>
void add_number(CLI::App& command, const std::string& name, Target& target,
                const std::string& help) {
  const auto store = [&target, name](const std::string& given) {
    if constexpr (std::is_integral_v<Target>) {
      const std::optional<index_t> whole = detail::parse_whole(given);
      if (!whole || *whole < 0 || !std::in_range<Target>(*whole)) {
        throw input_error(name + " needs a whole number from 0, not " + detail::in_quotes(given));
      }
      target = static_cast<Target>(*whole);
    } else {
      target = number_of(name, given);
    }
  };
  command.add_option_function<std::string>(name, store, help)->type_name("NUMBER");
}

template <class One>
void add_by_field(CLI::App& command, const std::string& name, One& one, std::vector<double>& each,
                  const std::string& help) {
  const auto store = [&one, &each, name](const std::string& given) {
    const auto listed = detail::numbers_in(given, ',');
    detail::require(listed.has_value(), name, " needs a number, or V,V,... for each field, not ",
                    detail::in_quotes(given));
    if (listed->size() > 1)
      each = *listed;
    else
      one = number_of(name, given);
  };
  command.add_option_function<std::string>(name, store, help + ", or V,V,... for each field")
      ->type_name("NUMBER");
}

void add_times(CLI::App& command, const std::string& name, std::vector<double>& times,
               const std::string& help) {
  const auto store = [&times, name](const std::vector<std::string>& given) {
    for (const std::string& t : given) times.push_back(number_of(name, t));
  };
  command.add_option_function<std::vector<std::string>>(name, store, help)
      ->delimiter(',')
      ->allow_extra_args(false);
}

void add_solve_options(CLI::App& command, run_description& job) {
  solve_options& solving = job.solving;
  add_number(command, "--t0", job.span.start, "The first time (default 0)");
  add_number(command, "--t1", job.span.end, "The last time, which may be earlier (default 10)");
  std::vector<std::pair<std::string, method>> methods;
  for (const method which : all_methods()) methods.emplace_back(name_of(which), which);
  add_choice(command, "--method", solving.method, methods, "Default dopri5");
  add_number(command, "--dt", solving.dt, "The step, or an adaptive method's first step");
  add_by_field(command, "--rtol", solving.rtol, solving.rtols, "Relative tolerance (default 1e-6)");
  add_by_field(command, "--atol", solving.atol, solving.atols,
               "Absolute tolerance (default 1e-9, and less for small fields)");
  add_by_field(command, "--noise", solving.noise, solving.noise_by_field,
               "Adds SIGMA dW to every value (methods euler, heun, sra1)");
  command.add_flag("--fixed-step", solving.fixed_step, "Take fixed steps with an adaptive method");
  add_number(command, "--min-step", solving.min_step, "The shortest adaptive step");
  add_number(command, "--max-step", solving.max_step, "The longest adaptive step");
  add_number(command, "--max-steps", solving.max_steps,
             "Adaptive steps to attempt (default 1e7, or 1000 for gp)");
  add_number(command, "--steady", solving.steady, "Stop once no value of f is larger");
  add_number(command, "--save-every", solving.save_every, "Time between saves");
  add_times(command, "--save-at", solving.save_at, "T,T,... (default: the start and the end)");
  add_times(command, "--stop-at", solving.stop_at, "T,T,... at which f jumps; no step crosses one");
  std::vector<std::pair<std::string, path>> paths;
  for (const path which : {path::automatic, path::odeint, path::fused, path::resident}) {
    paths.emplace_back(name_of(which), which);
  }
  add_choice(command, "--path", solving.path, paths, "How steps are carried out (default auto)");
}

void add_delay_options(CLI::App& command, run_description& job) {
  auto* delays = command.add_option(
      "--delays", job.delays,
      "One for all edges, a file with a matrix, or FILE:COLUMN with a row for each edge (methods "
      "euler, heun, sra1, rk4)");
  delays->check([](const std::string& given) { return given.empty() ? "it is empty" : ""; });
  add_number(command, "--signal-speed", job.summing.signal_speed,
             "Divides the delays, which may then be lengths; --sweep takes signal_speed");
  command.get_option("--signal-speed")->needs(delays);
  command
      .add_option("--past", job.past,
                  "The state before t0, as one VALUE of --x0 (default: the start)")
      ->needs(delays);
}

void add_grid_options(CLI::App& command, run_description& job) {
  command.add_option("--grid", job.grid.shape,
                     "COLUMNS, ROWSxCOLUMNS or PLANESxROWSxCOLUMNS; x is last");
  command.add_option("--spacing", job.grid.spacing,
                     "H, or one for each axis as in --grid (default 1)");
  command
      .add_option("--boundary", job.grid.boundaries,
                  "[FIELD:][SIDE:]CONDITION. A side is x, x-low, x-high, ... or obstacle; a "
                  "condition is periodic "
                  "(the default), dirichlet=V, neumann=G or robin=A,B,V. A later one overrides")
      ->allow_extra_args(false);
  command.add_option_function<std::string>(
      "--mask", [&job](const std::string& file) { job.grid.mask = file; },
      "A file with a value for each cell; 0 takes it out of the domain");
  add_choice(command, "--centring", job.grid.centring,
             {{"cells", centring::cells}, {"nodes", centring::nodes}},
             "Sides are half a spacing from the values (cells, the default) or a whole one");
  command
      .add_option("--fields", job.fields,
                  "Save these fields, auxiliary ones too, in place of the state")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->excludes("--observe");
}

void add_fit_options(CLI::App& command, fit_description& job) {
  const auto add_list = [&command](const char* name, auto& list, const char* help) {
    command.add_option(name, list, help)->allow_extra_args(false);
  };
  command.add_option("--data", job.data, "A table with a column for each input, and then y");
  add_choice(command, "--dates", job.dates,
             {{"auto", date_form::automatic},
              {"day-first", date_form::day_first},
              {"month-first", date_form::month_first},
              {"packed", date_form::packed},
              {"serial", date_form::serial},
              {"numbers", date_form::numbers}},
             "How dates are written, where the table does not show it (default auto)");
  command.add_option("--covariance", job.covariance,
                     "Such as 'se + noise', the default; see 'rhodes models'");
  add_number(command, "--starts", job.starts, "How many fits to run at once (default 64)");
  add_number(command, "--mean", job.mean, "Of the process (default: that of y)");
  add_list("--fix", job.fixed, "NAME=VALUE, for a hyperparameter that is not to be fitted");
  add_list("--bounds", job.bounds, "NAME=LOW:HIGH");
  add_list("--prior", job.priors, "NAME=MEDIAN:FACTOR, for a log-normal prior");
  command.add_option("--predict", job.predict,
                     "Write the mean and variance at a file's inputs, or at FIRST:LAST:COUNT, "
                     "whose ends may be dates");
  command
      .add_flag("--all-starts", job.all_starts, "Write where every start ended, not only the best")
      ->excludes("--predict");
}

// The headings of the help, and the families that take the options under each.
constexpr const char* of_graphs = "For networks";
constexpr const char* of_grids = "For stencils";
constexpr const char* of_solves = "For networks, stencils and small systems";
constexpr const char* of_data = "For gp and covariance functions";

void group_options(CLI::App& command) {
  const auto group = [&command](const char* heading, std::initializer_list<const char*> names) {
    for (const char* name : names) command.get_option(name)->group(heading);
  };
  group(of_graphs,
        {"--graph", "--directed", "--undirected", "--normalise", "--separate", "--formulation",
         "--graph-form", "--weight", "--both-ways", "--delays", "--signal-speed", "--past"});
  group(of_grids, {"--grid", "--spacing", "--boundary", "--mask", "--centring", "--fields"});
  group(of_solves, {"--x0",
                    "--t0",
                    "--t1",
                    "--method",
                    "--dt",
                    "--rtol",
                    "--atol",
                    "--noise",
                    "--fixed-step",
                    "--min-step",
                    "--max-step",
                    "--save-every",
                    "--save-at",
                    "--stop-at",
                    "--path",
                    "--observe",
                    "--steady",
                    "--sweep",
                    "--summarise-from",
                    "--checkpoint",
                    "--checkpoint-every"});
  group(of_data, {"--data", "--covariance", "--starts", "--mean", "--fix", "--bounds", "--prior",
                  "--predict", "--all-starts", "--dates"});
}

void add_machine_options(CLI::App& command, run_description& job) {
  add_choice(command, "--device", job.machine.device,
             {{"auto", device::automatic}, {"cpu", device::cpu}, {"gpu", device::gpu}},
             "Default auto");
  add_number(command, "--threads", job.machine.threads, "CPU threads (default all)");
}

void add_output_options(CLI::App& command, run_description& job) {
  command.add_option("--out", job.out,
                     "A .h5, .npy or .csv file (default: CSV on standard output)");
  command.add_option("--plot", job.plot, "A picture: a .png, .svg or .pdf file");
  command.add_option("--checkpoint", job.checkpoint, "A file for 'rhodes resume'");
  add_number(command, "--checkpoint-every", job.solving.checkpoint_every,
             "Seconds between checkpoints (default 600)");
}

}  // namespace

void add_shared_options(CLI::App& command, run_description& job) {
  graph_file_options& reading = job.graph_options;
  auto* directed = command.add_flag_callback(
      "--directed", [&] { reading.direction = direction::directed; },
      "Each edge acts as listed only");
  command
      .add_flag_callback(
          "--undirected", [&] { reading.direction = direction::undirected; },
          "Each edge acts both ways")
      ->excludes(directed);
  command
      .add_option("--columns", reading.columns,
                  "SRC,DST[,WEIGHT] of a graph, or X,...,Y of --data: names, or numbers from 1")
      ->delimiter(',')
      ->allow_extra_args(false);
  add_choice(command, "--graph-form", reading.form,
             {{"auto", graph_form::automatic},
              {"edges", graph_form::edges},
              {"matrix", graph_form::matrix}},
             "What a table of numbers holds (default auto)");
  command.add_option("--weight", reading.weight,
                     "The edges' attribute or column that is their weight, or 'none'");
  add_choice(
      command, "--both-ways", reading.both_ways,
      {{"auto", both_ways::automatic}, {"once", both_ways::once}, {"twice", both_ways::twice}},
      "How often an undirected edge counts if it is listed both ways (default auto)");
  add_choice(command, "--header", reading.header, {{"auto", {}}, {"yes", true}, {"no", false}},
             "Whether the first row of a graph or of --data names the columns (default auto)");
  add_choice(command, "--decimal", reading.decimal,
             {{"auto", decimal_mark::automatic},
              {"point", decimal_mark::point},
              {"comma", decimal_mark::comma}},
             "The decimal mark in text files (default auto)");
  command.add_flag("--normalise,--normalize", job.normalise,
                   "Divide each weight by the number of edges into its target");
  add_number(command, "--seed", job.seed,
             "Of noise, and of generated graphs and values (default 0)");
  add_machine_options(command, job);
}

void add_model_options(CLI::App& command, run_description& job) {
  command
      .add_option("MODEL", job.model, "A name from 'rhodes models', or a .toml file of equations")
      ->required();
  command.add_option("--graph", job.graph, "A file, or a generator:\n" + describe_generators());
  command.add_option("--set", job.settings, "NAME=VALUE, with a value as for --x0")
      ->allow_extra_args(false);
  command
      .add_option("--x0", job.start,
                  "The start, as VALUE or FIELD=VALUE: a number, V,V,..., normal:MEAN,DEVIATION, "
                  "uniform:LOW,HIGH, FILE or FILE:COLUMN")
      ->allow_extra_args(false);
  add_choice(command, "--precision", job.single_precision,
             {{"f32", true}, {"f64", false}, {"float32", true}, {"float64", false}}, "Default f64");
  add_choice(command, "--separate", job.summing.separate,
             {{"auto", {}}, {"yes", true}, {"no", false}},
             "Whether to use a coupling's separable form (default auto)");
  add_shared_options(command, job);
}

void refuse_other_family(const CLI::App& command, const run_description& job) {
  const bool fitted = job.kind() == family::covariance;
  const bool on_grid = job.kind() == family::stencil;
  const bool small = job.kind() == family::system;
  detail::require(!job.found || !fitted || command.count("--covariance") == 0,
                  "--covariance is for gp: ", job.model, " has its own");
  const std::string own = fitted ? of_data : on_grid ? of_grids : small ? of_solves : of_graphs;
  const char* needs = fitted ? "needs --data" : on_grid ? "needs --grid" : "needs --graph";
  for (const CLI::Option* option : command.get_options()) {
    const std::string& group = option->get_group();
    bool foreign = group == of_solves ? fitted : group.starts_with("For ") && group != own;
    if (option->get_name() == "--columns" || option->get_name() == "--header")
      foreign = on_grid || small;
    if (option->get_name() == "--observe" && small) foreign = true;
    detail::require(option->count() == 0 || !foreign, option->get_name(), " does not apply to ",
                    job.model, ", which ", small ? "is a small system" : needs);
  }
}

void add_run_options(CLI::App& command, run_description& job) {
  add_model_options(command, job);
  add_solve_options(command, job);
  add_output_options(command, job);
  command.get_option("--checkpoint-every")->needs("--checkpoint");
  command
      .add_option("--observe", job.observe, "Save these in place of the state: order,mean,min,max")
      ->delimiter(',')
      ->allow_extra_args(false);
  std::vector<std::pair<std::string, formulation>> choices{{"auto", formulation::automatic}};
  for (const formulation which : all_formulations) choices.emplace_back(name_of(which), which);
  add_choice(command, "--formulation", job.summing.formulation, choices,
             "How the coupling is summed (default auto)");
  add_delay_options(command, job);
  add_grid_options(command, job);
  command
      .add_option(
          "--sweep", job.sweeps,
          "NAME=A:B:COUNT or NAME=V,V,... of a parameter, a field's start or noise, repeated for a "
          "grid; or a table with a row for each member")
      ->allow_extra_args(false);
  add_number(command, "--summarise-from", job.summarise_from,
             "Write one row for each member: the mean, least and greatest over the saves from this "
             "time on");
  command.get_option("--summarise-from")->excludes("--fields");
  add_fit_options(command, job.fitting);
  group_options(command);
}

void add_resume_options(CLI::App& command, run_description& job) {
  add_number(command, "--t1", job.span.end, "Another last time");
  add_number(command, "--max-steps", job.solving.max_steps, "Adaptive steps to attempt in all");
  add_output_options(command, job);
  command.get_option("--out")->description("Another file of the same format, for the whole result");
  command.get_option("--checkpoint")
      ->description("Where later checkpoints go (default: the same file)");
  add_machine_options(command, job);
}

}  // namespace rhodes::cli
