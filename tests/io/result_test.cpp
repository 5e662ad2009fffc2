#include "support/checks.hpp"
#include "support/files.hpp"

#include <rhodes/integrators/checkpoint/entries.hpp>
#include <rhodes/io/checkpoint_file.hpp>
#include <rhodes/io/figure.hpp>
#include <rhodes/io/read_table.hpp>
#include <rhodes/io/result_writer.hpp>

#include <sys/resource.h>
#include <pugixml.hpp>

#include <csignal>

namespace rhodes::test {
namespace {

using numbers = std::vector<double>;
constexpr std::array endings{"x.csv", "x.npy", "x.h5"};

result_layout two_fields(index_t sites, index_t rows) {
  return {.variables = {{"u", {"site"}}, {"v", {"site"}}}, .axes = {{"site", sites}}, .rows = rows};
}

/// Row r has the time r, and then `random_values` of that stream.
void write_rows(result_writer& out, index_t sites, index_t first, index_t last) {
  for (index_t row = first; row < last; ++row)
    out.write(static_cast<double>(row), random_values(2 * sites, row));
}

void expect_rows(const std::string& path, index_t sites, index_t rows) {
  numbers expected;
  for (index_t row = 0; row < rows; ++row) {
    const numbers values = random_values(2 * sites, row);
    expected.push_back(static_cast<double>(row));
    expected.insert(expected.end(), values.begin(), values.end());
  }
  table_file_options options;
  for (index_t k = 0; path.find(".h5") != std::string::npos && k <= 2 * sites; ++k)
    options.columns.push_back(k == 0 ? "t"
                                     : detail::text(k <= sites ? "u" : "v", (k - 1) % sites + 1));
  EXPECT_TRUE(read_table(path, options).values == expected) << path;
}

/// As a disk that is nearly full.
class size_limit {
 public:
  explicit size_limit(rlim_t bytes) : handler_(std::signal(SIGXFSZ, SIG_IGN)) {
    getrlimit(RLIMIT_FSIZE, &before_);
    const rlimit lower{bytes, before_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &lower);
  }
  ~size_limit() {
    setrlimit(RLIMIT_FSIZE, &before_);
    std::signal(SIGXFSZ, handler_);
  }

