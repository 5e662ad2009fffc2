#include <rhodes/io/values/readers.hpp>

#include <rhodes/io/input/array_labels.hpp>
#include <rhodes/io/values/grid_labels.hpp>
#include <rhodes/io/values/node_finder.hpp>

#include <algorithm>
#include <cmath>

namespace rhodes::detail {
namespace {

using words = std::vector<std::string>;

std::string leaf_of(const std::string& name) { return name.substr(name.find_last_of("/.") + 1); }

words chosen_arrays(const array_file& arrays, const std::string& file,
                    const value_file_options& options) {
  const words all = arrays.names();
  words wanted = options.names;
  for (std::string& each : wanted) each = arrays.stored_name(each);
  words leaves(all.size());
  std::ranges::transform(all, leaves.begin(), leaf_of);
  words chosen;
  for (const std::string& name : options.part.empty() ? wanted : words{options.part}) {
    auto found = find_column(all, {name.substr(name.starts_with('/') ? 1 : 0)});
    // MATLAB's users often have both k and K.
    if (const auto exact = std::ranges::find(all, name); exact != all.end())
      found = exact - all.begin();
    if (!found) found = find_column(leaves, {name});
    if (found) chosen.push_back(all[*found]);
  }
  if (!chosen.empty() && (!options.part.empty() || chosen.size() == options.names.size()))
    return chosen;
  require(options.part.empty(), file, " has no array ", in_quotes(options.part));
  chosen = data_names(arrays);
  std::erase_if(chosen, [](const std::string& name) { return names_nodes(leaf_of(name)); });
  std::string known;
  for (std::size_t k = 0; k < std::min<std::size_t>(all.size(), 10); ++k)
    known += " " + in_quotes(all[k]);
  require(chosen.size() == 1, file, " holds several arrays: give ", file, ":ARRAY, with one of",
          known);
  return chosen;
}

void check_axes(const array_data& array, const std::string& subject) {
  std::string order;
  for (const std::string& name : array.axes) {
    const std::string axis = lower_case(leaf_of(name));
    if (axis == "x" || axis == "y" || axis == "z") order += axis;
  }
  require(std::ranges::is_sorted(order, std::greater()), subject, " has its axes in the order ",
          order, ": transpose it, so that x is last");
}

// Field after field. `sites` is 0 if it is not known.
std::vector<double> flattened(array_data array, const std::string& subject, index_t fields,
                              index_t sites, const std::vector<index_t>& grid) {
  require(array.texts.empty(), subject, " holds text, not numbers");
  require(array.size() > 0, subject, " is empty");
  check_axes(array, subject);
  const auto bad =
      std::ranges::find_if_not(array.numbers, [](double x) { return std::isfinite(x); });
  if (bad != array.numbers.end())
    throw input_error(text(subject, " has ", *bad, " at place ", bad - array.numbers.begin(),
                           ", counted from 0", std::isnan(*bad) ? ": the value is missing" : ""));
  std::vector<index_t> shape = array.shape;
  std::vector<index_t> wanted = grid.empty() ? std::vector{sites} : grid;
  wanted.insert(wanted.begin(), fields);
  std::erase(shape, 1);
  std::erase(wanted, 1);
  const bool by_columns = grid.empty() && shape == std::vector{sites, fields};
  require(!by_columns || sites != fields, subject,
          " could have a row or a column for each field: flatten it, field after field");
  require(shape.size() <= 1 || shape == wanted || by_columns, subject, " has the shape ",
          shape_text(array.shape), ", but one axis",
          sites > 0 || !grid.empty() ? " or " + shape_text(wanted) : "", " is needed");
  if (!by_columns) return std::move(array.numbers);
  std::vector<double> values(array.numbers.size());
  for (index_t k = 0; k < array.size(); ++k)
    values[k % fields * sites + k / fields] = array.numbers[k];
  return values;
}

// 0, 1, 2, ..., as pandas labels any rows.
bool is_row_index(const array_data& labels) {
  double next = 0;
  return labels.texts.empty() &&
         std::ranges::all_of(labels.numbers, [&](double label) { return label == next++; });
}

node_column column_of(const array_data& names, const graph& nodes, const node_finder& finder) {
  node_column named(nodes, finder);
  for (index_t k = 0; k < names.size(); ++k) named.add(label_at(names, k));
  return named;
}

// A list beside the values that names most nodes, and none twice, whatever it is called.
std::optional<array_data> names_by_content(array_file& arrays, const words& chosen, index_t sites,
                                           const graph& nodes, const byte_source& source) {
  named_arrays lists = lists_beside(arrays, chosen[0], sites);
  std::erase_if(lists,
                [&](const auto& list) { return std::ranges::count(chosen, list.first) > 0; });
  if (lists.empty()) return {};
  const node_finder finder(nodes);
  const words axes = arrays.coordinates();
  std::optional<node_column> best;
  const named_arrays::value_type* taken = nullptr;
  for (const auto& list : lists) {
    if (std::ranges::count(axes, list.first) > 0 && is_row_index(list.second)) continue;
    node_column named = column_of(list.second, nodes, finder);
    if (named.has_repeat() || 2 * named.found() <= nodes.nodes()) continue;
    if (best && best->is_complete() && named.is_complete()) {
      require(named.agrees_with(*best), source.name(), " could name the nodes in ",
              in_quotes(taken->first), " or in ", in_quotes(list.first),
              ": call the right one 'node'");
    }
    if (best && best->found() >= named.found()) continue;
    best = std::move(named);
    taken = &list;
  }
  if (!best) return {};
  require(best->is_complete(), source.name(), ": ", in_quotes(taken->first), " names ",
          best->found(), " of the ", nodes.nodes(),
          " nodes. Correct it, or add their names as an array 'node'");
  source.note("took ", in_quotes(taken->first),
              " for the nodes' names; an array called 'node' comes first");
  return taken->second;
}

// Of the array's nodes: in one called 'node', in its last axis's labels, in one such as 'id', or in
// any other.
std::optional<array_data> names_in(array_file& arrays, const words& chosen, index_t fields,
                                   const graph& nodes, const byte_source& source) {
  const std::string& of = chosen[0];
  const words all = arrays.names();
  const array_data values = arrays.read_last_save(of);
  const words& axes = values.axes;
  std::vector<std::pair<int, std::string>> claims;
  for (const std::string& name : all) {
    const bool is_axis = !axes.empty() && name == axes.back() && name != "link";
    if (name != of && (is_axis || names_nodes(leaf_of(name))))
      claims.emplace_back(lower_case(leaf_of(name)).starts_with("node") ? 0
                          : is_axis                                     ? 1
                                                                        : 2,
                          name);
  }
  std::optional<array_data> names;
  if (!claims.empty()) {
    const auto [rank, name] = std::ranges::min(claims);
    names = arrays.read(name);
    if (rank != 1 || !is_row_index(*names)) return names;
  }
  const auto other = names_by_content(arrays, chosen, values.size() / fields, nodes, source);
  return other ? other : names;
}

}  // namespace

std::vector<double> read_array_values(array_file& arrays, const byte_source& source,
                                      const value_file_options& options) {
  const words chosen = chosen_arrays(arrays, source.name(), options);
  const index_t fields = chosen.size() > 1 ? 1 : std::max<index_t>(std::ssize(options.names), 1);
  const std::optional<array_data> names =
      options.nodes != nullptr ? names_in(arrays, chosen, fields, *options.nodes, source)
                               : std::nullopt;
  const index_t sites = names                      ? names->size()
                        : options.nodes != nullptr ? options.nodes->nodes()
                                                   : 0;
  std::optional<node_finder> finder;
  std::optional<node_column> named;
  if (names) {
    named = column_of(*names, *options.nodes, finder.emplace(*options.nodes));
  } else {
    note_order(source, options.nodes);
  }

  std::vector<double> values;
  for (const std::string& name : chosen) {
    const std::string subject =
        name.empty() ? source.name() : text(source.name(), "'s array ", in_quotes(name));
    array_data array = arrays.read_last_save(name);
    to_ascending(array, arrays, options.shape.size(), subject);
    std::vector<double> part = flattened(std::move(array), subject, fields, sites, options.shape);
    // A field of the edges has another length.
    const bool is_of_edges = chosen.size() > 1 && name != chosen[0] && std::ssize(part) != sites;
    if (named && !is_of_edges) {
      require(std::ssize(part) == fields * sites, subject, " has ", part.size(), " values for ",
              sites, " names of nodes");
      std::vector<std::vector<double>> columns(fields);
      for (index_t k = 0; k < fields; ++k)
        columns[k].assign(&part[k * sites], &part[k * sites] + sites);
      part = named->arrange(columns, source);
    }
    values.insert(values.end(), part.begin(), part.end());
  }
  return values;
}

}  // namespace rhodes::detail
