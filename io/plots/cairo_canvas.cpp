#include <rhodes/io/plots/canvas.hpp>

#include <rhodes/core/errors.hpp>

#include <cairo-pdf.h>
#include <cairo.h>

#include <algorithm>
#include <numbers>

namespace rhodes::detail {
namespace {

constexpr double pixels_per_point = 2;

struct destroying {
  void operator()(cairo_surface_t* surface) const { cairo_surface_destroy(surface); }
  void operator()(cairo_t* pen) const { cairo_destroy(pen); }
};
using surface = std::unique_ptr<cairo_surface_t, destroying>;

void check(cairo_status_t status) {
  require(status == CAIRO_STATUS_SUCCESS,
          "cannot draw the picture: ", cairo_status_to_string(status));
}

cairo_status_t append(void* to, const unsigned char* bytes, unsigned count) {
  static_cast<std::string*>(to)->append(reinterpret_cast<const char*>(bytes), count);
  return CAIRO_STATUS_SUCCESS;
}

surface surface_of(const pixels& shown) {
  surface made(cairo_image_surface_create(CAIRO_FORMAT_RGB24, shown.width, shown.height));
  check(cairo_surface_status(made.get()));
  std::ranges::copy(shown.values,
                    reinterpret_cast<colour*>(cairo_image_surface_get_data(made.get())));
  cairo_surface_mark_dirty(made.get());
  return made;
}

class cairo_page final : public canvas {
 public:
  cairo_page(point size, bool as_pdf)
      : as_pdf_(as_pdf),
        page_(as_pdf ? cairo_pdf_surface_create_for_stream(append, &bytes_, size.x, size.y)
                     : cairo_image_surface_create(CAIRO_FORMAT_RGB24,
                                                  static_cast<int>(size.x * pixels_per_point),
                                                  static_cast<int>(size.y * pixels_per_point))),
        owned_pen_(cairo_create(page_.get())),
        pen_(owned_pen_.get()) {
    if (!as_pdf) cairo_scale(pen_, pixels_per_point, pixels_per_point);
    cairo_set_source_rgb(pen_, 1, 1, 1);
    cairo_paint(pen_);
    cairo_set_line_cap(pen_, CAIRO_LINE_CAP_ROUND);
    cairo_set_line_join(pen_, CAIRO_LINE_JOIN_ROUND);
    cairo_select_font_face(pen_, "sans-serif", CAIRO_FONT_SLANT_NORMAL, CAIRO_FONT_WEIGHT_NORMAL);
  }

  void line(const std::vector<point>& points, colour ink, double width) override {
    trace(points, ink, 1);
    cairo_set_line_width(pen_, width);
    cairo_stroke(pen_);
  }

  void area(const std::vector<point>& outline, colour ink, double opacity) override {
    trace(outline, ink, opacity);
    cairo_fill(pen_);
  }

  void text(point at, const std::string& words, lettering style) override {
    cairo_save(pen_);
    cairo_set_source_rgb(pen_, 0, 0, 0);
    cairo_set_font_size(pen_, style.size);
    cairo_translate(pen_, at.x, at.y);
    if (style.runs_upwards) cairo_rotate(pen_, -std::numbers::pi / 2);
    cairo_text_extents_t extents;
    cairo_text_extents(pen_, words.c_str(), &extents);
    cairo_move_to(pen_, -style.anchor * extents.x_advance, 0);
    cairo_show_text(pen_, words.c_str());
    cairo_restore(pen_);
  }

  void image(box place, const pixels& shown) override {
    cairo_save(pen_);
    cairo_translate(pen_, place.left, place.top);
    cairo_scale(pen_, place.width / shown.width, place.height / shown.height);
    cairo_set_source_surface(pen_, surface_of(shown).get(), 0, 0);
    if (shown.width < place.width * pixels_per_point)
      cairo_pattern_set_filter(cairo_get_source(pen_), CAIRO_FILTER_NEAREST);
    cairo_paint(pen_);
    cairo_restore(pen_);
  }

  std::string finish() override {
    check(cairo_status(pen_));
    if (!as_pdf_) check(cairo_surface_write_to_png_stream(page_.get(), append, &bytes_));
    cairo_surface_finish(page_.get());
    return bytes_;
  }

 private:
  void trace(const std::vector<point>& points, colour ink, double opacity) {
    cairo_set_source_rgba(pen_, (ink >> 16) / 255.0, (ink >> 8 & 255) / 255.0, (ink & 255) / 255.0,
                          opacity);
    cairo_new_path(pen_);
    for (const point& each : points) cairo_line_to(pen_, each.x, each.y);
  }

  bool as_pdf_;
  std::string bytes_;
  surface page_;
  std::unique_ptr<cairo_t, destroying> owned_pen_;
  cairo_t* pen_;
};

}  // namespace

std::unique_ptr<canvas> cairo_canvas(point size, bool as_pdf) {
  return std::make_unique<cairo_page>(size, as_pdf);
}

std::string png_of(const pixels& shown) {
  std::string bytes;
  check(cairo_surface_write_to_png_stream(surface_of(shown).get(), append, &bytes));
  return bytes;
}

}  // namespace rhodes::detail
