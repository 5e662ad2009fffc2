#include <rhodes/equations/language/model_file.hpp>

#include <rhodes/core/errors.hpp>
#include <rhodes/core/strings.hpp>
#include <rhodes/equations/language/document.hpp>

#include <cerrno>
#include <fstream>

namespace rhodes::detail {

void check_size(std::size_t bytes, const std::string& name) {
  require(bytes <= symbolic::max_text_bytes, name,
          " is larger than a model's text may be: ", bytes_text(symbolic::max_text_bytes));
}

std::string read_model_file(const std::filesystem::path& file) {
  const std::string name = file.string();
  std::error_code ignored;
  require(!std::filesystem::is_directory(file, ignored), name, " is a folder, not a file");
  std::ifstream stream(file, std::ios::binary);
  std::string bytes(symbolic::max_text_bytes + 1, '\0');
  stream.read(bytes.data(), std::ssize(bytes));
  if (!stream.is_open() || stream.bad()) {
    throw input_error(text("cannot ", stream.is_open() ? "read " : "open ", name, ": ",
                           std::generic_category().message(errno)));
  }
  bytes.resize(stream.gcount());
  check_size(bytes.size(), name);

  const bool is_wide = bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff");
  std::string lines = bytes;
  bool is_text = convert_to_utf8(lines, is_wide ? "UTF-16" : "UTF-8");
  if (!is_text && !is_wide && !bytes.starts_with("\ufeff")) {
    lines = bytes;
    is_text = convert_to_utf8(lines, "WINDOWS-1252");
  }
  require(is_text && lines.find('\0') == std::string::npos, name,
          " is not a text file in UTF-8, UTF-16 or Windows-1252. If it is compressed, unpack it");
  if (lines.ends_with('\x1a')) lines.pop_back();
  unify_line_ends(lines);
  if (!lines.empty() && !lines.ends_with('\n')) lines += '\n';
  return lines;
}

}  // namespace rhodes::detail
