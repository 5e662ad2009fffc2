// Bytes into text, by libmagic and iconv, and the one spelling of a name, by utf8proc.
#pragma once

#include <string>
#include <string_view>

namespace rhodes::detail {

bool is_ascii(std::string_view bytes);
/// As iconv names it, in lower case; "binary" if the bytes are not text.
std::string encoding_of(std::string_view bytes);
/// Turns `bytes` into UTF-8. If they are not text, it returns false and leaves what it could read.
bool decode(std::string& bytes);
/// Unicode's form NFC, in which a letter and its accent are one character.
std::string composed(std::string_view text);

}  // namespace rhodes::detail
