#include "support/checks.hpp"
#include "support/files.hpp"

#include <rhodes/io/read_graph.hpp>
#include <rhodes/io/read_values.hpp>

namespace rhodes::test {
namespace {

std::vector<double> read(const std::string& content, value_file_options options = {}) {
  if (!options.on_note) options.on_note = [](const std::string& /*note*/) {};
  return read_values(scratch_folder().write("values", content), options);
}

TEST(ReadValues, TakesAColumnOrARow) {
  for (const char* content :
       {"0.5\n-2\n", "\xef\xbb\xbfomega\r\n.5\r\n\r\n-2e0", "# hz\n0.5, -2\n", "0,5;-2\n"}) {
    EXPECT_EQ(read(content), (std::vector<double>{0.5, -2})) << content;
  }
  EXPECT_REFUSED("--decimal comma", read("0,5\n1,5\n"));
  EXPECT_REFUSED("line 2: the value 'x' is not a number", read("1\nx\n"));
  EXPECT_REFUSED("line 1: the value 'nan' is not finite", read("nan\n1\n"));
  EXPECT_REFUSED("holds no line", read("omega\n"));
  EXPECT_REFUSED("line 2: the value 'n/a'", read("omega\nn/a\n1\n"));
  EXPECT_REFUSED("line 2: the value in column 1 is missing", read("1\n\"\"\n2\n"));
  EXPECT_REFUSED("'#DIV/0!'", read("1\n#DIV/0!\n"));
  EXPECT_EQ(read("0,5\n-2\n", {.decimal = decimal_mark::comma}), (std::vector<double>{0.5, -2}));
  EXPECT_EQ(read("Omega\n0,5\n-2\n", {.names = {"omega"}}), (std::vector<double>{0.5, -2}));
}

TEST(ReadValues, GoToTheirNodesByName) {
  const graph named = read_graph(sample("named.gml"));
  for (const char* file : {"values.csv", "values.npy", "values.npz", "values.h5", "values.nc"}) {
    EXPECT_EQ(read(content_of(sample(file)), {.names = {"omega"}, .nodes = &named}),
              (std::vector{0.5, 1.5, 2.5, 3.5}))
        << file;
  }
  EXPECT_EQ(read_values(sample("values.h5"), {.part = "other", .nodes = &named})[1], -1.5);

  graph pair(2, {{0, 1}});
  pair.name_nodes(std::vector<index_t>{7, 30});
  const value_file_options omega{.names = {"omega"}, .nodes = &pair};
  for (const char* content :
       {"30 -2\n7 0.5\n", "id,value\n30,-2\n7,0.5\n",
        "Run 7 of 2024\n\nNODE;mass;OMEGA\n;;\n30;1;-2\n7;1;0,5\n", ",0\n30,-2\n7,0.5\n",
        ",omega\n0,0.5\n1,-2\n", "Id,Label,omega\n0,30,-2\n1,7,0.5\n", "omega,mass\n0.5,1\n-2,1\n",
        "# node omega\n30 -2\n7 0.5\n", ",bus,omega\n0,30,-2\n1,7,0.5\n",
        "omega,region\n-2,30\n0.5,7\n", "id,node,omega\n7,30,-2\n30,7,0.5\n",
        "t,omega[30],omega[7]\n0,1,1\n1,-2,0.5\n"}) {
    EXPECT_EQ(read(content, omega), (std::vector{0.5, -2.0})) << content;
  }
  EXPECT_EQ(read("node,y,x\n30,4,2\n7,3,1\n", {.names = {"x", "y"}, .nodes = &pair}),
            (std::vector{1.0, 2.0, 3.0, 4.0}));
  EXPECT_REFUSED(
      "no value for 1 of the 2 nodes, such as '30'; and the graph has no node '31' on line 2",
      read("7 1\n31 2\n", omega));
  EXPECT_REFUSED("names a node twice: '7' on line 3", read("7 1\n30 2\n7 3\n", omega));
  EXPECT_REFUSED("line 3: the value in column 2 ('omega') is missing",
                 read("id,omega\n7,1\n30,\n", omega));
  EXPECT_REFUSED("call the right one 'node'", read("id,name,omega\n7,30,1\n30,7,2\n", omega));
  EXPECT_REFUSED("line 2: the value 'x'", read("id,omega\nn7,x\n30,2\n", omega));
  EXPECT_REFUSED("no column 'omega'", read("node\n7\n30\n", omega));
  EXPECT_REFUSED("('omega') is missing", read("node,omega\n7\n30\n", omega));
  EXPECT_REFUSED("give it a header", read("omega values\n7 1\n30 2\n", omega));
  EXPECT_REFUSED("no column 'omega'", read("node,mass\n7,1\n30,2\n", omega));
  EXPECT_REFUSED("('omega') is missing", read("node,omega\n7,\n30,\n", omega));
  EXPECT_REFUSED("the graph lacks, such as '8' on line 2", read("7 1\n8 3\n30 2\n", omega));
  EXPECT_EQ(read("node,Omega (Hz)\n030,2\n007,1\n", omega), (std::vector{1.0, 2.0}));
  EXPECT_REFUSED("values:COLUMN", read("id,a,b\n7,1,2\n30,1,2\n", omega));
  EXPECT_REFUSED("give it a header", read("7 1\n30 2\n", {.names = {"x", "y"}, .nodes = &pair}));
}

TEST(ReadValues, AGridMayHaveLabelsAlongItsSides) {
  for (const char* content :
       {",0,1,2\n0,1,2,3\n1,4,5,6\n", "0,1,2\n1,2,3\n4,5,6\n", "0,1,2,3\n1,4,5,6\n",
        ";0,1;0,2;0,3\n0,5;1;2;3\n1,5;4;5;6\n", "\"V1\" \"V2\" \"V3\"\n\"1\" 1 2 3\n\"2\" 4 5 6\n",
        ",u\n0,1\n1,2\n2,3\n3,4\n4,5\n5,6\n"}) {
    EXPECT_EQ(read(content, {.names = {"u"}, .shape = {2, 3}}),
              (std::vector{1.0, 2.0, 3.0, 4.0, 5.0, 6.0}))
        << content;
  }
  EXPECT_EQ(read("0,1,2\n4,5,6\n", {.shape = {2, 3}}).size(), 6);
  EXPECT_REFUSED("line 1", read("x,2,3\n4,5,6\n", {.shape = {2, 3}}));
  EXPECT_REFUSED("a row for each cell",
                 read("x,y,u\n0,0,1\n0,1,2\n", {.names = {"u"}, .shape = {2, 1}}));
}

TEST(ReadValues, AnArrayMustHaveTheGridsShape) {
  EXPECT_EQ(read_values(sample("graph_fortran.npy"), {.shape = {4, 4}})[1], 2);
  EXPECT_REFUSED("shape 4 x 3, but one axis or 3 x 4",
                 read_values(sample("graph_edges.npy"), {.shape = {3, 4}}));
  EXPECT_EQ(read("False,TRUE\ntrue,false\n", {.shape = {2, 2}}), (std::vector{0.0, 1.0, 1.0, 0.0}));
  const auto netcdf = [](const char* array) {
    return read_values(sample("values.nc"), {.part = array, .shape = {2, 2}});
  };
  EXPECT_EQ(netcdf("packed"), (std::vector{1.0, 2.0, 3.0, 4.5}));
  EXPECT_REFUSED("has nan at place 1", netcdf("gappy"));
  EXPECT_REFUSED("transpose it", netcdf("turned"));
  EXPECT_REFUSED("has nan at place 3", read_values(sample("table.npy")));
}

}  // namespace
}  // namespace rhodes::test
