#include "graph_reading.hpp"

#include <zlib.h>

#include <chrono>
#include <map>

namespace rhodes::test {
namespace {

using detail::text;
using entries = std::map<std::pair<std::string, std::string>, double>;

entries entries_of(const graph& topology) {
  entries all;
  topology.for_each_link([&](index_t /*number*/, int source, int target, double weight) {
    all[{topology.node_name(source), topology.node_name(target)}] += weight;
  });
  return all;
}

std::string gzipped(const std::string& content) {
  const scratch_folder folder;
  gzFile file = gzopen((folder / "packed").c_str(), "wb");
  gzwrite(file, content.data(), content.size());
  gzclose(file);
  return folder.read("packed");
}

std::string repeated(const std::string& piece, int times) {
  std::string all;
  for (int k = 0; k < times; ++k) all += piece;
  return all;
}

std::string npy_of(const std::string& shape, const std::vector<double>& values) {
  const std::string header = "{'descr': '<f8', 'fortran_order': False, 'shape': " + shape + "}\n";
  return std::string("\x93NUMPY\x01\0", 8) + static_cast<char>(header.size()) + '\0' + header +
         std::string(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(double));
}

TEST(GraphFormats, WhatOtherLibrariesWriteIsTheSameGraph) {
  int count = 0;
  for (const auto& file : std::filesystem::directory_iterator(sample(""))) {
    const std::string name = file.path().filename();
    if (!name.starts_with("graph") && !name.starts_with("named")) continue;
    std::vector<std::string> n{"0", "1", "2", "3"};
    if (name.starts_with("graph.mtx")) n = {"1", "2", "3", "4"};
    if (name.starts_with("named")) n = {"Zoë", "a, b", "<c&d>", "=e"};
    const entries expected{
        {{n[1], n[0]}, 2}, {{n[2], n[1]}, 0.5}, {{n[0], n[3]}, 3}, {{n[3], n[2]}, 1}};
    // By content, under a name that says nothing.
    EXPECT_EQ(entries_of(read(content_of(file))), expected) << name;
    ++count;
  }
  EXPECT_EQ(count, 23);
}

TEST(GraphFormats, WhatCouldBeAMatrixOrEdgesNamesTheOptionThatSettlesIt) {
  for (const std::string& content :
       {std::string("0 1 5\n1 2 6\n2 0 7\n"), npy_of("(3, 3)", {0, 1, 5, 1, 2, 6, 2, 0, 7})}) {
    EXPECT_REFUSED("--graph-form matrix or --graph-form edges", read(content));
    EXPECT_EQ(links(read(content, {.form = graph_form::edges})), "0>1:5 1>2:6 2>0:7 ");
    EXPECT_EQ(read(content, {.form = graph_form::matrix}).summary().weight_sum, 24);
  }
  EXPECT_EQ(links(read("0 0.5\n0 0\n")), "1>0:0.5 ");
  EXPECT_EQ(links(read("# FromNodeId ToNodeId\n0 1\n1 0\n")), "0>1:1 1>0:1 ");
  EXPECT_REFUSED("--decimal point", read("source;target;weight\na;b;1.200\nb;c;900\n"));
  EXPECT_EQ(links(read("source;target;weight\na;b;1.200\n", {.decimal = decimal_mark::point})),
            "a>b:1.2 ");
}

TEST(GraphFormats, ListsComeInManyDialects) {
  for (const char* indexed :
       {",0,1\n0,5,6\n1,6,7\n2,7,5\n", "\"V1\" \"V2\"\n\"1\" 5 6\n\"2\" 6 7\n\"3\" 7 5\n"})
    EXPECT_EQ(links(read(indexed)), "5>6:1 6>7:1 7>5:1 ");
  EXPECT_EQ(links(read("% bip unweighted\n1 1\n")), "left 1>right 1:1 right 1>left 1:1 ");
  EXPECT_EQ(links(read("source,target,note\na,b,\"two\nlines\"\nb,c,\n")), "a>b:1 b>c:1 ");
  EXPECT_EQ(links(read("%%MatrixMarket matrix coordinate real hermitian\n2 2 1\n2 1 1.5D+01\n")),
            "1>2:15 2>1:15 ");
  EXPECT_EQ(links(read(gzipped("7 8\n8 ") + gzipped("9\n9 7\n"))), "7>8:1 8>9:1 9>7:1 ");
  for (const char* large : {"2000000000", "9000000000000000001"})
    EXPECT_EQ(read(text(large, " 10\n9 10\n10 9\n")).node_name(2), large);
}

TEST(GraphFormats, DeclaredNodesStayAndMixedEdgesActAsDeclared) {
  const std::string xml =
      R"(<graphml><key id="k" for="edge" attr.name="km" attr.type="int"><default>4</default></key>
      <graph edgedefault="undirected"><node id="10"/><node id="9"/><node id="11"/>
      <edge source="9" target="10"/><edge source="9" target="9" directed="true"><data key="k">2</data></edge>
      </graph></graphml>)";
  EXPECT_EQ(links(read(xml, {.weight = "km"})), "9>10:4 10>9:4 9>9:2 ");
  EXPECT_EQ(read(xml).node_name(2), "11");
  EXPECT_EQ(
      links(read(
          "Creator \"x\"\ngraph\n[\nedge [source 1 target 2 value 3]\nnode [id 2] node [id 1]]")),
      "1>2:3 2>1:3 ");
}

TEST(GraphFormats, ADamagedFileIsRefusedWithItsLineAndCause) {
  const std::string xml = content_of(sample("named.graphml"));
  const std::string packed = gzipped(repeated("1 2\n", 100));
  EXPECT_REFUSED("graph, line 6: the XML is truncated", read(xml.substr(0, xml.find("a, b"))));
  EXPECT_REFUSED("line 2: an edge names '7'",
                 read("graph [ node [ id 1 ]\nedge [ source 1 target 7 ] ]"));
  EXPECT_REFUSED("line 2: the file ends within the list 'node'", read("graph [\nnode [ id 1"));
  EXPECT_REFUSED("line 3: the table ends after 3 rows of 4", read(repeated("0 1 0.5 0\n", 3)));
  EXPECT_REFUSED("line 2: this is not a text file", read(std::string("1 2\n\0\0", 6)));
  EXPECT_REFUSED("is truncated", read(packed.substr(0, packed.size() - 3)));
  EXPECT_REFUSED("is corrupt", read(packed.substr(0, packed.size() - 8) + "12345678"));
  EXPECT_REFUSED("is truncated", read(npy_of("(4, 4)", {1, 2})));
  EXPECT_REFUSED("truncated or corrupt", read(content_of(sample("graph_csr.npz")).substr(0, 600)));
  EXPECT_REFUSED("truncated or corrupt", read(content_of(sample("graph.h5")).substr(0, 1000)));
}

TEST(GraphFormats, AFileThatClaimsTooMuchIsRefusedQuickly) {
  const std::string bomb =
      repeated(gzipped(repeated("1 2                            \n", 1 << 17)), 2500);
  const auto began = std::chrono::steady_clock::now();
  EXPECT_REFUSED("200 times its size", read(bomb));
  EXPECT_REFUSED("too many for this machine", read(npy_of("(1000000000000, 1000000000000)", {})));
  EXPECT_REFUSED("more than 64 deep", read("graph [" + repeated(" a [", 1'000'000)));
  EXPECT_REFUSED("more than 64 deep", read("<graphml>" + repeated("<graph><node id='a'>", 100'000) +
                                           repeated("</node></graph>", 100'000) + "</graphml>"));
  EXPECT_LT(std::chrono::steady_clock::now() - began, std::chrono::seconds(10));
}

TEST(GraphFormats, RandomGraphsComeBackFromEveryForm) {
  for (int trial = 0; trial < 20; ++trial) {
    const index_t n = 4 + trial;
    std::vector<double> a = random_values(n * n, trial, 7);
    entries expected;
    std::string dense;
    std::string gml = "graph [ directed 1\n";
    std::string xml = "<graphml><key id='w' attr.name='weight'/><graph edgedefault='directed'>";
    for (index_t node = n - 1; node >= 0; --node) {
      gml += text("node [ id ", node, " ]\n");
      xml += text("<node id='", node, "'/>");
    }
    const char* gap = trial % 2 == 0 ? "," : " ";
    for (index_t k = 0; k < n * n; ++k) {
      if (a[k] < 4) a[k] = 0;
      dense += text(a[k], k % n == n - 1 ? "\n" : gap);
      if (a[k] == 0) continue;
      expected[{text(k % n), text(k / n)}] = a[k];
      gml += text("edge [ source ", k % n, " target ", k / n, " weight ", a[k], " ]\n");
      xml += text("<edge source='", k % n, "' target='", k / n, "'><data key='w'>", a[k],
                  "</data></edge>");
    }
    for (const std::string& content :
         {dense, gml + "]", xml + "</graph></graphml>", npy_of(text("(", n, ", ", n, ")"), a)}) {
      const graph found = read(trial % 3 == 0 ? gzipped(content) : content);
      EXPECT_EQ(entries_of(found), expected);
      EXPECT_EQ(found.node_name(n - 1), text(n - 1));
    }
  }
}

TEST(GraphFormats, ALongListLosesNoLineBetweenItsBlocks) {
  for (const char* ending : {"\n", "\r\n", "\r"}) {
    std::string content;
    for (int e = 0; e < 100'000; ++e)
      content += text(e < 50'000 ? "" : "n", e, " ", e % 1000, ending);
    const graph found = read(content);
    ASSERT_EQ(found.edges(), 100'000);
    for (index_t e = 0; e < found.edges(); ++e)
      ASSERT_EQ(found.node_name(found.edge_at(e).target), text(e % 1000));
    EXPECT_REFUSED("line 100001:", read(content + "1 2 3"));
  }
}

}  // namespace
}  // namespace rhodes::test
