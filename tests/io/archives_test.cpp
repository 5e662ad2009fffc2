#include "format_samples.hpp"

#include <rhodes/io/archives/sheet.hpp>
#include <rhodes/io/input/byte_source.hpp>
#include <rhodes/io/read_delays.hpp>

#include <zip.h>

namespace rhodes::test {
namespace {

std::string bytes_in(const std::string& path) { return detail::byte_source(path).read_all(); }

std::string zip_of(const std::string& content, int method = ZIP_CM_DEFLATE) {
  const scratch_folder folder;
  zip_t* archive = zip_open((folder / "a.zip").c_str(), ZIP_CREATE, nullptr);
  zip_file_add(archive, "a", zip_source_buffer(archive, content.data(), content.size(), 0), 0);
  zip_set_file_compression(archive, 0, method, 0);
  zip_close(archive);
  return folder.read("a.zip");
}

std::string csv_of_rows(const std::string& rows) {
  pugi::xml_document sheet;
  sheet.load_string(("<worksheet><sheetData>" + rows + "</sheetData></worksheet>").c_str());
  const double size = 0;
  return detail::sheet_as_csv(sheet.document_element(), {}, "sheet", {"sheet", size});
}

TEST(Archives, AMemberOrASheetIsReadAsAFileIs) {
  for (const char* name :
       {"matrix.csv.bz2", "matrix.csv.bz2:matrix.csv", "matrix.csv.xz", "one.zip",
        "one.zip:data/matrix.csv", "several.tar.bz2:matrix.csv", "several.zip:matrix.csv.bz2",
        "book.xlsx:Matrix", "several.zip:book.xlsx:matrix"})
    EXPECT_EQ(link_set(read_graph(format_sample(name))), link_set(named_sample_graph())) << name;
  const graph listed = read_graph(
      format_sample("book.xlsx"),
      {.direction = direction::directed, .part = "Edges", .decimal = decimal_mark::comma});
  EXPECT_EQ(link_set(listed), link_set(named_sample_graph()));
  EXPECT_EQ(read_delays(format_sample("book.xlsx"), listed, {.part = "Edges:length"})[0],
            10 * listed.edge_at(0).weight);
  EXPECT_EQ(omega_in("book.xlsx:Nodes"), sample_omega());
  EXPECT_EQ(omega_in("several.zip:values.csv"), sample_omega());
  EXPECT_EQ(omega_in("several.zip:values.csv:twice"), (std::vector<double>{1, 3, 5, 7}));
}

TEST(Archives, AChoiceIsNeverGuessed) {
  EXPECT_REFUSED("'Matrix', 'Edges'", read_graph(format_sample("book.xlsx")));
  EXPECT_REFUSED("has no sheet 'Links'", read_graph(format_sample("book.xlsx:Links")));
  EXPECT_REFUSED("'set/README', 'set/matrix.csv'", read_graph(format_sample("several.tar.bz2")));
  EXPECT_REFUSED("member or sheet 'other.csv'", read_graph(format_sample("one.zip:other.csv")));
}

TEST(Archives, DamageAndBombsAreRefused) {
  for (const char* name : {"matrix.csv.bz2", "matrix.csv.xz", "one.zip", "cells.xlsx"}) {
    const std::string whole = content_of(format_sample(name));
    EXPECT_REFUSED("truncated or corrupt", read(whole.substr(0, whole.size() - 9))) << name;
  }
  std::string stored = zip_of("0 0.5\n0 0\n", ZIP_CM_STORE);
  EXPECT_REFUSED("is corrupt", read(stored.replace(stored.find("0.5"), 3, "0.6")));
  const std::string blanks = copies(std::string(1023, ' ') + '\n', 65 << 10);
  EXPECT_REFUSED("200 times", read(zip_of(zip_of(blanks))));
  std::string nested = "0 0.5\n0 0\n";
  for (int layer = 0; layer < 4; ++layer) nested = zip_of(nested);
  EXPECT_EQ(read(nested).edges(), 1);
  EXPECT_REFUSED("more than 4 times", read(zip_of(nested)));
  EXPECT_REFUSED("200 times", csv_of_rows("<row><c><v>1</v></c></row>" +
                                          copies("<row><c r='XFD'><v>1</v></c></row>", 5000)));
}

TEST(Sheets, CellsKeepTheirMeaning) {
  EXPECT_EQ(bytes_in(format_sample("cells.xlsx")),
            "# A remark\n\"when\",\"a \"\"b\"\"\",\"#1\"\n2001-03-04,,TRUE\n"
            "2001-03-04T05:06:07,01234,12:30:00\n");
  EXPECT_EQ(bytes_in(format_sample("book.xlsx:Formulas")), "3\n");
  EXPECT_REFUSED("Stale, cell B1: its formula", bytes_in(format_sample("book.xlsx:Stale")));
  EXPECT_REFUSED("cell A1: its formula", csv_of_rows("<row><c><f>1+2</f><v/></c></row>"));
  EXPECT_EQ(csv_of_rows("<row r='2'><c><v>1</v></c></row><row r='4'><c><v>3</v></c></row>"),
            "\n1\n\"\"\n3\n");
  EXPECT_EQ(csv_of_rows("<row><c t='inlineStr'><is><r><t>a_x0042_</t></r><r><t>c</t></r>"
                        "<rPh><t>d</t></rPh></is></c><c t='e'><v>#N/A</v></c></row>"),
            "\"aBc\",\"#N/A\"\n");
}

TEST(Sheets, AFormatDecidesWhatIsADate) {
  const auto spell = [](const char* code, const char* stored) {
    return detail::cell_format(code).spell(stored, false);
  };
  EXPECT_EQ(spell("[$-409]d\\-mmm\\-yy;@", "36526.5"), "2000-01-01T12:00:00");
  EXPECT_EQ(spell("mmm", "59"), "1900-02-28");
  EXPECT_EQ(spell("yyyy", "61"), "1900-03-01");
  EXPECT_EQ(spell("[h]:mm", "1.5"), "36:00:00");
  for (const char* plain : {"General", "0.0 \"days\"", "[Red]0.00E+00", "0%", "0\\m"})
    EXPECT_EQ(spell(plain, "1.25"), "1.25") << plain;
}

}  // namespace
}  // namespace rhodes::test
