#include <rhodes/run/options.hpp>

#include <rhodes/core/names.hpp>
#include <rhodes/equations/language/source_span.hpp>
#include <rhodes/io/input/fields.hpp>
#include <rhodes/io/make_graph.hpp>

namespace rhodes::run {
namespace {

// Sets of calls.
constexpr unsigned commands = cli_run | cli_compare;
constexpr unsigned reading = commands | cli_info | python_graph | c_model;
constexpr unsigned building = cli_run | python_model | c_model;
constexpr unsigned sweeping_calls = cli_run | python_sweep | c_sweep;
constexpr unsigned saving = sweeping_calls | python_solve | c_solve;
constexpr unsigned stepping_calls = saving | python_integrator;
constexpr unsigned every_command = commands | cli_info | cli_resume;

// Sets of families.
constexpr unsigned networks = bit_of(family::network);
constexpr unsigned stencils = bit_of(family::stencil);
constexpr unsigned fitted = bit_of(family::covariance);
constexpr unsigned solved = networks | stencils | bit_of(family::system);
constexpr unsigned any = solved | fitted;

constexpr std::array all_paths{path::odeint, path::fused, path::resident};

std::string choices_of(const auto& all) {
  std::string joined;
  for (const auto each : all) joined += detail::text(joined.empty() ? "" : "|", name_of(each));
  return joined;
}

// Commas within brackets belong to an expression.
void add_saves(std::vector<std::string>& names, const value& given) {
  std::vector<std::string> lists;
  given.to(lists);
  for (const std::string& list : lists) {
    int open = 0;
    names.emplace_back();
    for (const char each : list) {
      open += each == '(' ? 1 : each == ')' ? -1 : 0;
      if (each == ',' && open == 0)
        names.emplace_back();
      else
        names.back() += each;
    }
  }
}

void add_sites(description& job, const value& given) {
  std::vector<double> numbers;
  given.to(numbers);
  detail::require(!numbers.empty(), job.spell("sites"), " lists none");
  for (const double each : numbers) {
    detail::require(std::abs(each) < 0x1p53 && each == std::trunc(each), job.spell("sites"),
                    " takes whole numbers, not ", each);
    job.recorded.sites.push_back(static_cast<index_t>(each));
  }
}

void check_recording(const description& job) {
  const bool records = !job.recorded.empty();
  for (const char* name : {"observe", "fields", "summarise", "plot"})
    detail::require(!records || !was_given(job, name), job.spell(name), " cannot go with ",
                    job.spell("save"), " or ", job.spell("loss"));
  for (const char* name : {"sites", "average"})
    detail::require(records || !was_given(job, name), job.spell(name), " needs ", job.spell("save"),
                    " or ", job.spell("loss"));
  detail::require(records || !job.summarise_from || (job.call & sweeping_calls) != 0,
                  "in a solve, summarise_from needs save or loss");
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define RHODES_DO(...) [](description& job, const value& given) { __VA_ARGS__; }
#define RHODES_TO(member) RHODES_DO(given.to(job.member))
// NOLINTEND(bugprone-macro-parentheses)

// clang-format off
std::vector<option> make_table() {
  using enum value_type;
  return {
  // The model and its start.
  {"set", words, "", commands, any, RHODES_TO(settings),
   "NAME=VALUE, with a value as for --x0"},
  {"x0", words, "", commands, solved, RHODES_TO(start),
   "The start, as VALUE or FIELD=VALUE: a number, V,V,..., normal:MEAN,DEVIATION, "
   "uniform:LOW,HIGH, FILE or FILE:COLUMN"},
  {"precision", choice, "f64", commands, any,
   RHODES_DO(given.choose(job.setting.in_float, {true, false, true, false})),
   "Of the state", "f32|f64|float32|float64"},
  {"seed", whole, "", reading | building | stepping_calls, any,
   RHODES_DO(job.setting.seed = job.solving.seed = given.whole()),
   "Of noise, and of generated graphs and values"},
  {"device", choice, "auto", every_command, any,
   RHODES_DO(given.choose(job.machine.device, {device::automatic, device::cpu, device::gpu})),
   "Where it runs", "auto|cpu|gpu"},
  {"threads", whole, "0", every_command, any, RHODES_TO(machine.threads),
   "CPU threads; 0 is all"},

  // A graph, and tables in files.
  {"graph", word, "", commands | c_model, networks, RHODES_TO(graph),
   "A file, or a generator:\n" + describe_generators()},
  {"directed", flag, "", reading, networks,
   RHODES_DO(job.graph_options.direction =
                 given.truth() ? direction::directed : direction::undirected),
   "Each edge acts as listed only"},
  {"undirected", flag, "", commands | cli_info, networks,
   RHODES_DO(if (given.truth()) job.graph_options.direction = direction::undirected),
   "Each edge acts both ways", "", "", "directed"},
  {"normalise", flag, "", reading, networks, RHODES_TO(normalise),
   "Divide each weight by the number of edges into its target", "", "", "", "normalize"},
  {"columns", names, "", reading, networks | fitted, RHODES_TO(graph_options.columns),
   "SRC,DST[,WEIGHT] of a graph, or X,...,Y of --data: names, or numbers from 1"},
  {"header", maybe, "auto", reading, networks | fitted, RHODES_TO(graph_options.header),
   "Whether the first row of a graph or of --data names the columns"},
  {"graph_form", choice, "auto", reading, networks,
   RHODES_DO(given.choose(job.graph_options.form,
                          {graph_form::automatic, graph_form::edges, graph_form::matrix})),
   "What a table of numbers holds", "auto|edges|matrix"},
  {"weight", word, "", reading, networks, RHODES_TO(graph_options.weight),
   "The edges' attribute or column that is their weight, or 'none'"},
  {"both_ways", choice, "auto", reading, networks,
   RHODES_DO(given.choose(job.graph_options.both_ways,
                          {both_ways::automatic, both_ways::once, both_ways::twice})),
   "How often an undirected edge counts if it is listed both ways", "auto|once|twice"},
  {"decimal", choice, "auto", reading, any,
   RHODES_DO(given.choose(job.graph_options.decimal,
                          {decimal_mark::automatic, decimal_mark::point, decimal_mark::comma})),
   "The decimal mark in text files", "auto|point|comma"},

  // A network.
  {"formulation", choice, "auto", building, networks,
   RHODES_DO(job.setting.summing.formulation =
                 detail::choice_named<formulation>(given.word(), "formulation", all_formulations)),
   "How the coupling is summed", "auto|" + choices_of(all_formulations)},
  {"separate", maybe, "auto", building | cli_compare, networks,
   RHODES_TO(setting.summing.separate),
   "Whether to use a coupling's separable form"},
  {"delays", numbers, "", building, networks,
   RHODES_DO(given.numbers_or_words(job.setting.summing.delays, job.delays)),
   "One for all edges, V,V,... by edge, a file with a matrix, or FILE:COLUMN with a row for each "
   "edge (methods euler, heun, sra1, rk4)"},
  {"signal_speed", number, "1", building, networks, RHODES_TO(setting.summing.signal_speed),
   "Divides the delays, which may then be lengths; a sweep can vary signal_speed", "", "delays"},
  {"past", numbers, "", stepping_calls, networks | bit_of(family::system),
   RHODES_DO(given.numbers_or_words(job.solving.past.constant, job.past)),
   "With delays, the whole state before the start; without it, that is the start"},
  {"keep_history", maybe, "auto", python_solve, solved, RHODES_TO(keeps_history),
   "Whether the result holds the history of delays, to resume from; auto is up to 32 MiB"},

  {"layer", words, "", cli_run | c_model, networks, RHODES_TO(layers),
   "NAME=GRAPH, for each of the model's layers", "", "", "graph"},
  {"layer_delays", words, "", cli_run | c_model, networks, RHODES_TO(layer_delays),
   "NAME=DELAYS of a layer, as for --delays", "", "layer", "delays"},

  // A grid.
  {"grid", word, "", cli_run | c_model, stencils, RHODES_TO(grid.shape),
   "COLUMNS, ROWSxCOLUMNS or PLANESxROWSxCOLUMNS; x is last"},
  {"spacing", word, "1", cli_run | c_model, stencils, RHODES_TO(grid.spacing),
   "H, or one for each axis as in --grid"},
  {"boundary", words, "", cli_run | c_model, stencils, RHODES_TO(grid.boundaries),
   "[FIELD:][SIDE:]CONDITION. A side is x, x-low, x-high, ... or obstacle; a condition is periodic "
   "(the default), dirichlet=V, neumann=G, robin=A,B,V or flux=F. A later one overrides"},
  {"mask", file, "", cli_run | c_model, stencils, RHODES_TO(grid.mask),
   "A file with a value for each cell; 0 takes it out of the domain"},
  {"centring", choice, "cells", cli_run | c_model, stencils,
   RHODES_DO(given.choose(job.grid.centring, {centring::cells, centring::nodes})),
   "Sides are half a spacing from the values (cells) or a whole one", "cells|nodes"},

  // The steps.
  {"t0", number, "0", cli_run, solved, RHODES_TO(span.start),
   "The first time"},
  {"t1", number, "10", cli_run | cli_resume, solved, RHODES_TO(span.end),
   "The last time, which may be earlier"},
  {"method", choice, "dopri5", stepping_calls, solved,
   RHODES_DO(job.solving.method = method_named(given.word())),
   "Of integration", choices_of(all_methods())},
  {"dt", number, "", stepping_calls, solved, RHODES_TO(solving.dt),
   "The step, or an adaptive method's first step"},
  {"rtol", numbers, "1e-6", stepping_calls, solved,
   RHODES_DO(given.by_field(job.solving.rtol, job.solving.rtols)),
   "Relative tolerance: one, or one for each field"},
  {"atol", numbers, "", stepping_calls, solved,
   RHODES_DO(given.by_field(job.solving.atol, job.solving.atols)),
   "Absolute tolerance: one, or one for each field. Without it, 1e-9, and less for small fields"},
  {"noise", numbers, "", stepping_calls, solved,
   RHODES_DO(given.by_field(job.solving.noise, job.solving.noise_by_field)),
   "Adds SIGMA dW to every value, or by field (methods euler, heun, sra1)"},
  {"fixed_step", flag, "", stepping_calls, solved, RHODES_TO(solving.fixed_step),
   "Take fixed steps with an adaptive method"},
  {"min_step", number, "0", stepping_calls, solved, RHODES_TO(solving.min_step),
   "The shortest adaptive step"},
  {"max_step", number, "", stepping_calls, solved, RHODES_TO(solving.max_step),
   "The longest adaptive step"},
  {"max_steps", whole, "10000000", stepping_calls | cli_resume, any,
   RHODES_DO(given.to(job.solving.max_steps); given.to(job.fitting.max_steps)),
   "Adaptive steps to attempt in all; a fit of gp has 1000"},
  {"steady", number, "", stepping_calls, solved, RHODES_TO(solving.steady),
   "Stop once no value of f is larger"},
  {"stop_at", times, "", stepping_calls, solved, RHODES_TO(solving.stop_at),
   "Times at which f jumps; no step crosses one"},
  {"path", choice, "auto", stepping_calls, solved,
   RHODES_DO(job.solving.path = detail::choice_named<path>(given.word(), "path", all_paths)),
   "How steps are carried out", "auto|" + choices_of(all_paths)},

  // Members.
  {"sweep", words, "", cli_run | c_sweep, solved, RHODES_TO(sweeps),
   "NAME=A:B:COUNT or NAME=V,V,... of a parameter, a field's start, noise, seed, weight or delay, "
   "repeated for a grid; or a table with a row for each member"},
  {"paired", flag, "", sweeping_calls, solved, RHODES_TO(is_paired),
   "Member k takes value k of each swept name, in place of every combination"},
  {"repeats", whole, "", sweeping_calls, solved, RHODES_TO(repeats),
   "Members for each point of a sweep, each with its own noise and its own draws"},
  {"member", whole, "0", stepping_calls & ~(python_sweep | c_sweep), solved,
   RHODES_TO(solving.member),
   "A single run has the noise of this member of a sweep"},
  {"members", whole, "1", cli_compare, networks, RHODES_TO(compared),
   "Time the steps of a sweep of so many"},
  {"summarise", names, "", python_sweep | c_sweep, solved, RHODES_TO(summaries),
   "Keep the mean, least and greatest of these over the saves: order, mean, min or max"},
  {"summarise_from", number, "", saving, solved,
   RHODES_DO(given.to(job.summarise_from); job.recorded.from = job.summarise_from),
   "Summaries and statistics are of the saves from this time on. On the command line, without "
   "--save, it asks for summaries: a row for each member", "", "", "fields"},

  // What is saved, and where.
  {"save_every", number, "", saving, solved, RHODES_TO(solving.save_every),
   "Time between saves"},
  {"save_at", times, "", cli_run, solved, RHODES_TO(solving.save_at),
   "Times to save at, in place of the start and the end"},
  {"observe", names, "", saving & ~python_sweep, solved, RHODES_TO(observe),
   "Save these in place of the state: order, mean, min or max"},
  {"fields", names, "", saving, stencils, RHODES_TO(fields),
   "Write these fields, auxiliary ones too, in place of the state", "", "", "observe"},
  {"save", words, "", saving, solved, RHODES_DO(add_saves(job.recorded.save, given)),
   "Keep these in place of the state: fields or expressions in a text's names, each perhaps after "
   "mean:, variance:, min:, max:, first: or correlation:"},
  {"sites", times, "", saving, networks | stencils, RHODES_DO(add_sites(job, given)),
   "The nodes or cells at which they are kept, by their numbers from 0"},
  {"average", whole, "1", saving, solved, RHODES_TO(recorded.average),
   "Above 1, each of those saves is the mean since the last one, over so many intervals"},
  {"loss", word, "", saving, solved, RHODES_TO(recorded.loss),
   "An expression of quantities and data, which is summed over sites and saves"},
  {"loss_data", words, "", cli_run | c_solve | c_sweep, solved, RHODES_TO(loss_data),
   "NAME=FILE, with a row for each save, and one column or one for each site", "", "loss"},
  {"log_events", maybe, "true", stepping_calls & ~cli_run, solved,
   RHODES_DO(std::optional<bool> wanted; given.to(wanted); job.solving.log_events = wanted != false),
   "Whether the result lists the events"},
  {"out", file, "", saving | cli_resume, any, RHODES_TO(out),
   "A .h5, .npy or .csv file. The command line's default is -, for CSV on standard output"},
  {"plot", file, "", saving | cli_resume, any, RHODES_TO(plot),
   "A picture: a .png, .svg or .pdf file"},
  {"checkpoint", file, "", saving | cli_resume, solved, RHODES_TO(checkpoint),
   "A file to resume from"},
  {"checkpoint_every", number, "600", saving | cli_resume, solved,
   RHODES_TO(solving.checkpoint_every),
   "Seconds between checkpoints", "", "checkpoint"},
  {"resume", file, "", c_solve | c_sweep, solved, RHODES_TO(resumed_file),
   "A checkpoint to go on from"},

  // A Gaussian process.
  {"data", file, "", cli_run, fitted, RHODES_TO(fitting.data),
   "A table with a column for each input, and then y"},
  {"dates", choice, "auto", cli_run, fitted,
   RHODES_DO(given.choose(job.fitting.dates,
                          {date_form::automatic, date_form::day_first, date_form::month_first,
                           date_form::packed, date_form::serial, date_form::numbers})),
   "How dates are written, where the table does not show it",
   "auto|day-first|month-first|packed|serial|numbers"},
  {"covariance", word, "se + noise", cli_run, fitted, RHODES_TO(fitting.covariance),
   "See 'rhodes models'"},
  {"starts", whole, "64", cli_run, fitted, RHODES_TO(fitting.starts),
   "How many fits to run at once"},
  {"mean", number, "", cli_run, fitted, RHODES_TO(fitting.mean),
   "Of the process, in place of that of y"},
  {"fix", words, "", cli_run, fitted, RHODES_TO(fitting.fixed),
   "NAME=VALUE, for a hyperparameter that is not to be fitted"},
  {"bounds", words, "", cli_run, fitted, RHODES_TO(fitting.bounds),
   "NAME=LOW:HIGH"},
  {"prior", words, "", cli_run, fitted, RHODES_TO(fitting.priors),
   "NAME=MEDIAN:FACTOR, for a log-normal prior"},
  {"predict", word, "", cli_run, fitted, RHODES_TO(fitting.predict),
   "Write the mean and variance at a file's inputs, or at FIRST:LAST:COUNT, whose ends may be "
   "dates"},
  {"all_starts", flag, "", cli_run, fitted, RHODES_TO(fitting.all_starts),
   "Write where every start ended, not only the best", "", "", "predict"},
  };
}
// clang-format on

#undef RHODES_TO
#undef RHODES_DO

}  // namespace

const std::vector<option>& all_options() {
  static const std::vector<option> table = make_table();
  return table;
}

std::string description::spell(const std::string& name) const {
  return is_command() ? "--" + detail::hyphenated(name) : name;
}

std::string heading_of(const option& row) {
  return row.families == networks   ? "For networks"
         : row.families == stencils ? "For stencils"
         : row.families == solved   ? "For networks, stencils and small systems"
         : row.families == fitted   ? "For gp and covariance functions"
                                    : "";
}

const option& option_named(const description& job, std::string name) {
  std::ranges::replace(name, '-', '_');
  const auto found = std::ranges::find_if(all_options(), [&name](const option& row) {
    return row.name == name || (!name.empty() && row.alias == name);
  });
  const bool exists = found != all_options().end();
  if (exists && (found->calls & job.call) != 0) return *found;
  std::vector<std::string> known;
  for (const option& row : all_options()) {
    if ((row.calls & job.call) != 0) known.push_back(row.name);
  }
  const unsigned front = job.call < c_model ? c_model - python_graph : ~(c_model - 1U);
  const unsigned elsewhere = exists ? found->calls & front : 0;
  throw unknown_option(detail::text("there is no option ", detail::in_quotes(name), " here",
                                    (elsewhere & building) != 0 ? "; it is the model's"
                                    : (elsewhere & stepping_calls) == 0
                                        ? detail::symbolic::nearest_among(known, name)
                                    : (elsewhere & ~sweeping_calls) != 0 ? "; it is a solve's"
                                                                         : "; it is a sweep's"));
}

void give(description& job, const option& row, value::content given) {
  if (const auto* text = std::get_if<std::string>(&given);
      text != nullptr && row.type == value_type::names) {
    std::vector<std::string> parts;
    detail::split_fields(*text, ',', parts);
    given = std::move(parts);
  }
  row.store(job, {job.spell(row.name), row.choices, std::move(given)});
  job.chosen.push_back(&row);
}

bool was_given(const description& job, std::string_view name) {
  return std::ranges::count(job.chosen, name, &option::name) > 0;
}

void check_options(const description& job, family kind, const std::string& model) {
  const char* nature = kind == family::system    ? "is a small system"
                       : kind == family::network ? "needs a graph"
                       : kind == family::stencil ? "needs a grid"
                                                 : "needs data";
  for (const option* row : job.chosen) {
    if ((row->families & bit_of(kind)) == 0)
      throw input_error(
          detail::text(job.spell(row->name), " does not apply to ", model, ", which ", nature));
    const bool has_stand_in = row->needs == "delays" && !job.layer_delays.empty();
    if (!row->needs.empty() && !was_given(job, row->needs) && !has_stand_in)
      throw input_error(job.spell(row->name) + " needs " + job.spell(row->needs));
    if (was_given(job, row->excludes))
      throw input_error(job.spell(row->name) + " cannot go with " + job.spell(row->excludes));
  }
  check_recording(job);
}

}  // namespace rhodes::run
