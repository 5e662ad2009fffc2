#include <rhodes/io/figure.hpp>

#include <rhodes/core/errors.hpp>
#include <rhodes/io/input/fields.hpp>
#include <rhodes/io/plots/scale.hpp>
#include <rhodes/io/results/draft_file.hpp>

#include <algorithm>
#include <array>

namespace rhodes {
namespace {

using detail::box;
using detail::canvas;
using detail::colour;
using detail::point;
using detail::require;
using detail::scale;

constexpr double title_height = 30;
constexpr point curves_size{760, 250};
constexpr point map_size{500, 400};
constexpr point margins{200, 58};
constexpr index_t max_pixels = 1024;
constexpr std::array<colour, 8> inks{0x0072b2, 0xd55e00, 0x009e73, 0xcc79a7,
                                     0xe69f00, 0x56b4e9, 0x000000, 0x999999};

std::string ending_of(const std::filesystem::path& path) {
  std::string ending = detail::lower_case(path.extension().string());
  require(ending == ".svg" || ending == ".png" || ending == ".pdf", "cannot draw ",
          detail::in_quotes(path.string()), ": end the name in .png, .svg or .pdf");
  return ending;
}

// A name may come from any file: it is cut short, and loses what is no printable character.
std::string printable(std::string_view name, std::size_t most) {
  std::string shown;
  for (std::size_t count = 0; !name.empty(); ++count) {
    if (count + 1 == most && name.size() > 1) return shown + "\u2026";
    const std::size_t length = detail::character_length(name);
    shown += length == 0                                 ? "\ufffd"
             : static_cast<unsigned char>(name[0]) < ' ' ? " "
                                                         : name.substr(0, length);
    name.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return shown;
}

// Of NAME=VALUE, the name gives way first.
std::string key_label(std::string_view label) {
  constexpr std::size_t room = 13;
  const std::size_t equals = label.rfind('=');
  if (equals == std::string_view::npos || label.size() - equals > room - 2)
    return printable(label, room);
  return printable(label.substr(0, equals), room - (label.size() - equals)) +
         printable(label.substr(equals), room);
}

// Each is the mean of a block of cells.
detail::pixels pixels_of(const heat_map& map, const scale& shades) {
  const index_t rows = std::ssize(map.values) / map.columns;
  const index_t width = std::min(map.columns, max_pixels);
  const index_t height = std::min(rows, max_pixels);
  std::vector<std::pair<double, int>> sums(width * height);
  for (index_t row = 0; row < rows; ++row) {
    for (index_t column = 0; column < map.columns; ++column) {
      auto& [sum, count] =
          sums[(height - 1 - row * height / rows) * width + column * width / map.columns];
      const double place = shades.place(map.values[row * map.columns + column]);
      if (!std::isfinite(place)) continue;
      sum += place;
      ++count;
    }
  }
  detail::pixels shown{static_cast<int>(width), static_cast<int>(height),
                       std::vector<colour>(sums.size())};
  std::ranges::transform(sums, shown.values.begin(), [](const auto& each) {
    return detail::shade_of(each.first / each.second);
  });
  return shown;
}

// Width over height, for a map that is to scale and not too thin for it.
std::optional<double> shape_of(const panel& shown) {
  if (!shown.map || !shown.map->is_to_scale) return {};
  const double shape =
      std::abs((shown.map->right - shown.map->left) / (shown.map->top - shown.map->bottom));
  return shape > 0.2 && shape < 5 ? std::optional(shape) : std::nullopt;
}

class panel_painter {
 public:
  panel_painter(canvas& page, const panel& shown, box place)
      : page_(page),
        panel_(shown),
        frame_{place.left + 84, place.top + 10, place.width - margins.x, place.height - margins.y},
        x_(shown.logarithmic_x) {}

  void paint() {
    if (panel_.map)
      paint_map(*panel_.map);
    else
      paint_curves();
    outline(frame_);
    for (const auto& [place, label] : x_.ticks(std::max(2, static_cast<int>(frame_.width / 80)))) {
      const point at{frame_.left + place * frame_.width, frame_.top + frame_.height};
      page_.line({at, {at.x, at.y + 4}}, 0, 0.8);
      page_.text({at.x, at.y + 17}, label, {11});
    }
    const double side = mark_side(y_, frame_.left, -1);
    page_.text({frame_.left + frame_.width / 2, frame_.top + frame_.height + 35},
               printable(panel_.x_label, 60), {13});
    page_.text({std::max(side - 12, frame_.left - 70), frame_.top + frame_.height / 2},
               printable(panel_.y_label, 28), {13, 0.5, true});
  }

 private:
  [[nodiscard]] point at(double x, double y) const {
    return {frame_.left + x_.place(x) * frame_.width,
            frame_.top + (1 - y_.place(y)) * frame_.height};
  }

  void outline(box place) {
    const double right = place.left + place.width;
    const double bottom = place.top + place.height;
    page_.line({{place.left, place.top},
                {right, place.top},
                {right, bottom},
                {place.left, bottom},
                {place.left, place.top}},
               0, 0.8);
  }

  // Gives about how far out its labels reach.
  double mark_side(const scale& along, double x, double outwards) {
    double widest = 0;
    for (const auto& [place, label] :
         along.ticks(std::clamp(static_cast<int>(frame_.height / 40), 2, 6))) {
      const double y = frame_.top + (1 - place) * frame_.height;
      page_.line({{x, y}, {x + 4 * outwards, y}}, 0, 0.8);
      page_.text({x + 7 * outwards, y + 4}, label, {11, outwards < 0 ? 1.0 : 0.0});
      widest = std::max(widest, 7 * static_cast<double>(label.size()));
    }
    return x + outwards * std::min(widest + 12, 66.0);
  }

  void paint_map(const heat_map& map) {
    require(map.columns > 0 && !map.values.empty() && map.values.size() % map.columns == 0,
            "a heat map's values do not fill its rows");
    x_.cover(std::array{map.left, map.right});
    y_.cover(std::array{map.bottom, map.top});
    scale shades;
    shades.cover(map.values);
    for (scale* each : {&x_, &y_, &shades}) each->widen(0);
    if (const auto shape = shape_of(panel_)) {
      frame_.height = std::min(frame_.height, frame_.width / *shape);
      frame_.width = frame_.height * *shape;
    }
    detail::pixels shown = pixels_of(map, shades);
    // An axis always rises, whichever way its values were given.
    if (map.top < map.bottom) std::ranges::reverse(shown.values);
    for (auto row = shown.values.begin();
         (map.top < map.bottom) != (map.right < map.left) && row != shown.values.end();
         row += shown.width)
      std::reverse(row, row + shown.width);
    page_.image(frame_, shown);

    const box bar{frame_.left + frame_.width + 12, frame_.top, 14, frame_.height};
    detail::pixels ramp{1, 256, std::vector<colour>(256)};
    for (int k = 0; k < ramp.height; ++k) ramp.values[k] = detail::shade_of(1 - k / 255.0);
    page_.image(bar, ramp);
    outline(bar);
    const double side = mark_side(shades, bar.left + bar.width, 1);
    page_.text({side + 14, bar.top + bar.height / 2}, printable(map.label, 36), {13, 0.5, true});
  }

  void paint_curves() {
    for (const curve& each : panel_.curves) {
      require(each.y.size() == each.x.size() && each.low.size() == each.high.size() &&
                  (each.low.empty() || each.low.size() == each.x.size()),
              "a curve's lists differ in length");
      x_.cover(each.x);
      for (const auto* values : {&each.y, &each.low, &each.high}) y_.cover(*values);
    }
    x_.widen(std::ranges::any_of(panel_.curves, &curve::as_dots) ? 0.02 : 0);
    y_.widen(0.05);
    point key{frame_.left + frame_.width + 10, frame_.top + 8};
    for (std::size_t k = 0; k < panel_.curves.size(); ++k) {
      const curve& each = panel_.curves[k];
      const colour ink = inks.at(k % inks.size());
      paint_curve(each, ink);
      if (each.label.empty() || k >= inks.size()) continue;
      page_.line(
          {{key.x + (each.as_dots ? 7 : 0), key.y}, {key.x + (each.as_dots ? 7 : 14), key.y}}, ink,
          each.as_dots ? 4 : 2);
      page_.text({key.x + 19, key.y + 4}, key_label(each.label), {11, 0});
      key.y += 16;
    }
  }

  void paint_curve(const curve& each, colour ink) {
    std::vector<point> line;
    std::vector<point> upper;
    std::vector<point> band;
    for (std::size_t k = 0; k <= each.x.size(); ++k) {
      const point next = k < each.x.size() ? at(each.x[k], each.y[k]) : point{NAN, NAN};
      const bool is_shown = std::isfinite(next.x + next.y);
      if (is_shown) line.push_back(next);
      if (is_shown && !each.low.empty() && std::isfinite(each.low[k] - each.high[k])) {
        band.push_back(at(each.x[k], each.low[k]));
        upper.push_back(at(each.x[k], each.high[k]));
      }
      if ((is_shown && !each.as_dots) || line.empty()) continue;
      band.insert(band.end(), upper.rbegin(), upper.rend());
      if (!band.empty()) page_.area(band, ink, 0.2);
      if (line.size() == 1)
        page_.line({line[0], line[0]}, ink, 3.5);
      else
        page_.line(line, ink, 1.3);
      line = upper = band = {};
    }
  }

  canvas& page_;
  const panel& panel_;
  box frame_;
  scale x_;
  scale y_;
};

}  // namespace

void check_figure_path(const std::filesystem::path& path) {
  ending_of(path);
  detail::draft_file(path).require_room(1 << 16);
}

void write_figure(const std::filesystem::path& path, const figure& drawn) {
  require(!drawn.panels.empty(), "a figure needs a panel");
  const bool are_maps =
      std::ranges::all_of(drawn.panels, [](const panel& each) { return each.map.has_value(); });
  point each = are_maps ? map_size : curves_size;
  if (const auto shape = shape_of(drawn.panels[0]))
    each.y = std::min(each.y, std::ceil((each.x - margins.x) / *shape) + margins.y);
  const index_t count = std::ssize(drawn.panels);
  const index_t columns = are_maps && count > 1 ? 2 : 1;
  const auto corner = [&](index_t row, index_t column) {
    return point{each.x * static_cast<double>(column),
                 title_height + each.y * static_cast<double>(row)};
  };
  const point size = corner((count + columns - 1) / columns, columns);
  const std::string ending = ending_of(path);
  const auto page =
      ending == ".svg" ? detail::svg_canvas(size) : detail::cairo_canvas(size, ending == ".pdf");
  page->text({size.x / 2, 22}, printable(drawn.title, static_cast<std::size_t>(size.x / 8)), {15});
  for (index_t k = 0; k < count; ++k) {
    const point first = corner(k / columns, k % columns);
    panel_painter(*page, drawn.panels[k], {first.x, first.y, each.x, each.y}).paint();
  }
  detail::draft_file file(path);
  file.write_at(0, page->finish());
  file.publish();
}

}  // namespace rhodes
