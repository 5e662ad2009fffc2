// A file's labels say where its values belong. write_label_samples.py makes the binary files.
#include "format_samples.hpp"

#include <rhodes/io/read_delays.hpp>
#include <rhodes/io/read_table.hpp>

namespace rhodes::test {
namespace {

using numbers = std::vector<double>;

std::filesystem::path labelled(const std::string& name) { return sample("labels/" + name); }

numbers values_in(const std::string& content, value_file_options options) {
  options.on_note = ignore_note;
  return read_values(scratch_folder().write("values", content), options);
}

numbers delays_in(const std::string& content, const graph& topology, const std::string& part) {
  return read_delays(scratch_folder().write("delays", content), topology,
                     {.part = part, .on_note = ignore_note});
}

numbers table_in(const std::string& content, date_form dates = date_form::automatic) {
  return read_table(scratch_folder().write("table", content),
                    {.on_note = ignore_note, .dates = dates})
      .values;
}

TEST(Labels, CoordinatesNameAMatrixsNodes) {
  EXPECT_EQ(link_set(read_graph(labelled("matrix.nc"))),
            link_set(read(",a,b,c\na,0,1,0\nb,0,0,2\nc,3,0,0\n")));
  EXPECT_EQ(read_delays(labelled("matrix.nc"), read("from,to\na,c\nc,b\nb,a\n"), {.part = "A"}),
            (numbers{3, 2, 1}));
}

TEST(Labels, AnyArrayMayNameTheNodes) {
  const graph buses = read("from,to\n3,1\n1,2\n");
  const value_file_options x{.names = {"x"}, .nodes = &buses, .on_note = ignore_note};
  EXPECT_EQ(read_values(labelled("bus.npz"), x), (numbers{10, 20, 30}));
  EXPECT_REFUSED("call the right one 'node'", read_values(labelled("two_ids.npz"), x));
  const graph others = read("from,to\n4,1\n1,2\n");
  EXPECT_REFUSED("names 2 of the 3 nodes",
                 read_values(labelled("bus.npz"), {.names = {"x"}, .nodes = &others}));
}

TEST(Labels, DelaysFindTheirEdgesUnderAnyHeader) {
  const graph path = read("from,to\nb,a\na,c\n");
  const numbers expected{0.2, 0.7};
  for (const char* content :
       {"von,nach,km,delay\na,c,5,0.7\nb,a,6,0.2\n", "km,nach,von,delay\n5,c,a,0.7\n6,a,b,0.2\n",
        "edge,delay\na->c,0.7\nb->a,0.2\n", "edge,delay\na-c,0.7\nb-a,0.2\n",
        ",delay\n\"('a', 'c')\",0.7\n\"('b', 'a')\",0.2\n", "id,km,delay\n0,6,0.2\n1,5,0.7\n",
        "link,km,delay\na->c,5,0.7\nb->a,6,0.2\n"})
    EXPECT_EQ(delays_in(content, path, "delay"), expected) << content;
  EXPECT_EQ(delays_in("a c 5 0.7\nb a 6 0.2\n", path, "4"), expected);
  EXPECT_EQ(delays_in("id,delay\na->c,0.7\nb->a,0.2\n", path, ""), expected);
  EXPECT_EQ(delays_in("1 3 50 0.7\n2 1 60 0.2\n", read("from,to\n2,1\n1,3\n"), "4"), expected);
  EXPECT_EQ(read_delays(labelled("edges.npz"), path, {.part = "delay"}), expected);
  for (const char* name : {"edge_index.npz", "edge_pairs.npz"}) {
    EXPECT_EQ(read_delays(labelled(name), read("from,to\n2,1\n1,3\n3,2\n"), {.part = "delay"}),
              (numbers{0.2, 0.7, 0.5}));
  }
  EXPECT_REFUSED("no row for the edge", delays_in("edge,delay\na->c,1\nb->c,2\n", path, "delay"));
}

TEST(Labels, ACoordinateIsAnInputAndItsTimesAreYears) {
  const data_table series = read_table(labelled("series.nc"), {.on_note = ignore_note});
  EXPECT_EQ(series.names, (std::vector<std::string>{"time", "co2"}));
  EXPECT_EQ(series.is_dated, (std::vector{true, false}));
  EXPECT_NEAR(series.values[2], table_in("date\n2020-01-05\n")[0], 1e-10);
  const auto time = [](const char* name, date_form dates = date_form::automatic) {
    return read_table(labelled("clocks.nc"),
                      {.columns = {name}, .on_note = ignore_note, .dates = dates})
        .values[0];
  };
  EXPECT_NEAR(time("julian"), table_in("date\n1948-01-01\n")[0], 1e-10);
  EXPECT_EQ(time("model"), 2002);
  EXPECT_REFUSED("--dates numbers", time("months"));
  EXPECT_EQ(time("months", date_form::numbers), 1);
}

TEST(Labels, ASmallSquareBelowMadeUpNamesMayBeAMatrix) {
  for (const char* content : {"\"\",\"V1\",\"V2\",\"V3\"\n\"1\",0,1,1\n\"2\",1,0,1\n\"3\",1,1,0\n",
                              "V1,V2,V3\n0,1,1\n1,0,1\n1,1,0\n", "X1,X2\n0,1\n1,0\n",
                              "0,1,2\n0,4,2\n4,0,3\n2,3,0\n", "0,1\n0,5\n5,0\n"}) {
    EXPECT_REFUSED("--graph-form", read(content)) << content;
    const graph matrix = read(content, {.form = graph_form::matrix});
    EXPECT_EQ(matrix.edges(), matrix.nodes() * (matrix.nodes() - 1)) << content;
  }
  EXPECT_EQ(links(read("V1,V2\n0,0.5\n1.5,0\n")), "V2>V1:0.5 V1>V2:1.5 ");
  EXPECT_EQ(links(read("0,1\n1,2\n2,0\n")), "0>1:1 1>2:1 2>0:1 ");
  EXPECT_EQ(links(read(",V1,V2,V3\n1,7,8,0.5\n2,8,9,2\n3,9,7,3\n")), "7>8:0.5 8>9:2 9>7:3 ");
}

TEST(Labels, DatesMayLookLikeNumbers) {
  const numbers months = table_in("date,y\n2020-01,1.5\n2020-02,2\n");
  for (const char* content :
       {"date,y\n01.2020,1.5\n02.2020,2\n", "Datum;y\n01.2020;1,5\n02.2020;2\n",
        "month,y\n012020,1.5\n022020,2\n"})
    EXPECT_EQ(table_in(content), months) << content;
  EXPECT_EQ(table_in("date\n05012020\n25012020\n"), table_in("date\n2020-01-05\n2020-01-25\n"));
  EXPECT_REFUSED("--dates day-first", table_in("date\n05012020\n06012020\n"));
  EXPECT_REFUSED("--dates day-first", table_in("tag\n05012020\n25012020\n"));
  EXPECT_EQ(table_in("tag\n05012020\n", date_form::month_first), table_in("date\n2020-05-01\n"));
  for (const char* content : {"date\n2020.01\n2020.02\n2020.03\n", "date\n050120\n150120\n"})
    EXPECT_REFUSED("--dates numbers", table_in(content)) << content;
  EXPECT_EQ(table_in("date\n01.2020\n", date_form::numbers), numbers{1.202});
  EXPECT_EQ(table_in("time\n1.2020\n2.2020\n"), (numbers{1.202, 2.202}));
  EXPECT_EQ(table_in("date\n2020.04\n2020.12\n2020.21\n"), (numbers{2020.04, 2020.12, 2020.21}));
}

TEST(Labels, NoEdgeIsATitleAndNoFootnoteAnEdge) {
  for (const char* content : {"a b c d\nb c\nc d\n", "a b 2\nb c\nc d\n", "a x y\nb c\nc d\n",
                              "ann eve bob\nbob kim\nkim joe\n", "ann eve joe\nbob kim\nkim liz\n"})
    EXPECT_REFUSED("line 1: this may be a title", read(content)) << content;
  for (const char* footer :
       {"\nSource: ONS,2020\n", "Source: ONS,2020\n", "\nOur survey,2020\n", "ONS,2020\n"})
    EXPECT_REFUSED("may be a footnote", read(std::string("from,to\na,b\nb,c\n") + footer))
        << footer;
  EXPECT_REFUSED("may be a footnote", read("1,2\n2,3\n3,1\nONS,2020\n"));
  EXPECT_EQ(read("from,to\na,b\nb,c\nc,1\n").edges(), 3);
  for (const char* content : {"Friends at our school\nann bob\nbob kim\n",
                              "from,to\na,b\n\nNew York,Boston\n", "from,to\na,b\n\nsource,c\n"})
    EXPECT_EQ(read(content).edges(), 2) << content;
}

TEST(Labels, AGridStartsAtItsLowestLabels) {
  const value_file_options u{.names = {"u"}, .shape = {2, 3}};
  const numbers expected{1, 2, 3, 4, 5, 6};
  for (const char* content :
       {",0,1,2\n1,4,5,6\n0,1,2,3\n", ",2,1,0\n0,3,2,1\n1,6,5,4\n", "V3,V2,V1\n3,2,1\n6,5,4\n",
        ";0,3;0,2;0,1\n1,5;6;5;4\n0,5;3;2;1\n", ",u\n5,6\n4,5\n3,4\n2,3\n1,2\n0,1\n"})
    EXPECT_EQ(values_in(content, u), expected) << content;
  EXPECT_EQ(read_values(labelled("grid.nc"), u), expected);
  EXPECT_EQ(values_in(",0,1\n1,3,4\n0,1,2\n1,7,8\n0,5,6\n", {.names = {"u", "v"}, .shape = {2, 2}}),
            (numbers{1, 2, 3, 4, 5, 6, 7, 8}));
  EXPECT_REFUSED("neither ascend nor descend", values_in(",1,2,0\n0,2,3,1\n1,5,6,4\n", u));
}

TEST(Labels, RowsMayNameTheFields) {
  const value_file_options fields{.names = {"x", "y", "z"}};
  for (const char* content :
       {",0\nz,3\nx,1\ny,2\n", "z 3\nx 1\ny 2\n", "field,value\ny,2\nz,3\nx,1\n"})
    EXPECT_EQ(values_in(content, fields), (numbers{1, 2, 3})) << content;
  EXPECT_REFUSED("no field 'w'", values_in(",0\nw,3\nx,1\ny,2\n", fields));
  EXPECT_REFUSED("no row for 'z'", values_in(",0\nx,1\ny,2\n", fields));
}

}  // namespace
}  // namespace rhodes::test
