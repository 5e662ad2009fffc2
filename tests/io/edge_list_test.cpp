// Edge lists as people and other programs write them.
#include "graph_reading.hpp"

namespace rhodes::test {
namespace {

using detail::text;

graph as_file_says(const std::string& content, graph_file_options options = {}) {
  options.on_note = [](const std::string& /*note*/) {};
  return read_graph(scratch_folder().write("graph", content), options);
}

TEST(EdgeList, NeedsItsDirection) {
  for (const char* content : {"0 1 {}\n1 2 {}\n", "source,target\na,b\nb,c\n", "1 2 3\n2 1 4\n"})
    EXPECT_REFUSED("--directed or --undirected", as_file_says(content)) << content;
  EXPECT_REFUSED("--directed or --undirected", read_graph(sample("graph_edges.npy")));
  for (const char* content : {"# Directed graph\n1 2\n", "% asym unweighted\n1 2\n",
                              "Source,Target,Type\n1,2,Directed\n"})
    EXPECT_EQ(links(as_file_says(content)), "1>2:1 ") << content;
  EXPECT_EQ(links(as_file_says("1 2\n2 1\n3 3\n")), "1>2:1 2>1:1 3>3:1 ");
}

TEST(EdgeList, AnUndirectedEdgeThatIsListedBothWaysCountsOnce) {
  const graph_file_options undirected{.direction = direction::undirected};
  EXPECT_EQ(links(read("# Undirected graph\n5 6\n6 5\n7 6\n6 7\n")), "5>6:1 6>5:1 7>6:1 6>7:1 ");
  EXPECT_EQ(read("5 6\n6 5\n6 7\n", undirected).edges(), 2);
  EXPECT_EQ(links(read("0 0.5\n0.5 0\n", undirected)), "1>0:0.5 0>1:0.5 ");
  EXPECT_EQ(read("% sym positive\n5 6\n6 5\n").edges(), 2);
  EXPECT_REFUSED("different weights", read("a b 2\nb a 3\n", undirected));
  const char* partly = "a b 2\nb a 2\nb c 3\n";
  EXPECT_REFUSED("--both-ways once", read(partly, undirected));
  for (const auto& [rule, edges] : {std::pair{both_ways::once, 2}, {both_ways::twice, 3}})
    EXPECT_EQ(read(partly, {.direction = direction::undirected, .both_ways = rule}).edges(), edges);
}

TEST(EdgeList, FindsTheWeightUnderAnyName) {
  const std::string rows = "7,8,0.5\n8,9,6\n9,4,2\n4,7,3\n";
  for (const char* heading :
       {"", "SOURCE,TARGET,Weights\n", "origin,destination,passengers\n", "i,j,K\n",
        "from_bus,to_bus,Weight (MW)\n", "from,to,weight\n,,[kA]\n", "from,to,flow\n-,-,MW\n",
        "Lines of 2031,,\n,,\nleft,right,load\n", "Ends,,Load\nsource,target,w\n",
        "Rows,4,12\n\nsource,target,weight\n"})
    EXPECT_EQ(links(read(heading + rows)), "7>8:0.5 8>9:6 9>4:2 4>7:3 ") << heading;
  for (const char* content :
       {"\"\",\"V1\",\"V2\",\"V3\"\n\"1\",7,8,5\n\"2\",8,9,6\n", "id,a,b,n\n1,7,8,5\n2,8,9,6\n",
        "w,to,from\n5,8,7\n6,9,8\n", ",,from,to,w\n,,7,8,5\n,,8,9,6\n", "7|8|5\n8|9|6\n",
        "7 8 {'time': 3, 'Weight': 5}\n8 9 {'Weight': 6}\n"})
    EXPECT_EQ(links(read(content)), "7>8:5 8>9:6 ") << content;
  EXPECT_EQ(links(read("1 2 2\n2 3 3\n3 4 4\n4 1 5\n")), "1>2:2 2>3:3 3>4:4 4>1:5 ");
}

TEST(EdgeList, AColumnThatMayBeNoWeightIsRefused) {
  for (const char* content :
       {"0,20,21\n1,21,22\n2,22,23\n3,23,20\n", "Our own graph\n0 0 1\n1 1 2\n2 2 3\n3 3 0\n",
        "1 2 1300000007\n2 3 1300000100\n", "1 2 1300000007000\n2 3 1300000100000\n",
        "1300000007 1 2\n1300000100 2 3\n", "a b 1999\nb c 2004\n", "a b 20240131\nb c 20240201\n",
        "a b 0\nb c 1\nc d 2\n", "source,target,length\na,b,3\n", "from,to,r,x\na,b,3,4\n",
        "1 2 {'capacity': 3}\n", "a binds b\nb binds c\n", "target,weight\na,1\nb,2\n"})
    EXPECT_REFUSED("--columns", read(content)) << content;
  EXPECT_EQ(links(read("a b 1999\n", {.weight = "none"})), "a>b:1 ");
  EXPECT_EQ(links(read("a b 1999\n", {.weight = "3"})), "a>b:1999 ");
  EXPECT_EQ(links(read("source,target,timestamp\na,b,17\n")), "a>b:1 ");
  EXPECT_REFUSED("no edge with an attribute 'km'", read("1 2 {'weight': 3}\n", {.weight = "km"}));
}

TEST(EdgeList, AHeaderOfWordsIsNoEdge) {
  for (const char* header : {"protein1,protein2\n", "GENE_A,GENE_B\n", "Sender,Receiver\n", "u,v\n",
                             "Contacts,\nperson 1,person 2\n", "V1,V2\n", "0,1\n", ""})
    EXPECT_EQ(links(read(text(header, "ab,cd\ncd,ef\n"))), "ab>cd:1 cd>ef:1 ") << header;
  EXPECT_EQ(read("node1 node2\nnode3 node4\nnode4 node2\n").edges(), 3);
  EXPECT_EQ(links(read(",p,q\n0,ab,cd\n1,cd,ef\n")), "ab>cd:1 cd>ef:1 ");
  EXPECT_EQ(links(read("| from | to |\n|---|---|\n| ab | cd |\n")), "ab>cd:1 ");
  EXPECT_REFUSED("its header may be an edge", read("start,end\nstart,ab\nab,end\n"));
  EXPECT_EQ(read("SOX1 SOX2\nMYC SOX2\n").edges(), 2);
  for (const char* doubtful :
       {"hunter,prey\nfox,hare\nowl,hare\n", "0,1\n5,6\n6,7\n7,5\n",
        "0,1,2\n0,1,0.5\n1,2,1.5\n2,3,1.5\n3,0,2.5\n", "Run 7\n7 8\n8 9\n9 7\n"}) {
    EXPECT_REFUSED("--header yes or --header no", read(doubtful)) << doubtful;
    EXPECT_EQ(read(doubtful, {.header = true}).edges() + 1,
              read(doubtful, {.header = false}).edges());
  }
}

TEST(EdgeList, LosesNoDamagedRow) {
  EXPECT_REFUSED("line 2: the weight 'lots'", read("a,b,n\np,q,lots\nr,s,2\ns,t,3\n"));
  EXPECT_REFUSED("line 1: the weight 'lots'", read("p,q,lots\nq,s,2\ns,t,3\n"));
  EXPECT_REFUSED("line 1: the weight in column 3 is missing", read("p,q,\nr,s,2\ns,t,3\n"));
  EXPECT_REFUSED("line 3: the target 'NA'", read("1,2\n2,3\n3,NA\n"));
  EXPECT_REFUSED("line 4: this looks like a row of totals",
                 read("i,j,w\n1,2,3\n2,3,4\nTotal,5,7\n"));
  EXPECT_REFUSED("line 2: expected 2 values", read("from,to\n1,2,3\n"));
}

TEST(EdgeList, NamesStayAsTheyAreWritten) {
  const graph codes = read("from,to\n10115,01067\n01067,1067\n");
  EXPECT_EQ(codes.node_names(), (std::vector<std::string>{"1067", "01067", "10115"}));
  EXPECT_EQ(links(read("from,to\nZo\u00eb,b\nb,Zoe\u0308\n")), "Zo\u00eb>b:1 b>Zo\u00eb:1 ");
  EXPECT_EQ(links(read("from,to\n\x8a\x80,Zo\xeb\n")), "\u0160\u20ac>Zo\u00eb:1 ");
  EXPECT_EQ(links(read(std::string("\xfe\xff\0\xeb\0,\0b", 8))), "\u00eb>b:1 ");
}

TEST(EdgeList, ADynamicOneEndsWithTheEdgesThatRemain) {
  const graph read_back =
      read("% sym dynamic\n1 2 +1 10\n2 1 -1 30\n2 3 1 50\n2 3 -1 40\n3 4 1 5\n");
  EXPECT_EQ(links(read_back), "2>3:1 3>2:1 3>4:1 4>3:1 ");
  EXPECT_EQ(read_back.nodes(), 4);
  EXPECT_EQ(links(read("% asym signed\n1 2 -1\n")), "1>2:-1 ");
  EXPECT_REFUSED("line 2: in a dynamic list", read("% asym dynamic\n1 2 3\n"));
}

TEST(DenseMatrix, MayLeaveItsZerosEmpty) {
  EXPECT_EQ(links(read(",p,q,r\np,,4,\nq,,,5\nr,6,,\n")), "q>p:4 r>q:5 p>r:6 ");
  EXPECT_EQ(links(read("area\t10\t20\n10\t\t4\n20\t0\t\n")), "20>10:4 ");
  EXPECT_REFUSED("line 2: a value is missing", read(",p,q,r\np,0,4,\nq,0,0,5\nr,6,0,0\n"));
}

}  // namespace
}  // namespace rhodes::test
