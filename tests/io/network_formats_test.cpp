#include "format_samples.hpp"

#include <rhodes/io/read_delays.hpp>

namespace rhodes::test {
namespace {

using detail::text;

std::string gexf_of(const std::string& settings, const std::string& edges) {
  return text("<gexf><graph ", settings, "><nodes><node id='0' label='a'/><node id='1' label='b'/>",
              "</nodes>\n<edges>", edges, "</edges></graph></gexf>");
}

TEST(NetworkFormats, WhatNetworkXAndIgraphWriteIsTheSameGraph) {
  for (const char* name : {"named.gexf", "named.json", "named.net", "igraph.net"})
    EXPECT_EQ(link_set(read(content_of(format_sample(name)))), link_set(named_sample_graph()))
        << name;
}

TEST(NetworkFormats, AttributesGiveValuesAndDelays) {
  const graph topology = named_sample_graph();
  for (const std::string name : {"named.gexf", "named.json", "named.gml", "named.graphml"}) {
    EXPECT_EQ(omega_in(name), sample_omega()) << name;
    EXPECT_REFUSED("has no attribute 'mass'", omega_in(name + ":mass"));
    const std::vector<double> delays =
        read_delays(format_sample(name), topology, {.part = "length"});
    for (index_t e = 0; e < topology.edges(); ++e)
      EXPECT_EQ(delays[e], 10 * topology.edge_at(e).weight) << name;
  }
  const std::string partial = R"({"directed": true, "nodes": [{"id": 0}], "links": [
    {"source": 0, "target": 0, "weight": 2, "km": 3},
 {"source": 0, "target": 0, "weight": 2}]})";
  EXPECT_REFUSED("line 3: the edge has no 'km'", read(partial, {.weight = "km"}));
  EXPECT_EQ(links(read(partial, {.weight = "none"})), "0>0:1 0>0:1 ");
  const scratch_folder folder;
  const std::string gap = folder.write("g", R"({"nodes": [{"id": "Zoë", "omega": 1},
    {"id": "=e", "omega": NaN}], "links": []})");
  EXPECT_REFUSED("line 2: the node's attribute 'omega' is missing",
                 read_values(gap, {.names = {"omega"}, .nodes = &topology}));
}

TEST(NetworkFormats, GexfHasItsOwnDefaults) {
  const std::string two = "<edge source='0' target='1'/><edge source='1' target='1' weight='3'/>";
  EXPECT_EQ(links(read(gexf_of("", two))), "a>b:1 b>a:1 b>b:3 ");
  EXPECT_EQ(links(read(gexf_of("defaultedgetype='directed'", two))), "a>b:1 b>b:3 ");
  EXPECT_EQ(links(read(gexf_of("defaultedgetype='directed'",
                               "<edge source='0' target='1' type='mutual'/>"))),
            "a>b:1 b>a:1 ");
  EXPECT_REFUSED("line 2: this edge changes in time",
                 read(gexf_of("", "<edge source='0' target='1' start='3'/>")));
  EXPECT_REFUSED("line 2: the weight 'x'",
                 read(gexf_of("", "<edge source='0' target='1' weight='x'/>")));
}

TEST(NetworkFormats, PajekHasListsMatricesAndTwoModes) {
  EXPECT_EQ(link_set(read_graph(format_sample("sections.net"), {.on_note = ignore_note})),
            (std::multiset<std::string>{"1>b:1", "1>3:1", "3>4:2", "4>3:2", "1>4:5"}));
  EXPECT_EQ(links(read("*Vertices 3 1\n*Matrix\n0 7\n")), "1>3:7 3>1:7 ");
  EXPECT_EQ(links(read("% c\n*vertices 2\n1 \"a \\\"b\\\"\"\n2 \"&#233;\"\n*Arcs\n1 2 c Red\n")),
            "a \"b\">é:1 ");
  EXPECT_REFUSED("line 3: an edge names '3'", read("*Vertices 2\n*Arcs\n1 3\n"));
  EXPECT_REFUSED("the weight '1,5'", read("*Vertices 2\n*Arcs\n1 2 1,5\n"));
  EXPECT_REFUSED("has 3 entries, but needs 4", read("*Vertices 2\n*Matrix\n0 1\n1\n"));
  EXPECT_REFUSED("second relation", read("*Vertices 2\n*Arcs :1 \"a\"\n1 2\n*Arcs :2\n2 1\n"));
  EXPECT_REFUSED("changes in time", read("*Vertices 2\n*Arcs\n1 2 1 [1-4]\n"));
}

