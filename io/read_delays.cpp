#include <rhodes/io/read_delays.hpp>

#include <rhodes/io/read_graph.hpp>
#include <rhodes/io/read_values.hpp>
#include <rhodes/io/values/node_finder.hpp>
#include <rhodes/rhs/network/delays.hpp>

#include <numeric>

namespace rhodes {
namespace {

using detail::require;
using detail::text;

// The graph's node for each row of the matrix.
std::vector<index_t> nodes_of_rows(const graph& matrix, const graph& topology) {
  require(matrix.nodes() == topology.nodes(), "the matrix is ", matrix.nodes(), " by ",
          matrix.nodes(), ", but the graph has ", topology.nodes(), " nodes");
  std::vector<index_t> nodes(matrix.nodes());
  std::iota(nodes.begin(), nodes.end(), 0);
  const auto has_names = [](const graph& it) {
    return !it.node_names().empty() || !it.node_ids().empty();
  };
  if (!has_names(matrix) || !has_names(topology)) return nodes;
  const detail::node_finder finder(topology);
  for (index_t& node : nodes) {
    const std::string name = matrix.node_name(node);
    node = finder.find(name);
    require(node >= 0, "the graph has no node ", detail::in_quotes(name));
  }
  return nodes;
}

std::vector<double> at_edges(const graph& matrix, const graph& topology) {
  const std::vector<index_t> nodes = nodes_of_rows(matrix, topology);
  std::unordered_map<index_t, double> entries;
  matrix.for_each_link([&](index_t /*edge*/, int column, int row, double delay) {
    detail::check_delay(topology, nodes[column], nodes[row], delay);
    if (entries.emplace(nodes[row] * topology.nodes() + nodes[column], delay).first->second ==
        delay)
      return;
    throw input_error(text("there are two delays from node ", topology.node_name(nodes[column]),
                           " to node ", topology.node_name(nodes[row])));
  });
  return detail::delays_at_edges(topology, [&](index_t target, index_t source) {
    const auto found = entries.find(target * topology.nodes() + source);
    return found != entries.end() ? found->second : 0;
  });
}

class delay_reader {
 public:
  delay_reader(const std::filesystem::path& path, const graph& topology,
               const delay_file_options& options)
      : path_(path), topology_(topology), options_(options) {}

  std::vector<double> read() {
    const std::optional<graph> matrix = as_matrix();
    std::vector<double> delays = matrix ? std::vector<double>() : as_column();
    try {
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
  // Only the notes of the form that the file has are passed on.
  note_taker hold_notes() {
    notes_.clear();
    return [this](const std::string& note) { notes_.push_back(note); };
  }

  std::optional<graph> as_matrix() {
    try {
      return read_graph(path_, {.form = graph_form::matrix,
                                .array = options_.part,
                                .decimal = options_.decimal,
                                .on_note = hold_notes()});
    } catch (const input_error& wrong) {
      // A pipe cannot be read again.
      if (std::error_code absent; !std::filesystem::is_regular_file(path_, absent)) throw;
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
      if (std::ssize(values) == topology_.edges()) return values;
      cause = text(path_.string(), " holds ", values.size(), " values");
    } catch (const input_error&) {
      if (!options_.part.empty()) throw;
    }
    throw input_error(text(cause, ". The delays must be a ", topology_.nodes(), " by ",
                           topology_.nodes(), " matrix, or a column (FILE:COLUMN) for the ",
                           topology_.edges(), " edges"));
  }

  void note_choices(const graph& matrix, const std::vector<double>& delays) {
    if (!topology_.node_names().empty() && matrix.node_names().empty()) {
      notes_.push_back(text(
          path_.string(), ": it names no nodes, so its rows are taken in the graph's order, from ",
          detail::in_quotes(topology_.node_name(0))));
    }
    index_t instant = 0;
    for (index_t e = 0; e < topology_.edges(); ++e)
      instant +=
          delays[e] == 0 && topology_.edge_at(e).source != topology_.edge_at(e).target ? 1 : 0;
    if (instant > 0)
      notes_.push_back(
          text(path_.string(), ": ", instant, " edges between two nodes have no delay"));
  }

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
