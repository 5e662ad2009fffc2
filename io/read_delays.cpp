#include <rhodes/io/read_delays.hpp>

#include <rhodes/io/graphs/both_ways.hpp>
#include <rhodes/io/graphs/edge_labels.hpp>
#include <rhodes/io/graphs/graph_table.hpp>
#include <rhodes/io/read_graph.hpp>
#include <rhodes/io/read_values.hpp>
#include <rhodes/io/values/node_finder.hpp>
#include <rhodes/rhs/network/delays.hpp>

#include <algorithm>
#include <map>

namespace rhodes {
namespace {

using detail::require;
using detail::text;

bool has_names(const graph& it) { return !it.node_names().empty() || !it.node_ids().empty(); }

// The graph's node for each node of the file's, or -1.
std::vector<index_t> nodes_by_name(const graph& listed, const graph& topology) {
  const detail::node_finder finder(topology);
  std::vector<index_t> nodes(listed.nodes());
  for (index_t node = 0; node < listed.nodes(); ++node)
    nodes[node] = finder.find(listed.node_name(node));
  return nodes;
}

// Empty if the rows are to be taken in order.
std::vector<index_t> nodes_of_named_rows(const graph& matrix, const graph& topology) {
  if (!has_names(matrix) || !has_names(topology)) return {};
  std::vector<index_t> nodes = nodes_by_name(matrix, topology);
  const auto stranger = std::ranges::find(nodes, -1);
  if (stranger == nodes.end()) return nodes;
  // Matrix Market numbers its rows from 1, which names nothing.
  const std::vector<index_t>& ids = matrix.node_ids();
  require(!ids.empty() && ids.front() == 1 && ids.back() == matrix.nodes(),
          "the graph has no node ", detail::in_quotes(matrix.node_name(stranger - nodes.begin())));
  return {};
}

// Parallel edges are matched in their order.
std::vector<double> at_listed_edges(const graph& listed, const graph& topology) {
  const std::vector<index_t> nodes = nodes_by_name(listed, topology);
  const auto ends = [&](index_t source, index_t target) {
    const bool turns = topology.direction() != direction::directed && target < source;
    return turns ? std::pair(target, source) : std::pair(source, target);
  };
  std::multimap<std::pair<index_t, index_t>, double> rows;
  for (index_t e = 0; e < listed.edges(); ++e) {
    const auto [source, target, delay] = listed.edge_at(e);
    rows.emplace(ends(nodes[source], nodes[target]), delay);
  }
  std::vector<double> delays(topology.edges());
  for (index_t e = 0; e < topology.edges(); ++e) {
    const auto [source, target, weight] = topology.edge_at(e);
    const auto row = rows.lower_bound(ends(source, target));
    require(row != rows.end() && row->first == ends(source, target),
            "it has no row for the edge from node ", topology.node_name(source), " to node ",
            topology.node_name(target));
    delays[e] = row->second;
    rows.erase(row);
  }
  require(rows.empty(), "it lists ", listed.edges(), " edges, but the graph has ",
          topology.edges());
  return delays;
}

std::vector<double> at_edges(const graph& matrix, const graph& topology) {
  require(matrix.nodes() == topology.nodes(), "the matrix is ", matrix.nodes(), " by ",
          matrix.nodes(), ", but the graph has ", topology.nodes(), " nodes");
  std::vector<index_t> nodes = nodes_of_named_rows(matrix, topology);
  for (index_t node = std::ssize(nodes); node < matrix.nodes(); ++node) nodes.push_back(node);
  std::unordered_map<index_t, double> entries;
  matrix.for_each_link([&](index_t /*edge*/, int column, int row, double delay) {
    detail::check_delay(topology, nodes[column], nodes[row], delay);
    if (entries.emplace(nodes[row] * topology.nodes() + nodes[column], delay).first->second ==
        delay)
      return;
    throw input_error(text("there are two delays from node ", topology.node_name(nodes[column]),
                           " to node ", topology.node_name(nodes[row])));
  });
  return detail::delays_at_edges(
      topology,
      [&](index_t target, index_t source) {
        const auto found = entries.find(target * topology.nodes() + source);
        return found != entries.end() ? found->second : 0;
      },
      std::ranges::any_of(entries, [](const auto& each) { return each.second > 0; }));
}

class delay_reader {
 public:
  delay_reader(const std::filesystem::path& path, const graph& topology,
               const delay_file_options& options)
      : path_(path), topology_(topology), options_(options) {}

  std::vector<double> read() {
    std::optional<graph> listed = as_edges();
    const std::optional<graph> matrix = listed ? std::nullopt : as_matrix();
    require(!matrix || !may_list_edges(*matrix), path_.string(),
            " could be a matrix, or list the edges: for a list, take its column 3 (",
            path_.string(), ":3); for a matrix, put the nodes' names above and beside it");
    if (!listed && !matrix) listed = as_labelled_rows();
    std::vector<double> delays = listed || matrix ? std::vector<double>() : as_column();
    try {
      if (listed) delays = at_listed_edges(as_in_graph(*listed), topology_);
      if (matrix) delays = at_edges(*matrix, topology_);
      detail::check_delays(topology_, delays);
    } catch (const input_error& wrong) {
      throw input_error(text(path_.string(), ": ", wrong.what()));
    }
    if (matrix) note_choices(*matrix, delays);
    for (const std::string& note : notes_) detail::or_standard_error(options_.on_note)(note);
    return delays;
  }

