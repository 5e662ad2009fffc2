#include <rhodes/io/graphs/edge_columns.hpp>

#include <rhodes/io/graphs/both_ways.hpp>
#include <rhodes/io/graphs/edge_gatherer.hpp>
#include <rhodes/io/graphs/stray_rows.hpp>

#include <algorithm>
#include <unordered_map>

namespace rhodes::detail {
namespace {

// Of KONECT's `dynamic` lists: the edges whose latest row adds them. With no times, that is the
// last.
graph after_last_event(const graph& events, const std::vector<double>& times) {
  const auto pair_of = [&](const edge& each) {
    const bool turns = events.direction() != direction::directed && each.target < each.source;
    return turns ? each.target * events.nodes() + each.source
                 : each.source * events.nodes() + each.target;
  };
  std::unordered_map<index_t, index_t> latest;
  for (index_t e = 0; e < events.edges(); ++e) {
    index_t& known = latest.try_emplace(pair_of(events.edge_at(e)), e).first->second;
    if (times.empty() || times[e] >= times[known]) known = e;
  }
  return with_edges(events, events.direction(), [&](index_t number, edge& each) {
    return each.weight > 0 && latest[pair_of(each)] == number;
  });
}

// All the same way round, so that none is taken for the reverse of another.
graph with_parallel_edges(const graph& listed) {
  return with_edges(listed, listed.direction(), [](index_t /*number*/, edge& each) {
    if (each.target < each.source) std::swap(each.source, each.target);
    return true;
  });
}

// The weights in NetworkX's dictionaries, as in {'weight': 2.5} or {'weight': np.float64(2.5)}.
class attribute_weights {
 public:
  attribute_weights(text_file& file, const std::string& wanted) : file_(file), wanted_(wanted) {}

  double weight_in(std::string_view attributes) {
    for (std::size_t end = attributes.find("':"); end != std::string_view::npos && end > 0;
         end = attributes.find("':", end + 1)) {
      const std::size_t start = attributes.rfind('\'', end - 1) + 1;
      const std::string_view key = attributes.substr(start, end - start);
      std::string_view value = attributes.substr(end + 2);
      value = value.substr(0, value.find_first_of(",})"));
      value = trim(value.substr(value.find('(') + 1));
      if (is_wanted(key)) {
        is_found_ = true;
        return file_.number(value, "the weight");
      }
      if (other_.empty() && parse_number(value) && !names_no_weight(key)) other_ = key;
    }
    return 1;
  }

  void check() const {
    if (is_found_ || wanted_ == no_weight) return;
    require(wanted_.empty(), file_.name(), " has no edge with an attribute ", in_quotes(wanted_));
    require(other_.empty(), file_.name(), ": the attribute ", in_quotes(other_),
            " may or may not be the weight", choose_weight);
  }

 private:
  [[nodiscard]] bool is_wanted(std::string_view key) const {
    if (!wanted_.empty()) return key == wanted_ || simplified(key) == simplified(wanted_);
    return key == "weight" || is_one_of(lower_case(key), {"weight", "weights"});
  }

  text_file& file_;
  const std::string& wanted_;
  bool is_found_ = false;
  std::string other_;  ///< The first other attribute that is a number.
};

class edge_list_reader {
 public:
  edge_list_reader(text_table& table, const edge_preamble& declared,
                   const graph_file_options& options)
      : table_(table),
        file_(table.file()),
        declared_(declared),
        options_(options),
        columns_(find_edge_columns(table, declared, options)),
        attributes_(file_, options.weight) {}

  graph read() {
    read_rows();
    const std::optional<direction> said = typed_ ? typed_ : declared_.way;
    graph read = edges_.finish(std::move(weights_),
                               options_.direction.value_or(said.value_or(direction::directed)),
                               [this](const std::string& note) { notes_.push_back(note); });
    check_titles(table_, read);
    check_last_row(table_, read);
    if (!options_.header) check_first_row(read);
    for (const std::string& note : notes_) file_.note(note);
    if (declared_.nodes.value_or(read.nodes()) != read.nodes()) {
      file_.note("it declares ", declared_.nodes.value_or(0), " nodes, but the graph has the ",
                 read.nodes(), " that its edges name");
    }
    if (declared_.is_dynamic) return after_last_event(read, times_);
    if (declared_.has_parallel_edges && read.direction() == direction::undirected)
      return with_parallel_edges(read);
    return said ? std::move(read) : require_direction(std::move(read), options_, file_.source());
  }

 private:
  void read_rows() {
    const table_sample& sample = table_.sample();
    const bool is_simple = columns_.source == 0 && columns_.target == 1 &&
                           table_.width() == (columns_.weight ? 3 : 2) && !declared_.is_bipartite &&
                           !declared_.is_dynamic && !sample.has_attributes &&
                           sample.dialect.margin == 0;
    while (const auto line = table_.next_line()) {
      if (edges_.edges() == graph::max_items / 2) file_.refuse("there are too many edges");
      if ((!is_simple || !read_plain_edge(*line)) && table_.split(*line)) read_edge();
    }
    if (edges_.edges() < declared_.edges.value_or(0)) {
      file_.refuse("the file ends after ", edges_.edges(), " of the ", declared_.edges.value_or(0),
                   " edges that it declares. If it is meant to be a part, remove that count");
    }
    if (sample.has_attributes && !columns_.weight) attributes_.check();
  }

