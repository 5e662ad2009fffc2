#include "graph_reading.hpp"

namespace rhodes::test {
namespace {

using detail::text;

std::string market(const std::string& rest) { return "%%MatrixMarket matrix " + rest; }

TEST(ReadGraph, RefusesASecondByteOrderMarkOfAnotherEncoding) {
  EXPECT_REFUSED("the encoding changes", read("\xef\xbb\xbf\xfe\xff"
                                              "1 2\n"));
}

TEST(ReadGraph, EveryRouteGivesNodeFourItsThreeInputs) {
  for (const std::string& content : std::vector<std::string>{
           "1 4\n2 4\n3 4\n", "# comment\n\n1\t4\r\n2  4\r\n3\t4", "1,4\r2,4\r3,4\r",
           "\xef\xbb\xbfSource,Target\n1,4\n2,4\n3,4\n,\n", "My graph\n\nTO;FROM\n4;1\n4;2\n4;3\n",
           "a b\n1 4\n2 4\n3 4\n", "\"1\", \"4\",\n2.0, 4,\n3, 4e0,\n",
           std::string("\xff\xfe"
                       "1\0 \0"
                       "4\0\n\0"
                       "2\0 \0"
                       "4\0\n\0"
                       "3\0 \0"
                       "4\0",
                       24),
           market("coordinate pattern general\n4 4 3\n4 1\n4 2\n4 3\n"),
           market("array real general\n4 4\n0\n0\n0\n1\n0\n0\n0\n1\n0\n0\n0\n1\n0\n0\n0\n0\n")}) {
    EXPECT_EQ(links(read(content)), "1>4:1 2>4:1 3>4:1 ") << content;
  }
}

TEST(ReadGraph, MirrorsWhatTheFileDeclaresUnlessToldOtherwise) {
  EXPECT_EQ(links(read(market("coordinate real skew-symmetric\n2 2 1\n2 1 3\n"))), "1>2:3 2>1:-3 ");
  EXPECT_EQ(links(read(market("array real symmetric\n2 2\n1\n.5\n+2e0\n"))),
            "1>1:1 1>2:0.5 2>1:0.5 2>2:2 ");
  EXPECT_EQ(links(read("% sym weighted\n1 2 5 1999\n")), "1>2:5 2>1:5 ");
  EXPECT_EQ(links(read("Source,Target,Type\na,b,Undirected\n")), "a>b:1 b>a:1 ");
  EXPECT_EQ(links(read("% sym\n1 2\n", {.direction = direction::directed})), "1>2:1 ");
  EXPECT_EQ(links(read("1 2\n", {.direction = direction::undirected})), "1>2:1 2>1:1 ");
}

TEST(ReadGraph, OrdersIdsByValueAndKeepsNames) {
  const graph numbered = read("100 9\n10 9\n7 7\n");
  EXPECT_EQ(numbered.node_name(0) + numbered.node_name(3), "7100");
  EXPECT_EQ(links(read("source,target,weight\n\"Doe, \"\"J\"\"\",Zoë Ann,2\n")),
            "Doe, \"J\">Zoë Ann:2 ");
  EXPECT_EQ(links(read("source;target;weight\n1;2;0,5\n")), "1>2:0.5 ");
  EXPECT_EQ(links(read("km,a,b,load\n3,x,y,7\n", {.columns = {"B", "a", "4"}})), "y>x:7 ");
}

TEST(ReadGraph, TellsHeadersFromEdges) {
  EXPECT_EQ(links(read("# DST SRC UNIXTS\n1 2 1082040961\n")), "2>1:1 ");
  EXPECT_EQ(read("A B\nB C\nC 1\n1 2\n").edges(), 4);
  EXPECT_EQ(read("cat dog 1\nto from 3\ndog cat 4\n").edges(), 3);
  EXPECT_REFUSED("a comment or a row", read("source,target\n#a,b\nb,c\n"));
  EXPECT_REFUSED("another decimal mark", read("a;b;1.200\nb;c;0,5\n"));
}

TEST(ReadGraph, SaysWhatItPassedOver) {
  for (const auto& [content, words] : {std::pair{"% sym\n1 2\n2 1\n2 3\n", "count once"},
                                       {"My own graph\nfrom,to\n1,2\n", "for a title"},
                                       {"# Nodes: 5\n1 2\n", "declares 5 nodes"},
                                       {"source,target,year\n1,2,7\n", "is no weight"}}) {
    std::string notes;
    read(content, {.on_note = [&](const std::string& note) { notes += note; }});
    EXPECT_NE(notes.find(words), std::string::npos) << content << notes;
  }
}

TEST(ReadGraph, NamesTheLineAndTheCause) {
  EXPECT_REFUSED("line 3: the row '3' is out of range",
                 read(market("coordinate real general\n2 2 1\n3 1 1\n")));
  EXPECT_REFUSED("ends after 1 of its 2", read(market("coordinate pattern general\n2 2 2\n1 1\n")));
  EXPECT_REFUSED("more entries", read(market("coordinate pattern general\n2 2 1\n1 1\n2 2\n")));
  EXPECT_REFUSED("is square", read(market("coordinate real general\n2 3 0\n")));
  EXPECT_REFUSED("'complex'", read(market("coordinate complex general\n")));
  EXPECT_REFUSED("one triangle", read(market("coordinate pattern symmetric\n2 2 2\n1 2\n2 1\n")));
  EXPECT_REFUSED("out of range",
                 read(market("coordinate real general\n1000000000000 1000000000000 0\n")));
  EXPECT_REFUSED("without an edge",
                 read(market("coordinate real general\n1000000000 1000000000 0\n")));
  EXPECT_REFUSED("line 2: the weight 'nan' is not finite", read("1 2 1\n2 3 nan\n"));
  EXPECT_REFUSED("line 2: expected 3 values", read("1 2 1\n2 3\n"));
  EXPECT_REFUSED("line 2: expected 2 values", read("1 2\n2 3 4\n"));
  EXPECT_REFUSED("--columns", read("0 1 0 1\n1 0 1 0\n"));
  EXPECT_REFUSED("neither a whole number nor a name", read("0 1\n1 2\n0.5 0\n"));
  EXPECT_REFUSED("ends after 1 of the 2 edges", read("# Nodes: 3 Edges: 2\n1 2\n"));
  EXPECT_REFUSED("holds no edges", read(""));
  EXPECT_REFUSED("truncated", read("\x1f\x8b\x08"));
  EXPECT_REFUSED("cannot be read", read("digraph g {\n"));
  EXPECT_REFUSED("cannot open", read_graph("no/such/file"));
}

TEST(ReadGraph, RandomListsComeBackAndDamagedOnesNeverCrash) {
  const random_sequence random{21};
  index_t drawn = 0;
  const auto below = [&](std::size_t bound) {
    return static_cast<std::size_t>(random.uniform(drawn++) * static_cast<double>(bound));
  };
  for (int trial = 0; trial < 300; ++trial) {
    const bool matrix = trial % 2 == 0;
    const std::string gap(1, matrix ? ' ' : " \t,;"[below(4)]);
    std::string content = matrix ? market("coordinate real general\n50 50 9\n") : "";
    std::string expected;
    for (int e = 0; e < 9; ++e) {
      const std::size_t source = 1 + below(50);
      const std::size_t target = 1 + below(50);
      const double weight = random.normal(drawn++);
      content += text(matrix ? target : source, gap, matrix ? source : target, gap, weight,
                      trial % 3 == 0 ? "\r\n" : "\n");
      expected += text(source, ">", target, ":", weight, " ");
    }
    ASSERT_EQ(links(read(content)), expected) << content;
    for (int k = 0; k < 3; ++k) content[below(content.size())] = "\"#%,;\t\n -e.x9"[below(13)];
    try {
      EXPECT_LE(read(content).edges(), 12);
    } catch (const input_error& refused) {
      EXPECT_NE(std::string(refused.what()).find("graph"), std::string::npos);
    }
  }
}

TEST(ReadGraph, PublicFilesHaveTheirKnownCounts) {
  if (!std::filesystem::exists(public_graph(""))) GTEST_SKIP() << public_graph("") << " is absent";
  for (const auto& [name, nodes, entries, sum] : {std::tuple{"chesapeake.mtx", 39, 340, 340.0},
                                                  {"1138_bus.mtx", 1138, 4054, 1460.040268},
                                                  {"Ragusa16.mtx", 24, 81, 113},
                                                  {"comments_full.mtx", 3, 9, 4.497},
                                                  {"wiki-Vote.txt", 7115, 103689, 103689},
                                                  {"out.opsahl-powergrid", 4941, 13188, 13188},
                                                  {"marvel-unimodal-edges.csv", 327, 9891, 216765},
                                                  {"github_edges.csv", 37700, 289003, 289003},
                                                  {"tvb76_weights.txt", 76, 1560, 2988.845662},
                                                  {"tvb76_tract_lengths.txt", 76, 5402, 403394.745},
                                                  {"quakers-network.graphml", 96, 324, 324},
                                                  {"cora_adj.npz", 2708, 13264, 2708}}) {
    const graph_summary counts = read(content_of(public_graph(name))).summary();
    EXPECT_EQ(counts.nodes, nodes) << name;
    EXPECT_EQ(counts.entries, entries) << name;
    // The sums are known to nine digits, but Cora's weights are floats.
    EXPECT_NEAR(counts.weight_sum, sum,
                sum * (std::string_view(name).ends_with(".npz") ? 0x1p-24 : 1e-9))
        << name;
  }
}

}  // namespace
}  // namespace rhodes::test
