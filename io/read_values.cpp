#include <rhodes/io/read_values.hpp>

#include <rhodes/io/graphs/formats.hpp>
#include <rhodes/io/values/readers.hpp>

namespace rhodes {

std::vector<double> read_values(const std::filesystem::path& path,
                                const value_file_options& options) {
  value_file_options within = options;
  detail::byte_source source(path, options.on_note, within.part);
  if (const auto arrays = detail::open_arrays(source))
    return detail::read_array_values(*arrays, source, within);
  detail::text_file file(source, options.decimal);
  if (options.nodes != nullptr) {
    const auto wanted = within.part.empty() ? options.names : std::vector{within.part};
    if (const auto attributes = detail::open_node_attributes(file, wanted))
      return detail::read_array_values(*attributes, source, within);
  }
  std::vector<double> values = detail::read_text_values(file, within);
  file.check_decimal_marks();
  return values;
}

}  // namespace rhodes
