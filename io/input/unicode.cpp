#include <rhodes/io/input/unicode.hpp>

#include <rhodes/core/errors.hpp>
#include <rhodes/core/strings.hpp>

#include <magic.h>
#include <utf8proc.h>

#include <cstdlib>
#include <memory>

namespace rhodes::detail {

bool is_ascii(std::string_view bytes) {
  unsigned char all = 0;
  for (const char c : bytes) all |= static_cast<unsigned char>(c);
  return all < 0x80;
}

std::string encoding_of(std::string_view bytes) {
  const std::unique_ptr<magic_set, decltype(&magic_close)> magic(
      magic_open(MAGIC_MIME_ENCODING | MAGIC_NO_CHECK_SOFT |
                 (MAGIC_NO_CHECK_BUILTIN & ~MAGIC_NO_CHECK_ENCODING)),
      magic_close);
  if (!magic) throw std::bad_alloc();
  // Encodings need no database of file types.
  magic_load(magic.get(), "/dev/null");
  const std::size_t all = bytes.size();
  magic_setparam(magic.get(), MAGIC_PARAM_ENCODING_MAX, &all);
  const char* found = magic_buffer(magic.get(), bytes.data(), bytes.size());
  const std::string name = found != nullptr ? found : "binary";
  // These are libmagic's two names for Windows-1252, with and without its extra letters.
  return name == "iso-8859-1" || name == "unknown-8bit" ? "windows-1252" : name;
}

bool decode(std::string& bytes) {
  const std::string encoding = is_ascii(bytes) ? "utf-8" : encoding_of(bytes);
  return encoding == "utf-8" || convert_to_utf8(bytes, encoding);
}

std::string composed(std::string_view text) {
  if (is_ascii(text)) return std::string(text);
  utf8proc_uint8_t* made = nullptr;
  const utf8proc_ssize_t length =
      utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &made,
                   static_cast<utf8proc_option_t>(UTF8PROC_STABLE | UTF8PROC_COMPOSE));
  const std::unique_ptr<utf8proc_uint8_t, decltype(&std::free)> owner(made, std::free);
  return std::string(length < 0 ? text : std::string_view(reinterpret_cast<char*>(made), length));
}

}  // namespace rhodes::detail
