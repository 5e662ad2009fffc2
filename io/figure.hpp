// Plots with axes and labels, as SVG, PNG or PDF.
#pragma once

#include <rhodes/core/compiler.hpp>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace rhodes {

/// A value that is not finite leaves a gap.
struct curve {
  std::string label;  ///< For the legend; it may be empty.
  std::vector<double> x;
  std::vector<double> y;
  /// A band around it, if they are given.
  std::vector<double> low{};
  std::vector<double> high{};
  bool as_dots = false;
};

/// Row 0 is at the bottom. The ends are those of the outer cells' far sides.
struct heat_map {
  std::string label;
  index_t columns = 0;
  std::vector<double> values;  ///< Row after row.
  double left = 0;
  double right = 1;
  double bottom = 0;
  double top = 1;
  /// Whether a length looks the same along both axes.
  bool is_to_scale = false;
};

/// One pair of axes, with curves or a heat map.
struct panel {
  std::string x_label;
  std::string y_label;
  std::vector<curve> curves{};
  std::optional<heat_map> map{};
  bool logarithmic_x = false;
};

/// Panels under one title.
struct figure {
  std::string title;
  std::vector<panel> panels{};
};

/// Throws `input_error` unless `write_figure` can write there.
void check_figure_path(const std::filesystem::path& path);
/// The name's ending gives the format. An earlier file is replaced only by a whole one. Throws
/// `input_error`.
void write_figure(const std::filesystem::path& path, const figure& drawn);

}  // namespace rhodes