 private:
  void (*handler_)(int);
  rlimit before_{};
};

TEST(Result, CsvHasExactDigitsAndKeepsNamesAsText) {
  const scratch_folder folder;
  result_writer out(folder / "x.csv", {.variables = {{"a,\"b\""}, {"=1+1"}}});
  out.write(0.1, std::vector{1.0 / 3, -1e-300});
  EXPECT_REFUSED("does not fit", out.write(3, std::vector{1.0}));
  out.finish();
  EXPECT_EQ(folder.read("x.csv"), "t,\"a,\"\"b\"\"\",\"'=1+1\"\n0.1,0.3333333333333333,-1e-300\n");
}

TEST(Result, HoldsItsRowsHoweverManyWerePlanned) {
  const scratch_folder folder;
  for (const char* name : endings) {
    for (const index_t planned : {0, 3000, 9999}) {
      result_writer out(folder / name, two_fields(30, planned));
      write_rows(out, 30, 0, 3000);
      out.finish();
      expect_rows(folder / name, 30, 3000);
    }
  }
  EXPECT_EQ(folder.count(), 3);
}

TEST(Result, GoesOnFromACheckpointInItsDraftOrItsFile) {
  for (const char* name : endings) {
    const scratch_folder folder;
    std::optional<checkpoint> made = checkpoint();
    {
      result_writer out(folder / name, two_fields(3, 9));
      write_rows(out, 3, 0, 4);
      out.keep(*made);
      EXPECT_REFUSED("another run is still writing",
                     result_writer(folder / name, two_fields(3, 9), made));
      write_rows(out, 3, 20, 22);
      checkpoint lost;
      out.keep(lost);
    }
    for (const index_t rows : {9, 12}) {
      result_writer out(folder / name, two_fields(3, rows), made);
      write_rows(out, 3, 4, rows);
      out.finish();
      expect_rows(folder / name, 3, rows);
      EXPECT_EQ(folder.count(), 1);
    }
    result_writer other(folder / name, two_fields(3, 9));
    write_rows(other, 3, 1, 10);
    other.finish();
    EXPECT_REFUSED("is not the output", result_writer(folder / name, two_fields(3, 9), made));
  }
}

TEST(Result, AFullDiskOrABadPathLeavesEarlierFilesAlone) {
  const scratch_folder folder;
  checkpoint large;
  large.put("user/values", numbers(100'000));
  for (const char* name : endings) {
    const std::string path = folder.write(name, "earlier");
    const size_limit limit(100'000);
    EXPECT_REFUSED("it needs at least", result_writer(path, two_fields(100, 1000)));
    EXPECT_TRUE(throws("cannot write", [&] {
      result_writer out(path, two_fields(100, 1));
      write_rows(out, 100, 0, 1000);
      out.finish();
    }));
    EXPECT_REFUSED("File too large", write_checkpoint(path, large));
    EXPECT_REFUSED("No such file", result_writer(folder / "absent/" + name, {}));
    EXPECT_EQ(folder.read(name), "earlier");
  }
  EXPECT_EQ(folder.count(), 3);
  EXPECT_REFUSED("No space left", result_writer("/dev/full", {}).finish());
  EXPECT_REFUSED("of space left",
                 result_writer(folder / "x.npy", two_fields(1'000'000, 1'000'000'000)));
}

TEST(CheckpointFile, ComesBackWholeAndRefusesAnyDamage) {
  const scratch_folder folder;
  checkpoint made;
  made.put("text", std::string("a\0b", 3));
  made.put("words", std::vector<std::string>{"", "Zoë"});
  made.put("ints", std::vector{-1, 2});
  made.put("longs", std::vector<std::int64_t>{index_t{1} << 62});
  made.put("floats", random_values<float>(3, 1));
  write_checkpoint(folder / "small", made);
  made.put("doubles", random_values(1'500'000, 2));
  write_checkpoint(folder / "large", made);
  const checkpoint back = read_checkpoint(folder / "large");
  ASSERT_EQ(back.names(),
            (std::vector<std::string>{"doubles", "floats", "ints", "longs", "text", "words"}));
  using access = detail::checkpoint_access;
  for (const auto& [name, values] : access::entries(made))
    EXPECT_TRUE(access::entries(back).at(name)->whole() == values->whole()) << name;

  const std::string whole = folder.read("small");
  for (std::size_t at = 0; at < whole.size(); ++at) {
    std::string changed = whole;
    changed[at] ^= 0x10;
    EXPECT_REFUSED(at >= 8 && at < 16 ? "use a later release" : "broken is ",
                   read_checkpoint(folder.write("broken", changed)));
    EXPECT_REFUSED("broken is ", read_checkpoint(folder.write("broken", whole.substr(0, at))));
  }
}

TEST(Figure, KeepsNamesAsTextAndDrawsWhereTheValuesAre) {
  const scratch_folder folder;
  const std::string name = "</text><b>&";
  const figure drawn{"a\x01\xff",
                     {{"t", name, {{name, {0, 1, 2, 3, 4}, {0, 1, NAN, 2, 4}}}},
                      {"x", "y", {}, heat_map{"u", 2, {1, NAN, -1e308, 1e308}}}}};
  for (const auto& [file, start] :
       {std::pair{"a.svg", "<svg"}, {"a.png", "\x89PNG"}, {"a.pdf", "%PDF"}}) {
    write_figure(folder / file, drawn);
    EXPECT_TRUE(folder.read(file).starts_with(start));
  }
  pugi::xml_document svg;
  ASSERT_TRUE(svg.load_file((folder / "a.svg").c_str()));
  EXPECT_EQ(svg.select_nodes(("//text[.='" + name + "']").c_str()).size(), 2);
  EXPECT_EQ(svg.select_nodes("//text[.='a \ufffd']").size(), 1);
  // The frame runs from 84 to 644, and the gap parts the curve in two.
  EXPECT_EQ(
      svg.select_nodes("//polyline[@stroke-width='1.3' and contains(@points, '224,')]").size(), 1);
  EXPECT_EQ(
      svg.select_nodes("//polyline[@stroke-width='1.3' and starts-with(@points, '504,')]").size(),
      1);
  EXPECT_EQ(folder.read("a.svg").find("nan"), std::string::npos);
  EXPECT_REFUSED(".png, .svg or .pdf", check_figure_path(folder / "a.jpg"));
}

}  // namespace
}  // namespace rhodes::test
