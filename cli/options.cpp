#include "options.hpp"

#include <rhodes/run/options.hpp>

namespace rhodes::cli {
namespace {

using run::value_type;

std::string form_of(const run::option& row) {
  switch (row.type) {
    case value_type::maybe:
      return "auto|yes|no";
    case value_type::choice:
      return row.choices;
    case value_type::whole:
      return "N";
    case value_type::number:
      return "NUMBER";
    case value_type::numbers:
      return "V[,V,...]";
    case value_type::times:
      return "T,T,...";
    case value_type::file:
      return "FILE";
    case value_type::names:
      return "NAME,...";
    default:
      return "TEXT";
  }
}

CLI::Option* add_row(CLI::App& command, const run::option& row, run::description& job) {
  const std::string names =
      job.spell(row.name) + (row.alias.empty() ? "" : "," + job.spell(row.alias));
  const std::string help = row.help + (row.usual.empty() ? "" : " (default " + row.usual + ")");
  if (row.type == value_type::flag)
    return command.add_flag_function(
        names, [&](std::int64_t uses) { give(job, row, uses > 0); }, help);
  const auto store = [&](const CLI::results_t& uses) {
    for (const std::string& each : uses) give(job, row, each);
    return true;
  };
  CLI::Option* added =
      command.add_option(names, CLI::callback_t(store), help)->type_name(form_of(row));
  const bool is_list = row.type == value_type::times || row.type == value_type::words ||
                       row.type == value_type::names;
  return is_list ? added->take_all() : added;
}

}  // namespace

void add_options(CLI::App& command, run::call which, run::description& job) {
  if (which == run::cli_run || which == run::cli_compare) {
    command
        .add_option("MODEL", job.model, "A name from 'rhodes models', or a .toml file of equations")
        ->required();
  }
  for (const run::option& row : run::all_options()) {
    if ((row.calls & which) == 0) continue;
    CLI::Option* added = add_row(command, row, job);
    if (which == run::cli_run && !heading_of(row).empty()) added->group(heading_of(row));
  }
}

}  // namespace rhodes::cli
