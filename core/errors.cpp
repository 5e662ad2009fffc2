#include <rhodes/core/errors.hpp>

#include <array>
#include <charconv>
#include <cmath>

namespace rhodes::detail {

std::string number_text(double value) {
  if (std::isnan(value)) return "nan";
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr};
}

std::string join_parts(std::initializer_list<text_part> parts) {
  std::string joined;
  const auto append = [&joined]<class Part>(Part part) {
    if constexpr (std::is_floating_point_v<Part>)
      joined += number_text(part);
    else if constexpr (std::is_integral_v<Part>)
      joined += std::to_string(part);
    else
      joined += part;
  };
  for (const text_part& part : parts) std::visit(append, part);
  return joined;
}

void refuse_with(std::initializer_list<text_part> parts) { throw input_error(join_parts(parts)); }

std::string bytes_text(double bytes) {
  constexpr std::array units{" bytes", " KiB", " MiB", " GiB", " TiB", " PiB", " EiB"};
  std::size_t unit = 0;
  for (; bytes >= 1024 && unit + 1 < units.size(); ++unit) bytes /= 1024;
  return number_text(std::round(bytes * 10) / 10) + units[unit];
}

std::string in_quotes(std::string_view text) {
  constexpr std::size_t longest = 60;
  std::string shown = "'";
  for (const char c : text.substr(0, longest)) {
    shown += static_cast<unsigned char>(c) < ' ' ? '?' : c;
  }
  return shown + (text.size() > longest ? "...'" : "'");
}

}  // namespace rhodes::detail
