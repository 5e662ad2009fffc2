#include <rhodes/equations/grid_words.hpp>

#include <rhodes/core/errors.hpp>
#include <rhodes/core/strings.hpp>

#include <algorithm>

namespace rhodes::detail {
namespace {

std::vector<std::string> split(std::string_view list, std::string_view separators) {
  std::vector<std::string> parts;
  for (std::size_t first = 0; first <= list.size();) {
    const std::size_t end = std::min(list.size(), list.find_first_of(separators, first));
    parts.emplace_back(trim(list.substr(first, end - first)));
    first = end + 1;
  }
  return parts;
}

std::vector<std::string> from_x_on(std::string_view list) {
  std::vector<std::string> parts = split(list, "xX");
  std::ranges::reverse(parts);
  return parts;
}

// "x" names both x-low and x-high.
std::vector<side> sides_named(std::string word) {
  std::ranges::replace(word, '_', '-');
  std::vector<side> sides;
  for (int number = 0; number <= static_cast<int>(side::obstacle); ++number) {
    const std::string_view name = name_of(static_cast<side>(number));
    if (name == word || name.starts_with(word + "-")) sides.push_back(static_cast<side>(number));
  }
  return sides;
}

}  // namespace

condition condition_of(const std::string& given) {
  const std::vector<std::string> halves = split(given, "=");
  const std::string name = lower_case(halves[0]);
  std::vector<double> numbers;
  for (const std::string& word :
       halves.size() == 2 ? split(halves[1], ",") : std::vector<std::string>()) {
    const std::optional<double> number = parse_number(word);
    require(number.has_value(), "the boundary ", in_quotes(given), " needs a number, not ",
            in_quotes(word));
    numbers.push_back(number.value_or(0));
  }
  if (halves.size() == 1 && name == "periodic") return periodic();
  if (halves.size() == 1) numbers.push_back(0);
  if (numbers.size() == 1 && name == "dirichlet") return dirichlet(numbers[0]);
  if (numbers.size() == 1 && name == "neumann") return neumann(numbers[0]);
  if (numbers.size() == 1 && name == "flux") return {condition::form::flux, 0, 0, numbers[0]};
  if (numbers.size() == 3 && name == "robin") return robin(numbers[0], numbers[1], numbers[2]);
  throw input_error("the condition " + in_quotes(given) +
                    " is not periodic, dirichlet=V, neumann=G, robin=A,B,V or flux=F");
}

boundary boundary_of(const std::string& given) {
  std::vector<std::string> words = split(given, ":");
  boundary wall{.condition = condition_of(words.back())};
  words.pop_back();
  for (const std::string& word : words) {
    const std::vector<side> sides = sides_named(word);
    require(!word.empty() && (sides.empty() ? wall.field.empty() : wall.sides.empty()),
            "the boundary ", in_quotes(given),
            " should be [FIELD:][SIDE:]CONDITION, where a side is "
            "x, x-low, x-high, the same for y and z, or obstacle");
    if (sides.empty())
      wall.field = word;
    else
      wall.sides = sides;
  }
  return wall;
}

grid grid_of(const grid_description& given) {
  require(!given.shape.empty(),
          "a grid is needed: give --grid COLUMNS, ROWSxCOLUMNS or PLANESxROWSxCOLUMNS");
  const std::vector<std::string> counts = from_x_on(given.shape);
  const std::vector<std::string> spacings = from_x_on(given.spacing);
  require(counts.size() <= 3, "a grid has at most three axes, and ", in_quotes(given.shape),
          " has ", counts.size());
  require(spacings.size() == 1 || spacings.size() == counts.size(),
          "--spacing needs one number, or one for each axis of the grid, such as 0.1x0.2");
  axis axes[3];
  for (std::size_t i = 0; i < counts.size(); ++i) {
    const std::optional<double> spacing = parse_number(spacings[i % spacings.size()]);
    require(spacing.has_value(), "--spacing needs numbers, such as 0.1 or 0.1x0.2, not ",
            in_quotes(given.spacing));
    axes[i] = {parse_whole(counts[i]).value_or(0), spacing.value_or(0)};
    require(axes[i].cells > 0, "--grid needs whole numbers from 1, such as 256x512, not ",
            in_quotes(given.shape));
  }
  return {axes[0], axes[1], axes[2], given.centring};
}

stencil_options walls_of(const grid_description& given) {
  stencil_options options;
  for (const std::string& each : given.boundaries) options.boundaries.push_back(boundary_of(each));
  return options;
}

std::vector<index_t> shape_of(const grid_description& given) {
  const grid cells = grid_of(given);
  std::vector<index_t> shape(cells.dimensions());
  for (int which = 0; which < cells.dimensions(); ++which)
    shape.rbegin()[which] = cells.along(which).cells;
  return shape;
}

}  // namespace rhodes::detail