 private:
  // A pipe cannot.
  [[nodiscard]] bool can_be_read_again() const {
    std::error_code absent;
    return std::filesystem::is_regular_file(path_, absent);
  }

  // Only the notes of the form that the file has are passed on.
  note_taker hold_notes() {
    notes_.clear();
    return [this](const std::string& note) { notes_.push_back(note); };
  }

  // An undirected graph has one edge where its list may have two.
  [[nodiscard]] graph as_in_graph(const graph& listed) const {
    if (topology_.direction() != direction::undirected || listed.edges() <= topology_.edges())
      return listed;
    return detail::merged_both_ways(listed);
  }

  std::optional<graph> as_edges() {
    if (options_.part.empty() || !can_be_read_again()) return {};
    // The column may follow a member or a sheet.
    const std::size_t column = options_.part.rfind(':') + 1;
    try {
      graph listed =
          read_graph(path_, {.direction = direction::directed,
                             .columns = options_.columns,
                             .form = graph_form::edges,
                             .weight = options_.part.substr(column),
                             .part = options_.part.substr(0, column > 0 ? column - 1 : 0),
                             .decimal = options_.decimal,
                             .on_note = hold_notes()});
      // Where no header names the ends, the first two columns may hold something else.
      const bool is_foreign = std::ranges::count(nodes_by_name(listed, topology_), -1) > 0;
      if (auto other = is_foreign && !names_ends() ? as_labelled_rows() : std::nullopt)
        return other;
      notes_.clear();
      return listed;
    } catch (const input_error&) {
      // A list whose ends are named must not pass for a column, in whatever order it has.
      if (names_ends()) throw;
      return {};
    }
  }

  std::optional<graph> as_labelled_rows() {
    delay_file_options options = options_;
    options.on_note = hold_notes();
    return detail::read_labelled_edges(path_, topology_, options);
  }

  [[nodiscard]] bool names_ends() const {
    std::string part = options_.part;
    detail::byte_source source(path_, [](const std::string& /*note*/) {}, part);
    if (!options_.columns.empty() || detail::open_arrays(source)) return !options_.columns.empty();
    detail::text_file file(source, options_.decimal);
    if (std::string banner; detail::format_of(file, banner) != detail::text_format::table)
      return false;
    return detail::named_ends(detail::graph_table(file, {}).names()).has_value();
  }

  std::optional<graph> as_matrix() {
    try {
      return read_graph(path_, {.form = graph_form::matrix,
                                .part = options_.part,
                                .decimal = options_.decimal,
                                .on_note = hold_notes()});
    } catch (const input_error& wrong) {
      if (!can_be_read_again()) throw;
      why_no_matrix_ = wrong.what();
      return {};
    }
  }

  std::vector<double> as_column() {
    // The reader's advice is for the graph's own file.
    std::string cause = why_no_matrix_.substr(0, why_no_matrix_.find(". If it lists edges"));
    try {
      std::vector<double> values = read_values(
          path_, {.part = options_.part, .decimal = options_.decimal, .on_note = hold_notes()});
      if (!options_.part.empty())
        note("its values go to the edges in the order that the graph lists them");
      if (std::ssize(values) == topology_.edges()) return values;
      cause = text(path_.string(), " holds ", values.size(), " values");
    } catch (const input_error&) {
      if (!options_.part.empty()) throw;
    }
    throw input_error(text(cause, ". The delays must be a ", topology_.nodes(), " by ",
                           topology_.nodes(), " matrix, or a column (FILE:COLUMN) for the ",
                           topology_.edges(), " edges"));
  }

  // Three rows of three, whose first two columns are the graph's three edges.
  [[nodiscard]] bool may_list_edges(const graph& matrix) const {
    if (matrix.nodes() != 3 || topology_.edges() != 3 || has_names(matrix) || !can_be_read_again())
      return false;
    try {
      const graph listed = read_graph(path_, {.direction = direction::directed,
                                              .columns = {"1", "2"},
                                              .on_note = [](const std::string& /*note*/) {}});
      return !at_listed_edges(listed, topology_).empty();
    } catch (const input_error&) {
      return false;
    }
  }

  void note_choices(const graph& matrix, const std::vector<double>& delays) {
    const bool is_named = !matrix.node_names().empty();
    if ((is_named || has_names(topology_)) && nodes_of_named_rows(matrix, topology_).empty()) {
      note(text(is_named ? "the graph" : "it",
                " names no nodes, so the rows are taken in the graph's order, from ",
                detail::in_quotes(topology_.node_name(0))));
    }
    index_t instant = 0;
    for (index_t e = 0; e < topology_.edges(); ++e)
      instant +=
          delays[e] == 0 && topology_.edge_at(e).source != topology_.edge_at(e).target ? 1 : 0;
    if (instant > 0) note(text(instant, " edges between two nodes have no delay"));
  }

  void note(const std::string& what) { notes_.push_back(text(path_.string(), ": ", what)); }

  const std::filesystem::path& path_;
  const graph& topology_;
  const delay_file_options& options_;
  std::string why_no_matrix_;
  std::vector<std::string> notes_;
};

}  // namespace

std::vector<double> read_delays(const std::filesystem::path& path, const graph& topology,
                                const delay_file_options& options) {
  return delay_reader(path, topology, options).read();
}

}  // namespace rhodes
