#include "support/checks.hpp"
#include "support/files.hpp"

#include <rhodes/io/read_delays.hpp>

namespace rhodes::test {
namespace {

using numbers = std::vector<double>;

class ReadDelays : public ::testing::Test {
 protected:
  numbers read(const std::string& content, const std::string& part = "") {
    notes.clear();
    return read_delays(
        folder.write("delays", content), topology,
        {.part = part, .on_note = [this](const std::string& note) { notes += note; }});
  }

  scratch_folder folder;
  graph topology{3, {{0, 1}, {2, 0}, {1, 1}, {1, 2}}};
  std::string notes;
};

TEST_F(ReadDelays, TakesEntryIJForTheEdgeFromJToI) {
  const numbers expected{4, 3, 0, 8.5};
  EXPECT_EQ(read("1 2 3\n4 0 6\n7 8.5 9\n"), expected);
  EXPECT_EQ(notes, "");
  EXPECT_EQ(read("\xef\xbb\xbf"
                 "1;2;3\r\n4;0;6\r\n7;8,5;9\r\n\r\n"),
            expected);
  EXPECT_EQ(read("%%MatrixMarket matrix coordinate real general\n3 3 3\n2 1 4\n1 3 3\n3 2 8.5\n"),
            expected);
  EXPECT_EQ(read("4\n3\n0\n8.5\n"), expected);
  EXPECT_EQ(read("source,target,weight,length\n0,1,1,4\n2,0,1,3\n1,1,1,0\n1,2,1,8.5\n", "length"),
            expected);
  EXPECT_EQ(read("0 0 0\n0 0 0\n0 0 0\n"), numbers(4));
  EXPECT_NE(notes.find("3 edges between two nodes have no delay"), std::string::npos);
}

TEST_F(ReadDelays, MatchesAListOfEdgesByTheirEnds) {
  const std::string rows = "1,2,8.5\n1,1,0\n0,1,4\n";
  EXPECT_EQ(read("source,target,length\n2,0,3\n" + rows, "length"), (numbers{4, 3, 0, 8.5}));
  EXPECT_EQ(read("2,0,3\n" + rows, "3"), (numbers{4, 3, 0, 8.5}));
  EXPECT_REFUSED("no row for the edge from node 2 to node 0",
                 read("source,target,length\n0,2,3\n" + rows, "length"));
  EXPECT_REFUSED("it lists 5 edges", read("source,target,length\n2,0,3\n2,1,1\n" + rows, "length"));
  EXPECT_EQ(read("id,length\n0,4\n1,3\n2,0\n3,8\n", "length"), (numbers{4, 3, 0, 8}));
  EXPECT_NE(notes.find("in the order that the graph lists them"), std::string::npos);
  topology = {3, {{0, 1}, {2, 0}, {0, 1}}, direction::undirected};
  EXPECT_EQ(read("source,target,length\n0,2,3\n1,0,5\n0,1,6\n", "length"), (numbers{5, 3, 6}));
  EXPECT_REFUSED("line 2: the weight 'far'", read("from,to,km\n0,2,far\n1,0,5\n0,1,6\n", "km"));
  EXPECT_REFUSED("could be a matrix, or list the edges", read("0 1 5\n0 2 3\n0 1 6\n"));
  topology = {3, {{0, 1}, {2, 0}}, direction::undirected};
  EXPECT_EQ(read("from,to,km\n0,2,3\n2,0,3\n1,0,5\n0,1,5\n", "km"), (numbers{5, 3}));
}

TEST_F(ReadDelays, MatchesNodesByName) {
  topology.name_nodes(std::vector<std::string>{"a", "b", "c"});
  EXPECT_EQ(read(",c,a,b\nc,9,7,8.5\na,3,1,2\nb,6,4,0\n"), (numbers{4, 3, 0, 8.5}));
  EXPECT_REFUSED("the graph has no node 'd'", read(",d,a,b\nd,9,7,8\na,3,1,2\nb,6,4,0\n"));
  read("1 2 3\n4 0 6\n7 8.5 9\n");
  EXPECT_NE(notes.find("it names no nodes"), std::string::npos);
  EXPECT_EQ(read("%%MatrixMarket matrix coordinate real general\n3 3 3\n2 1 4\n1 3 3\n3 2 8.5\n"),
            (numbers{4, 3, 0, 8.5}));
  EXPECT_NE(notes.find("it names no nodes"), std::string::npos);
}

TEST_F(ReadDelays, RefusesWhatIsNoDelayOrHasTheWrongShape) {
  EXPECT_REFUSED("delays: the delay from node 1 to node 0 is -2, which is negative",
                 read("1 -2 3\n4 0 6\n7 8 9\n"));
  EXPECT_REFUSED("from node 2 to node 0 is -3", read("4\n-3\n0\n8.5\n"));
  EXPECT_REFUSED("the matrix is 2 by 2, but the graph has 3 nodes", read("1 2\n3 4\n"));
  EXPECT_REFUSED("must be a 3 by 3 matrix", read("1 2 3\n4 5 6\n"));
  EXPECT_REFUSED("must be a 3 by 3 matrix", read("5 2 3\n4 5 6\n7 8 9\n1 2 3\n"));
  EXPECT_REFUSED("must be a 3 by 3 matrix", read("1 2\n4 5\n7 8\n1 2\n"));
  EXPECT_REFUSED("holds 3 values", read("1\n2\n3\n"));
  EXPECT_REFUSED("line 2", read("1 2 3\n4 nan 6\n7 8 9\n"));
  EXPECT_REFUSED("delays", read(""));
}

}  // namespace
}  // namespace rhodes::test