  std::string_view node(std::size_t column, const char* what) const {
    const std::string_view id = table_[column];
    if (id.empty()) file_.refuse(what, " is missing");
    if (id[0] >= 'A' && table_.columns()[column].kind == cell_type::text) return id;
    // NA is a name among names.
    if (is_spreadsheet_error(id) || (is_missing(id) && is_numeric(table_.columns()[column].kind)))
      file_.refuse(what, " ", in_quotes(id), " stands for a missing one");
    if (id.find('.') != std::string_view::npos && parse_number(id) && !parse_whole(id)) {
      file_.refuse(what, " ", in_quotes(id),
                   " is neither a whole number nor a name. If the file is a square matrix, give "
                   "--graph-form matrix");
    }
    return id;
  }

  // Two numbers and perhaps a weight, with single separators between them.
  bool read_plain_edge(std::string_view line) {
    if (!edges_.add_plain_edge(line, table_.separator(), columns_.weight.has_value())) return false;
    if (!columns_.weight) return true;
    file_.split(line, table_.separator(), rest_);
    if (rest_.size() > 1) file_.refuse("expected 3 values, but found ", 2 + rest_.size());
    if (rest_.size() == 0) file_.refuse("the weight is missing");
    weights_.push_back(file_.number(rest_[0], "the weight", table_.separator()));
    return true;
  }

  void read_edge() {
    if (needs_footnote_check(table_)) check_footnote(table_);
    const std::string_view source = node(columns_.source, "the source");
    const std::string_view target = node(columns_.target, "the target");
    if (declared_.is_bipartite)
      edges_.add_edge(text("left ", source), text("right ", target));
    else
      edges_.add_edge(source, target);
    if (declared_.is_dynamic) {
      read_event();
    } else if (columns_.weight) {
      weights_.push_back(table_.number(*columns_.weight, "the weight"));
    } else if (table_.sample().has_attributes) {
      weights_.push_back(attributes_.weight_in(table_.attributes()));
    }
    if (columns_.type && !options_.direction) read_type(lower_case(table_[*columns_.type]));
  }

  void read_event() {
    weights_.push_back(table_.width() > 2 ? table_.number(2, "the change") : 1);
    if (weights_.back() != 1 && weights_.back() != -1)
      file_.refuse("in a dynamic list, +1 adds an edge and -1 removes it, but this has ",
                   table_[2]);
    if (table_.width() > 3) times_.push_back(table_.number(3, "the time"));
  }

  void read_type(const std::string& type) {
    if (type != "directed" && type != "undirected") return;
    const direction way = type == "directed" ? direction::directed : direction::undirected;
    if (typed_.value_or(way) != way) {
      file_.refuse(
          "the file mixes directed and undirected edges: give --directed or --undirected "
          "(`directed` in Python and C, `direction` in C++)");
    }
    typed_ = way;
  }

  // With no weights, a header is much like an edge. The whole graph shows more than its first rows.
  void check_first_row(const graph& read) const {
    const sampled_rows rows = table_.rows();
    if (!table_.names().empty()) return check_header(read);
    if (declared_.way || declared_.nodes || table_.sample().has_attributes) return;
    if (table_.may_have_header_of_numbers()) table_.refuse_first_row();
    const bool has_word = rows[0].kind(columns_.source) == cell_type::text ||
                          rows[0].kind(columns_.target) == cell_type::text;
    const bool may_be_names =
        has_word ? !columns_.weight
                 : table_.starts_with_column_numbers() && table_.separator() != ' ';
    if (!may_be_names || read.nodes() == 2 * read.edges()) return;
    const auto is_named_again = [&](index_t node) {
      for (index_t e = 1; e < read.edges(); ++e) {
        if (read.edge_at(e).source == node || read.edge_at(e).target == node) return true;
      }
      return false;
    };
    const bool has_source = is_named_again(read.edge_at(0).source);
    const bool has_target = is_named_again(read.edge_at(0).target);
    // Such as the title "Run 7" above numbers.
    const bool is_lone_word = !has_source && rows[0].kind(columns_.source) == cell_type::text &&
                              table_.columns()[columns_.source].kind == cell_type::whole;
    if ((!has_source && !has_target) || is_lone_word) table_.refuse_first_row();
  }

  void check_header(const graph& read) const {
    const std::string& name = table_.names()[columns_.source];
    const auto is_node = [&](const std::string& word) {
      return std::ranges::count(read.node_names(), word) > 0;
    };
    const bool may_be_edge = !columns_.weight && table_.width() == 2 && is_node(name) &&
                             (name.ends_with('1') || is_node(table_.names()[columns_.target]));
    require(!may_be_edge, file_.name(), " has a node called ", in_quotes(name),
            ", so its header may be an edge: give --header yes or --header no (`header` in Python "
            "and C++)");
  }

  text_table& table_;
  text_file& file_;
  const edge_preamble& declared_;
  const graph_file_options& options_;
  edge_columns columns_;
  attribute_weights attributes_;
  field_list rest_;
  std::vector<double> weights_;
  std::vector<double> times_;
  std::vector<std::string> notes_;
  std::optional<direction> typed_;
  edge_gatherer edges_;
};

}  // namespace

graph read_edge_list(text_table& table, const edge_preamble& declared,
                     const graph_file_options& options) {
  return edge_list_reader(table, declared, options).read();
}

}  // namespace rhodes::detail