TEST(NetworkFormats, NodeLinkJsonMustSayItsDirection) {
  const std::string d3 = R"({"nodes": [{"name": "a"}, {"name": "b"}],
                             "links": [{"source": 1, "target": 0, "value": 2}]})";
  EXPECT_REFUSED("--directed or --undirected", read_graph(scratch_folder().write("g", d3)));
  EXPECT_EQ(links(read(d3, {.direction = direction::directed})), "b>a:2 ");
  EXPECT_EQ(links(read(R"({"edges": [{"source": [0, 1], "target": ["x", [2]]}],
                           "nodes": [{"id": [0, 1]}, {"id": ["x", [2]]}], "directed": true})")),
            "(0, 1)>('x', (2)):1 ");
  EXPECT_EQ(links(read(R"({"directed": true, "nodes": [{"id": 1}, {"id": 0}],
                           "links": [{"source": 0, "target": 1}]})")),
            "0>1:1 ");
  EXPECT_REFUSED("the weight 'null'", read(R"({"nodes": [], "links": [{"weight": null}]})"));
  EXPECT_REFUSED("not a node-link graph", read(R"({"nodes": [], "adjacency": []})"));
  EXPECT_REFUSED("line 2: the JSON is truncated", read("{\n\"nodes\": [{"));
}

TEST(NetworkFormats, AFileThatClaimsTooMuchIsRefused) {
  EXPECT_REFUSED("neither listed nor joined", read("*Vertices 1000000000\n"));
  EXPECT_REFUSED("more than 64 deep", read("{\"a\": " + copies("[", 1'000'000)));
  EXPECT_REFUSED("more than 64 deep", read("<gexf><graph>" + copies("<nodes><node>", 100'000) +
                                           copies("</node></nodes>", 100'000) + "</graph></gexf>"));
}

TEST(NetworkFormats, RandomGraphsComeBackFromEach) {
  for (int trial = 0; trial < 20; ++trial) {
    const int n = 3 + trial;
    const bool is_directed = trial % 2 == 0;
    const std::vector<double> drawn = random_values(9 * n, trial, n);
    std::string gexf =
        text("<gexf><graph defaultedgetype='", is_directed ? "" : "un", "directed'><nodes>");
    std::string pajek = text("*Vertices ", n, "\n");
    std::string json = text("{\"directed\": ", is_directed ? "true" : "false", ", \"nodes\": [");
    for (int k = 0; k < n; ++k) {
      gexf += text("<node id='", k, "'/>");
      pajek += text(k + 1, " \"", k, "\"\n");
      json += text(k > 0 ? "," : "", "{\"id\": ", k, "}");
    }
    gexf += "</nodes><edges>";
    pajek += is_directed ? "*Arcs\n" : "*Edges\n";
    json += "], \"links\": [";
    std::vector<edge> edges;
    for (int k = 0; k < 9 * n; k += 3) {
      const auto& [source, target, weight] = edges.emplace_back(
          edge{static_cast<int>(drawn[k]), static_cast<int>(drawn[k + 1]), drawn[k + 2] - 1});
      gexf += text("<edge source='", source, "' target='", target, "' weight='", weight, "'/>");
      pajek += text(source + 1, " ", target + 1, " ", weight, "\n");
      json += text(k > 0 ? "," : "", "{\"source\": ", source, ", \"target\": ", target,
                   ", \"weight\": ", weight, "}");
    }
    const graph expected(n, edges, is_directed ? direction::directed : direction::undirected);
    for (const std::string& content : {gexf + "</edges></graph></gexf>", pajek, json + "]}"})
      EXPECT_EQ(links(read(content, {.both_ways = both_ways::twice})), links(expected)) << content;
  }
}

}  // namespace
}  // namespace rhodes::test
