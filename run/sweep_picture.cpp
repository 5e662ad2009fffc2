#include <rhodes/run/sweep_picture.hpp>

#include <algorithm>

namespace rhodes::run {
namespace {

using detail::text;

constexpr index_t max_points = 20'000;
constexpr index_t max_sweep_curves = 8;

// `count` members, `stride` apart, in the order of `along`.
curve curve_of(const sweep_axis* along, const std::vector<member_summary>& found,
               field_range chosen, index_t stride, bool shows_range) {
  std::vector<std::pair<double, index_t>> order;
  for (index_t k = 0; k < chosen.count; k += 1 + chosen.count / max_points) {
    const index_t member = chosen.first + k * stride;
    order.emplace_back(along != nullptr ? along->value_of(member) : static_cast<double>(member),
                       member);
  }
  std::ranges::sort(order);
  curve line;
  for (const auto& [x, member] : order) {
    line.x.push_back(x);
    line.y.push_back(shows_range ? found[member].mean : found[member].last);
    if (!shows_range) continue;
    line.low.push_back(found[member].min);
    line.high.push_back(found[member].max);
  }
  return line;
}

bool is_even(const sweep_axis& along) {
  return along.values().listed == nullptr && along.size() > max_sweep_curves;
}

panel map_of(const members& all, const std::string& label, const std::vector<member_summary>& found,
             bool shows_mean) {
  const auto ends = [](const sweep_axis& along) {
    const detail::axis_values& values = along.values();
    const double half = (values.last - values.first) / static_cast<double>(2 * (values.length - 1));
    return std::pair(values.first - half, values.last + half);
  };
  const auto [bottom, top] = ends(all.axes()[0]);
  const auto [left, right] = ends(all.axes()[1]);
  heat_map map{label, all.axes()[1].size(), std::vector<double>(found.size()), left, right, bottom,
               top};
  std::ranges::transform(found, map.values.begin(),
                         shows_mean ? &member_summary::mean : &member_summary::last);
  return {all.axes()[1].name(), all.axes()[0].name(), {}, std::move(map)};
}

}  // namespace

panel sweep_panel(const members& all, const std::string& name,
                  const std::vector<member_summary>& found, bool shows_range) {
  const std::vector<sweep_axis>& axes = all.axes();
  const std::string label = shows_range ? name + ", mean over time" : name + " at the last save";
  if (axes.size() < 2) {
    return {
        axes.empty() ? "member" : axes[0].name(),
        label,
        {curve_of(axes.empty() ? nullptr : axes.data(), found, {0, all.size()}, 1, shows_range)}};
  }
  const bool is_grid = axes.size() == 2 && axes[0].values().repeat == axes[1].size() &&
                       axes[0].size() * axes[1].size() == all.size();
  if (is_grid && is_even(axes[0]) && is_even(axes[1]))
    return map_of(all, label, found, shows_range);
  const sweep_axis& along = *std::ranges::max_element(axes, {}, &sweep_axis::size);
  const sweep_axis& across = axes[&along == axes.data() ? 1 : 0];
  panel drawn{along.name(), label};
  if (!is_grid || across.size() > max_sweep_curves) {
    curve& dots =
        drawn.curves.emplace_back(curve_of(&along, found, {0, all.size()}, 1, shows_range));
    dots.as_dots = true;
    dots.low = dots.high = {};
    return drawn;
  }
  for (index_t k = 0; k < across.size(); ++k) {
    const index_t first = k * across.values().repeat;
    drawn.curves.push_back(
        curve_of(&along, found, {first, along.size()}, along.values().repeat, shows_range));
    drawn.curves.back().label = text(across.name(), "=", across.value_of(first));
  }
  return drawn;
}

}  // namespace rhodes::run
