#include "support/checks.hpp"
#include "support/files.hpp"

#include <rhodes/io/read_table.hpp>
#include <rhodes/io/result_writer.hpp>

namespace rhodes::test {
namespace {

using words = std::vector<std::string>;

struct reading {
  explicit reading(const std::string& content, const words& columns = {})
      : table(read_table(
            scratch_folder().write("data.csv", content),
            {.columns = columns, .on_note = [this](const std::string& note) { notes += note; }})) {}
  std::string notes;
  data_table table;
};

TEST(Table, ReadsTheSameAsPeopleSaveIt) {
  for (const char* content :
       {"x,y\n1,2.5\n3,-4\n", "\xef\xbb\xbfx,y\r\n1,2.5\r\n3,-4", "x;y\n1;2,5\n3;-4\n",
        "x\ty\n1\t2.5\n3\t-4\n", "# x y\n  1   2.5\n  3  -4\n",
        "Run 7 of 2024\n\nx,y\n,\n1,2.5\n# checked\n3,-4\n,\n",
        "\"x\",\"y\"\n\"1\",\"2.5\"\n\"3\",\"-4\"\n", ",x,y\n0,1,2.5\n1,3,-4\n",
        "\tx\ty\n0\t1\t2.5\n1\t3\t-4\n", "x,y,\n1,2.5,\n3,-4,\n", "x,y\n-,-\n1,2.5\n3,-4\n",
        "\"x\" \"y\"\n\"1\" 1 2.5\n\"2\" 3 -4\n", "x,y\n(s),(m)\n1,2.5\n3,-4\n",
        "sep=;\nx;y\n1;2.5\n3;-4\n"}) {
    const data_table table = reading(content).table;
    EXPECT_EQ(table.names, (words{"x", "y"})) << content;
    EXPECT_EQ(table.values, (std::vector{1.0, 2.5, 3.0, -4.0})) << content;
  }
  EXPECT_EQ(reading("1,2\n3,4\n").table.rows(), 2);
  EXPECT_EQ(reading("1,\n3,4\n").table.rows(), 1);
  EXPECT_REFUSED("line 2: expected 2 values", reading("x,y\n1,2,3\n"));
  EXPECT_EQ(reading(",0,1\n0,1,2\n").table.values, (std::vector{1.0, 2.0}));
}

TEST(Table, CountsRowsWithAMissingValueAloud) {
  for (const char* content : {"x,y\n1,\n2,NA\n#N/A,3\n4,5\nnan,6\n,7\n",
                              "x\ty\n1\t\n2\tNA\n#N/A\t3\n4\t5\nnan\t6\n\t7\n"}) {
    const reading read(content);
    EXPECT_EQ(read.table.values, (std::vector{4.0, 5.0}));
    EXPECT_NE(read.notes.find("left out 5 of 6 rows for a missing value; the first is line 2"),
              std::string::npos)
        << read.notes;
  }
}

TEST(Table, TakesColumnsByNameOrNumber) {
  const char* content = "site,Depth,t,note\nnorth,1,2,\nsouth,3,4,late\n";
  EXPECT_EQ(reading(content, {"3", "depth"}).table.values, (std::vector{2.0, 1.0, 4.0, 3.0}));
  EXPECT_REFUSED("no column 'z'; use 'site', 'Depth'", reading(content, {"z"}));
  EXPECT_REFUSED("chosen twice", reading(content, {"t", "3"}));
  EXPECT_REFUSED("line 2: the value 'north'", reading(content));
}

TEST(Table, ComesFromArraysToo) {
  for (const char* file : {"table.npy", "table.npz", "table.h5"}) {
    const reading read(content_of(sample(file)));
    EXPECT_EQ(read.table.values, (std::vector{1.0, 2.5, 3.0, -4.0})) << file;
    EXPECT_NE(read.notes.find("left out 1 of 3 rows"), std::string::npos);
  }
}

TEST(Table, ReadsDatesAsYears) {
  const reading read("date,y\n2000-01-01,1\n2001-07-02T14:00:00+02:00,2\n");
  EXPECT_EQ(read.table.values[0], 2000);
  EXPECT_NEAR(read.table.values[2], 2000 + 548.5 / 365.2425, 1e-12);
  for (const char* date : {"14.02.2003", "2/14/2003", "14/2/2003", "14-Feb-2003", "20030214",
                           "2003/02/14", "Feb 14 2003", "\"Friday, February 14th, 2003\"",
                           "2/14/2003 12:00 AM", "2003-02-13 19:00:00.0-0500", "200302140000"}) {
    EXPECT_NEAR(reading(detail::text("date,y\n", date, ",1\n")).table.values[0],
                2000 + 1140 / 365.2425, 1e-12)
        << date;
  }
}

TEST(Table, SettlesHowDatesAreWrittenForTheWholeColumn) {
  const auto first = [](const std::string& content, date_form form = date_form::automatic) {
    return read_table(scratch_folder().write("data.csv", content),
                      {.on_note = [](const std::string& /*note*/) {}, .dates = form})
        .values[0];
  };
  const double february = first("day,y\n2024-02-01,1\n");
  const std::string doubtful = "day,y\n01/02/2024,1\n";
  EXPECT_REFUSED("--dates day-first or --dates month-first", first(doubtful));
  EXPECT_EQ(first(doubtful, date_form::day_first), february);
  EXPECT_EQ(first(doubtful + "13/02/2024,2\n"), february);
  EXPECT_EQ(first(doubtful + "02/13/2024,2\n"), first("day,y\n2024-01-02,1\n"));
  EXPECT_REFUSED("do not all have", first(doubtful + "02/13/2024,2\n13/02/2024,2\n"));
  EXPECT_REFUSED("--dates packed or --dates numbers", first("n,y\n20240201,1\n"));
  EXPECT_EQ(first("n,y\n20240201,1\n", date_form::packed), february);
  EXPECT_EQ(first("date,y\n20240201,1\n", date_form::numbers), 20240201);
  EXPECT_REFUSED("--dates serial", first("date,y\n45323,1\n"));
  EXPECT_EQ(first("date,y\n45323,1\n", date_form::serial), february);
  EXPECT_REFUSED("a year of four digits", first("date,y\n1/13/24,1\n"));
  EXPECT_REFUSED("line 3: '2024' is a number among dates", first(doubtful + "2024,2\n"));
}

TEST(Table, RefusesWhatMayBeAnIndexOrAHeader) {
  for (const char* content :
       {"id,x,y\n1,5,2\n2,7,3\n3,4,1\n", "0,5,2\n1,7,3\n2,4,1\n", ",x,y\n0.5,5,2\n1.5,7,3\n"})
    EXPECT_REFUSED("--columns", reading(content)) << content;
  EXPECT_REFUSED("--header", reading("0,1\n0.5,2.5\n1.5,3.5\n"));
  EXPECT_EQ(reading("0,1\n1,2\n2,4\n").table.rows(), 3);
}

TEST(Table, NamesTheLineAtFault) {
  EXPECT_REFUSED("line 2: the value '8/3'", reading("beta\n8/3\n3\n"));
  EXPECT_NE(reading("x,y\nNA,NA\n1,2\n").notes.find("left out 1 of 2 rows"), std::string::npos);
  EXPECT_REFUSED("line 2: the value '1O'", reading("x,y\n1O,2\n3,4\n"));
  EXPECT_REFUSED("line 3: expected 2 values, but found 3", reading("x,y\n1,2\n3,4,5\n"));
  EXPECT_REFUSED("line 2: the value 'inf' is not finite", reading("1,2\n3,inf\n"));
  EXPECT_REFUSED("line 2: expected 3 values, but found 2", reading("1 2 3\n4 5\n"));
  EXPECT_REFUSED("line 3: the value '#DIV/0!'", reading("x,y\n1,2\n#DIV/0!,4\n"));
  EXPECT_REFUSED("no row of numbers", reading("x,y\n"));
  EXPECT_REFUSED("every row", reading("x,y\n1,\n"));
}

TEST(Table, ReadsBackWhatWasWritten) {
  const scratch_folder folder;
  for (index_t columns = 2; columns < 12; ++columns) {
    std::vector<double> values = random_values(columns * 20, columns, 600);
    for (double& each : values) each = std::pow(-10, std::floor(each) - 300) * each;
    result_layout layout;
    for (index_t i = 1; i < columns; ++i)
      layout.variables.push_back({detail::text("a, \"", i - 1)});
    result_writer out(folder / "out.csv", layout);
    for (index_t row = 0; row < 20; ++row)
      out.write(values[row * columns],
                std::span<const double>(values).subspan(row * columns + 1, columns - 1));
    out.finish();
    const data_table table = read_table(folder / "out.csv");
    EXPECT_EQ(table.values, values);
    EXPECT_EQ(table.names.at(1), "a, \"0");
  }
}

}  // namespace
}  // namespace rhodes::test
