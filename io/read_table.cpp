#include <rhodes/io/read_table.hpp>

#include <rhodes/io/values/readers.hpp>

#include <algorithm>
#include <utility>

namespace rhodes {
namespace detail {
namespace {

std::size_t column_named(const std::string& file, const std::vector<std::string>& header,
                         std::size_t width, const std::string& wanted, bool needs_name) {
  const std::string name = lower_case(trim(wanted));
  const auto matches = [&name](const std::string& each) { return lower_case(each) == name; };
  const auto found = std::count_if(header.begin(), header.end(), matches);
  require(found <= 1, file, " has two columns named ", in_quotes(wanted), ": give a number");
  if (found == 1) return std::find_if(header.begin(), header.end(), matches) - header.begin();
  const index_t number = parse_whole(name).value_or(0);
  require(!needs_name, file, " has no column ", in_quotes(wanted),
          ": rename one, or remove the header");
  std::string known;
  for (const std::string& each : header) known += text(in_quotes(each), ", ");
  require(number >= 1 && std::cmp_less_equal(number, width), file, " has no column ",
          in_quotes(wanted), "; use ", known, known.empty() ? "" : "or ", "a number from 1 to ",
          width);
  return number - 1;
}

}  // namespace

std::vector<std::size_t> chosen_columns(const std::string& file,
                                        const std::vector<std::string>& header, std::size_t width,
                                        const table_file_options& options) {
  std::vector<std::size_t> chosen;
  for (const std::string& name : options.columns) {
    if (options.names_are_optional && header.empty()) break;
    const std::size_t column = column_named(file, header, width, name, options.names_are_optional);
    require(std::ranges::count(chosen, column) == 0, "the column ", in_quotes(name),
            " is chosen twice");
    chosen.push_back(column);
  }
  return chosen;
}

}  // namespace detail

data_table read_table(const std::filesystem::path& path, const table_file_options& options) {
  std::string part;
  detail::byte_source source(path, options.on_note, part);
  if (auto arrays = detail::open_arrays(source)) {
    return detail::read_array_table(*detail::arrays_within(std::move(arrays), part, source), source,
                                    options);
  }
  detail::require(part.empty(), source.name(), " has no array, member or sheet ",
                  detail::in_quotes(part));
  detail::text_file file(source, options.decimal);
  data_table table = detail::read_text_table(file, options);
  file.check_decimal_marks();
  return table;
}

}  // namespace rhodes
