#include <rhodes/io/make_graph.hpp>

#include <rhodes/core/errors.hpp>
#include <rhodes/io/input/fields.hpp>
#include <rhodes/io/input/file_part.hpp>
#include <rhodes/rhs/network/generators.hpp>

#include <array>
#include <cmath>
#include <map>

namespace rhodes {
namespace {

using detail::in_quotes;
using detail::require;
using detail::text;

// The NAME=VALUE pairs after a generator's colon.
class arguments {
 public:
  arguments(const std::string& specification, std::string_view form, std::uint64_t random_seed)
      : seed(random_seed), hint_(text(in_quotes(specification), " should be ", form)) {
    std::vector<std::string> pairs;
    detail::split_fields(specification.substr(specification.find(':') + 1), ',', pairs);
    for (const std::string& pair : pairs) {
      const std::size_t equals = pair.find('=');
      require(equals != std::string::npos, hint_);
      const std::string name(detail::trim(pair.substr(0, equals)));
      const bool known = form.find(text(":", name, "=")) != std::string_view::npos ||
                         form.find(text(",", name, "=")) != std::string_view::npos;
      require(known, hint_, ", which has no ", in_quotes(name));
      require(given_.emplace(name, detail::trim(pair.substr(equals + 1))).second, hint_, ", with ",
              name, " given once");
    }
  }

  [[nodiscard]] bool has(const std::string& name) const { return given_.contains(name); }

  [[nodiscard]] double number(const std::string& name) const {
    const double value = detail::parse_number(text_of(name)).value_or(NAN);
    require(std::isfinite(value), hint_, ", with a number for ", name);
    return value;
  }

  [[nodiscard]] index_t whole(const std::string& name) const {
    return to_whole(text_of(name), name);
  }

  [[nodiscard]] bool flag(const std::string& name) const {
    const std::string word = has(name) ? text_of(name) : "false";
    require(word == "true" || word == "false" || word == "1" || word == "0", hint_);
    return word == "true" || word == "1";
  }

  [[nodiscard]] std::vector<index_t> shape(const std::string& name) const {
    std::vector<std::string> words;
    detail::split_fields(text_of(name), 'x', words);
    require(!words.empty() && !text_of(name).ends_with('x'), hint_);
    std::vector<index_t> lengths;
    lengths.reserve(words.size());
    for (const std::string& word : words) lengths.push_back(to_whole(word, name));
    return lengths;
  }

  std::uint64_t seed;

 private:
  [[nodiscard]] const std::string& text_of(const std::string& name) const {
    require(has(name), hint_, "; ", name, " is missing");
    return given_.at(name);
  }

  [[nodiscard]] index_t to_whole(const std::string& word, const std::string& name) const {
    const double value = detail::parse_number(word).value_or(NAN);
    require(std::abs(value) < 0x1p53 && value == std::trunc(value), hint_,
            ", with whole numbers for ", name);
    return static_cast<index_t>(value);
  }

  std::string hint_;
  std::map<std::string, std::string> given_;
};

graph erdos_renyi(const arguments& a) {
  require(a.has("p") != a.has("degree"), "erdos-renyi needs either p or degree");
  const index_t nodes = a.whole("n");
  if (a.has("p")) return erdos_renyi_graph(nodes, a.number("p"), a.seed);
  const auto others = static_cast<double>(std::max<index_t>(nodes - 1, 0));
  const double degree = a.number("degree");
  require(degree >= 0 && degree <= others, "the mean degree of a graph of ", nodes,
          " nodes is from 0 to ", others, ", not ", degree);
  return erdos_renyi_graph(nodes, degree == 0 ? 0 : degree / others, a.seed);
}

struct generator {
  std::string_view form;
  graph (*make)(const arguments&);
};

constexpr std::array generators{
    generator{"regular:n=NODES,degree=DEGREE",
              [](const arguments& a) {
                return random_regular_graph(a.whole("n"), a.whole("degree"), a.seed);
              }},
    generator{"ring:n=NODES[,degree=DEGREE]",
              [](const arguments& a) {
                return ring_graph(a.whole("n"), a.has("degree") ? a.whole("degree") : 2);
              }},
    generator{
        "lattice:shape=ROWSxCOLUMNS[,periodic=true]",
        [](const arguments& a) { return lattice_graph(a.shape("shape"), a.flag("periodic")); }},
    generator{"erdos-renyi:n=NODES,p=PROBABILITY or erdos-renyi:n=NODES,degree=MEAN", erdos_renyi},
    generator{"watts-strogatz:n=NODES,degree=DEGREE,p=PROBABILITY",
              [](const arguments& a) {
                return watts_strogatz_graph(a.whole("n"), a.whole("degree"), a.number("p"), a.seed);
              }},
    generator{"barabasi-albert:n=NODES,m=EDGES_PER_NODE",
              [](const arguments& a) {
                return barabasi_albert_graph(a.whole("n"), a.whole("m"), a.seed);
              }},
    generator{"empty:n=NODES",
              [](const arguments& a) { return graph(a.whole("n"), std::vector<edge>()); }},
    generator{"complete:n=NODES", [](const arguments& a) { return complete_graph(a.whole("n")); }}};

}  // namespace

graph make_graph(const std::string& specification, const graph_file_options& options,
                 std::uint64_t seed) {
  const std::size_t colon = specification.find(':');
  if (const auto named = detail::file_part_in(specification)) {
    graph_file_options reading = options;
    if (!named->part.empty()) reading.part = named->part;
    return read_graph(named->file, reading);
  }
  if (colon == std::string::npos) return read_graph(specification, options);
  for (const auto& [form, make] : generators) {
    if (!form.starts_with(specification.substr(0, colon + 1))) continue;
    require(options.columns.empty() && options.direction != direction::directed,
            "a generated graph is undirected and has no columns");
    return make(arguments(specification, form, seed));
  }
  throw input_error(text(in_quotes(specification), " is neither a file nor a generator:\n",
                         describe_generators()));
}

std::string describe_generators() {
  std::string lines;
  for (const generator& each : generators) lines += text(lines.empty() ? "  " : "\n  ", each.form);
  return lines;
}

}  // namespace rhodes
