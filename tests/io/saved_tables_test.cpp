// Every reader of tables gives the same result, however a table was saved.
#include "graph_reading.hpp"

#include <rhodes/io/read_delays.hpp>
#include <rhodes/io/read_table.hpp>
#include <rhodes/io/read_values.hpp>

#include <algorithm>

namespace rhodes::test {
namespace {

using detail::text;
using cells = std::vector<std::string>;

void ignore(const std::string& /*note*/) {}

// Saves tables with a random mix of habits.
class saver {
 public:
  explicit saver(std::uint64_t seed) : random_{seed} {}

  std::size_t below(std::size_t bound) {
    return static_cast<std::size_t>(random_.uniform(drawn_++) * static_cast<double>(bound));
  }

  std::string saved(cells header, std::vector<cells> rows) {
    separator_ = ",;\t"[below(3)];
    ending_ = cells{"\n", "\r\n", "\r"}[below(3)];
    is_quoted_ = sometimes();
    has_commas_ = separator_ == ';' && sometimes();
    margin_ = sometimes() ? 1 : 0;
    trailing_ = sometimes() ? 1 : 0;
    if (sometimes()) std::ranges::transform(header[0], header[0].begin(), ::toupper);
    cells units(header.size());
    units.back() = cells{"(m/s)", "[kg]", "-"}[below(3)];
    if (sometimes()) {
      header.insert(header.begin(), "");
      units.insert(units.begin(), "");
      for (cells& row : rows) row.insert(row.begin(), text(&row - rows.data()));
    }
    const cells blank(header.size());
    cells title = blank;
    title[0] = "Survey 12 of 2031";
    std::string content = sometimes() ? "\xef\xbb\xbf" : "";
    if (sometimes()) content += "# exported on Monday" + ending_;
    if (sometimes()) content += line(title) + (sometimes() ? line(blank) : "");
    content += line(header) + (sometimes() ? line(units) : "");
    for (const cells& row : rows) content += line(row) + (below(8) == 0 ? line(blank) : "");
    return content;
  }

 private:
  bool sometimes() { return below(3) == 0; }

  [[nodiscard]] std::string line(const cells& row) const {
    std::string joined(margin_, separator_);
    for (std::string cell : row) {
      if (has_commas_) std::ranges::replace(cell, '.', ',');
      joined += (is_quoted_ && !cell.empty() ? '"' + cell + '"' : cell) + separator_;
    }
    return joined.substr(0, joined.size() - 1 + trailing_) + ending_;
  }

  random_sequence random_;
  index_t drawn_ = 0;
  char separator_ = ',';
  std::string ending_;
  bool is_quoted_ = false;
  bool has_commas_ = false;
  std::size_t margin_ = 0;
  std::size_t trailing_ = 0;
};

TEST(SavedTables, ReadTheSameInEveryReader) {
  const scratch_folder folder;
  for (int trial = 0; trial < 300; ++trial) {
    saver habits(trial);
    const std::size_t count = 4 + habits.below(trial % 10 == 0 ? 300 : 6);
    const auto name = [&](std::size_t node) {
      return text(trial % 2 == 0 ? "site " : "", 3 * (node % count) + 2);
    };
    std::vector<double> values;
    std::vector<double> pairs;
    std::vector<cells> edges;
    std::vector<cells> nodes;
    std::vector<cells> readings;
    std::string expected;
    for (std::size_t k = 0; k < count; ++k) {
      values.push_back(0.25 * static_cast<double>(1 + habits.below(90)));
      edges.push_back({name(k), name(k + 1), text(values[k])});
      expected += text(name(k), ">", name(k + 1), ":", values[k], " ");
      nodes.insert(nodes.begin(), {name(k), text(values[k])});
      readings.push_back({text(2 * k), text(values[k])});
      pairs.insert(pairs.end(), {2.0 * static_cast<double>(k), values[k]});
    }
    std::string content;
    const auto file = [&](const cells& header, const std::vector<cells>& rows) {
      content = habits.saved(header, rows);
      return folder.write("table", content);
    };
    try {
      const graph ring = read_graph(file({"from", "to", "gain"}, edges),
                                    {.direction = direction::directed, .on_note = ignore});
      ASSERT_EQ(links(ring), expected) << content;
      std::ranges::reverse(edges);
      ASSERT_EQ(
          read_delays(file({"from", "to", "lag"}, edges), ring, {.part = "lag", .on_note = ignore}),
          values)
          << content;
      ASSERT_EQ(read_values(file({"node", "omega"}, nodes),
                            {.names = {"omega"}, .nodes = &ring, .on_note = ignore}),
                values)
          << content;
      ASSERT_EQ(read_table(file({"depth", "speed"}, readings), {.on_note = ignore}).values, pairs)
          << content;
    } catch (const input_error& refused) {
      FAIL() << refused.what() << "\n" << content;
    }
  }
}

}  // namespace
}  // namespace rhodes::test
