#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace rhodes::detail {

/// In points, from the top left.
struct point {
  double x;
  double y;
};

struct box {
  double left;
  double top;
  double width;
  double height;
};

using colour = std::uint32_t;  ///< 0xRRGGBB

struct lettering {
  double size = 12;
  double anchor = 0.5;  ///< 0 if the text starts at its point, and 1 if it ends there.
  bool runs_upwards = false;
};

/// Row after row, from the top.
struct pixels {
  int width = 0;
  int height = 0;
  std::vector<colour> values;
};

/// A white page.
class canvas {
 public:
  virtual ~canvas() = default;
  /// With round ends, so that two equal points make a dot.
  virtual void line(const std::vector<point>& points, colour ink, double width) = 0;
  virtual void area(const std::vector<point>& outline, colour ink, double opacity) = 0;
  /// `at` is on the baseline. `words` are valid UTF-8 with no control characters.
  virtual void text(point at, const std::string& words, lettering style) = 0;
  virtual void image(box place, const pixels& shown) = 0;
  /// The file's bytes.
  virtual std::string finish() = 0;
};

std::unique_ptr<canvas> svg_canvas(point size);
std::unique_ptr<canvas> cairo_canvas(point size, bool as_pdf);
std::string png_of(const pixels& shown);

}  // namespace rhodes::detail
