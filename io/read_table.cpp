#include <rhodes/io/read_table.hpp>

#include <rhodes/io/values/readers.hpp>

#include <algorithm>

namespace rhodes {
namespace detail {

bool names_row_labels(std::string_view name) {
  return is_one_of(simplified(name), {"id", "index", "idx", "no", "#", "row", "run", "case",
                                      "member", "label", "name", "scenario", "trial"});
}

std::vector<std::size_t> chosen_columns(const std::string& file,
                                        const std::vector<std::string>& header, std::size_t width,
                                        const table_file_options& options) {
  std::vector<std::size_t> chosen;
  for (const std::string& name : options.columns) {
    if (options.names_are_optional && header.empty()) break;
    require(!options.names_are_optional || find_column(header, {name}), file, " has no column ",
            in_quotes(name), ": rename one, or remove the header");
    const std::size_t column = column_named(file, header, width, name);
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
  data_table table = detail::read_text_columns(file, options);
  file.check_decimal_marks();
  return table;
}

}  // namespace rhodes
