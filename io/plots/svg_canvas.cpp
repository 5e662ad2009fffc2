// Cairo's own SVG would turn the labels into outlines.
#include <rhodes/io/plots/canvas.hpp>

#include <rhodes/core/errors.hpp>

#include <boost/archive/iterators/base64_from_binary.hpp>
#include <boost/archive/iterators/transform_width.hpp>

#include <array>
#include <cmath>
#include <cstdio>

namespace rhodes::detail {
namespace {

std::string length(double value) { return number_text(std::round(value * 100) / 100); }

std::string hex(colour ink) {
  std::array<char, 16> digits{};
  std::snprintf(digits.data(), digits.size(), "#%06x", ink);
  return digits.data();
}

std::string listed(const std::vector<point>& points) {
  std::string list;
  for (const point& each : points) list += length(each.x) + ',' + length(each.y) + ' ';
  return list;
}

std::string escaped(const std::string& words) {
  std::string safe;
  for (const char c : words)
    safe += c == '&' ? "&amp;" : c == '<' ? "&lt;" : c == '>' ? "&gt;" : std::string(1, c);
  return safe;
}

std::string base64(const std::string& bytes) {
  namespace iterators = boost::archive::iterators;
  using encoding = iterators::base64_from_binary<iterators::transform_width<const char*, 6, 8>>;
  std::string coded(encoding(bytes.data()), encoding(bytes.data() + bytes.size()));
  return coded.append((3 - bytes.size() % 3) % 3, '=');
}

class svg final : public canvas {
 public:
  explicit svg(point size) {
    add(R"(<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" width=")",
        size.x, R"(" height=")", size.y, R"(" viewBox="0 0 )", size.x, " ", size.y,
        R"(" font-family="sans-serif" stroke-linecap="round" stroke-linejoin="round">)");
    add(R"(<rect width="100%" height="100%" fill="white"/>)");
  }

  void line(const std::vector<point>& points, colour ink, double width) override {
    add(R"(<polyline fill="none" stroke=")", hex(ink), R"(" stroke-width=")", width,
        R"(" points=")", listed(points), R"("/>)");
  }

  void area(const std::vector<point>& outline, colour ink, double opacity) override {
    add(R"(<polygon fill=")", hex(ink), R"(" opacity=")", opacity, R"(" points=")", listed(outline),
        R"("/>)");
  }

  void text(point at, const std::string& words, lettering style) override {
    const char* anchor = style.anchor == 0 ? "start" : style.anchor == 1 ? "end" : "middle";
    add(R"(<text transform="translate()", listed({at}), style.runs_upwards ? ") rotate(-90)" : ")",
        R"(" font-size=")", style.size, R"(" text-anchor=")", anchor, R"(">)", escaped(words),
        "</text>");
  }

  void image(box place, const pixels& shown) override {
    add(R"(<image x=")", length(place.left), R"(" y=")", length(place.top), R"(" width=")",
        length(place.width), R"(" height=")", length(place.height),
        R"(" preserveAspectRatio="none" image-rendering="optimizeSpeed" style="image-rendering:pixelated" )",
        R"(xlink:href="data:image/png;base64,)", base64(png_of(shown)), R"("/>)");
  }

  std::string finish() override { return content_ + "</svg>\n"; }

 private:
  template <class... Parts>
  void add(const Parts&... parts) {
    content_ += detail::text(parts..., "\n");
  }

  std::string content_;
};

}  // namespace

std::unique_ptr<canvas> svg_canvas(point size) { return std::make_unique<svg>(size); }

}  // namespace rhodes::detail
