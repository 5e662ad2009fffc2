#include <rhodes/io/graphs/edge_columns.hpp>

#include <algorithm>
#include <span>
#include <utility>

namespace rhodes::detail {
namespace {

using names = std::initializer_list<std::string_view>;
const names source_names{"source", "src", "from", "fromnodeid", "node1", "id1", "sourceid", "pre"};
const names target_names{"target", "dst",      "to",   "tonodeid", "node2",
                         "id2",    "targetid", "post", "dest",     "destination"};
const names weight_names{"weight", "w", "value", "strength"};

using row = sampled_row;

bool has_number(const row& line) { return std::ranges::any_of(line.fields, is_number); }

// As pandas and R head the column that numbers their rows.
bool heads_index(const row& line) { return line.fields.size() > 2 && line.fields[0].empty(); }

// How many rows at the top are a title or a header. A row above the header that is shaped like
// an edge is taken for one, so that no edge is lost.
std::size_t count_heading(std::span<const row> sample, const graph_file_options& options) {
  if (heads_index(sample[0])) return 1;
  const auto unlike_above = [&](std::size_t at, const row& model) {
    const auto above = sample.first(at);
    return std::none_of(above.begin(), above.end(), [&](const row& line) {
      return line.separator == model.separator && line.fields.size() == model.fields.size();
    });
  };
  // A row with no number in it is no edge, if every later row has numbers.
  const auto first = std::find_if(sample.begin(), sample.end(), has_number);
  const bool numbers_follow = first != sample.end() && std::all_of(first, sample.end(), has_number);
  const auto wordy = numbers_follow ? static_cast<std::size_t>(first - sample.begin()) : 0;
  for (std::size_t at = 0; at < sample.size(); ++at) {
    const bool may_be_header = at + 1 == wordy || unlike_above(at, sample[at]);
    if (may_be_header && names_both_ends(sample[at], options)) return at + 1;
  }
  return wordy > 0 && unlike_above(wordy - 1, *first) ? wordy : 0;
}

std::size_t chosen_column(const text_file& file, const edge_columns& found,
                          const std::string& name) {
  if (const auto column = find_column(found.header, {name})) return *column;
  const std::optional<index_t> number = parse_whole(name);
  require(number && *number >= 1 && std::cmp_less_equal(*number, found.width), file.name(),
          " has no column ", in_quotes(name),
          ": give a name from its header, or a number from 1 to ", found.width);
  return static_cast<std::size_t>(number.value_or(1)) - 1;
}

void choose_columns(const text_file& file, const graph_file_options& options, bool konect,
                    edge_columns& found) {
  const std::vector<std::string>& given = options.columns;
  found.type = find_column(found.header, {"type"});
  if (!given.empty()) {
    found.source = chosen_column(file, found, given[0]);
    found.target = chosen_column(file, found, given[1]);
    if (given.size() == 3) found.weight = chosen_column(file, found, given[2]);
    require(found.source != found.target, "the source and target columns are the same");
    return;
  }
  const auto source = find_column(found.header, source_names);
  const auto target = find_column(found.header, target_names);
  found.weight = find_column(found.header, weight_names);
  if (source && target) {
    found.source = *source;
    found.target = *target;
    const std::size_t known = 2 + (found.type ? 1 : 0) + (found.header[0].empty() ? 1 : 0);
    if (!found.weight && found.width > known) {
      file.note(
          "no column is called 'weight', so every weight is 1; "
          "--columns SRC,DST,WEIGHT chooses one");
    }
    return;
  }
  found.source = !found.header.empty() && found.header[0].empty() ? 1 : 0;
  found.target = found.source + 1;
  const std::size_t width = found.width - found.source;
  const bool plain =
      width == 2 || (width == 3 && (found.header.empty() || found.header.back() == "2" ||
                                    found.weight == found.width - 1));
  require(
      plain || (konect && found.width == 4), file.name(), " has ", found.width,
      found.width == 1 ? " column" : " columns",
      ", and it is not clear which hold the edges: choose them with --columns SRC,DST[,WEIGHT]. "
      "If it is a square matrix, give --graph-form matrix");
  found.weight = width > 2 ? std::optional(found.target + 1) : std::nullopt;
}

// Says what was guessed about the top of the file.
void note_guesses(const text_file& file, std::span<const row> sample, std::size_t heading,
                  const edge_columns& found, const graph_file_options& options) {
  const row& first = sample[heading];
  const bool sure_header =
      heading > 0 && (names_both_ends(sample[heading - 1], options) || heads_index(sample[0]));
  if (heading > (sure_header ? 1U : 0U)) {
    file.note("the edges were taken to start at line ", first.line);
  } else if (found.header.empty() && !has_number(first)) {
    file.note("line ", first.line,
              " was read as an edge; if it is a header, give its names to --columns");
  } else if (const std::vector<std::string> counted{"0", "1", "2"};
             found.header.empty() && first.separator == ',' && first.fields.size() <= 3 &&
             std::ranges::equal(first.fields, std::span(counted).first(first.fields.size()))) {
    file.note("line ", first.line, " was read as an edge; if it numbers the columns, remove it");
  }
}

}  // namespace

bool names_both_ends(const sampled_row& row, const graph_file_options& options) {
  const std::vector<std::string>& given = options.columns;
  if (!given.empty() && !parse_whole(given[0]))
    return find_column(row.fields, {given[0]}).has_value();
  return find_column(row.fields, source_names) && find_column(row.fields, target_names);
}

edge_columns find_edge_columns(const text_file& file, const table_sample& lines,
                               const graph_file_options& options) {
  require(options.columns.empty() || options.columns.size() == 2 || options.columns.size() == 3,
          "the columns are SRC,DST or SRC,DST,WEIGHT");
  edge_columns found;
  const std::vector<row>& sample = lines.rows;
  const std::size_t heading = count_heading(sample, options);
  require(heading < sample.size(), file.name(), " has a header but no edges");

  const row& first = sample[heading];
  const row& above = heading > 0 ? sample[heading - 1] : lines.last_comment;
  const bool named = names_both_ends(above, options);
  const bool fits = above.fields.size() == first.fields.size();
  const bool is_header = heading > 0 ? named || fits : named && fits;
  if (is_header) found.header = above.fields;
  found.separator = heading > 0 && named ? above.separator : first.separator;
  found.first_line = heading > 0 ? above.line + 1 : first.line;
  found.width = is_header ? above.fields.size() : first.fields.size();
  choose_columns(file, options, lines.konect, found);
  if (!options.weight.empty() && !lines.has_attributes)
    found.weight = chosen_column(file, found, options.weight);
  require(found.weight != found.source && found.weight != found.target, file.name(),
          ": one column cannot be both the weight and an end of the edges");
  note_guesses(file, sample, heading, found, options);
  return found;
}

}  // namespace rhodes::detail
