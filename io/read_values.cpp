#include <rhodes/io/read_values.hpp>

#include <rhodes/io/values/readers.hpp>

namespace rhodes {

std::vector<double> read_values(const std::filesystem::path& path,
                                const value_file_options& options) {
  detail::byte_source source(path, options.on_note);
  if (const auto arrays = detail::open_arrays(source))
    return detail::read_array_values(*arrays, source, options);
  detail::text_file file(source, options.decimal);
  std::vector<double> values = detail::read_text_values(file, options);
  file.check_decimal_marks();
  return values;
}

}  // namespace rhodes
