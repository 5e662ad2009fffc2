#include <rhodes/equations/language/reading.hpp>

#include <rhodes/equations/grid_words.hpp>

namespace rhodes::detail::symbolic {
namespace {

constexpr setting in_wall{"a boundary",
                          (of_site | roles(role::variable)) & ~roles(role::cell_index)};
constexpr setting in_coefficient{"a coefficient of robin",
                                 in_wall.allowed & ~roles(role::time, role::series)};

written_boundary read_boundary(reading from, const entry& each) {
  terms& all = from.model.all;
  const source_span& written = value_in(each);
  written_boundary made{shown_at(each.key, [&] {
    return boundary_of(each.key.words == "all" ? "periodic" : each.key.words + ":periodic");
  })};
  const bool is_complex =
      !made.boundary.field.empty() &&
      from.names
              .find_parts({made.boundary.field, each.key.source, each.key.first},
                          roles(role::variable, role::auxiliary),
                          "a field, all, or a side such as x or y-high")
              .size() > 1;
  const std::size_t equals = written.words.find('=');
  std::string numbers = written.words.substr(0, equals);
  std::vector<id> given;
  if (equals != std::string::npos) given = parse_list(written, equals + 1, all, from.names);
  uses of_coefficients = 0;
  for (std::size_t k = 0; k < given.size(); ++k) {
    const bool is_value = k + 1 == given.size();
    from.names.check(given[k], written, equals + 1, is_value ? in_wall : in_coefficient,
                     is_value && is_complex);
    given[k] = all.as_number(given[k]);
    numbers += text(k == 0 ? "=" : ",", all[given[k]].value);
    if (!is_value) of_coefficients |= all[given[k]].uses;
  }
  condition& found = made.boundary.condition =
      shown_at(written, [&] { return condition_of(numbers); });
  if (given.empty() || (all[given.back()].kind == operation::number && of_coefficients == 0))
    return made;
  made.value = given.back();
  found.value = varying;
  if (found.kind == condition::form::linear &&
      (of_coefficients | (all[made.value].uses & roles(role::variable))) != 0) {
    made.of_field = given.size() > 1 ? given[0] : all.number(found.of_field);
    made.of_slope = given.size() > 1 ? given[1] : all.number(found.of_slope);
    found.kind = condition::form::custom;
  }
  return made;
}

}  // namespace

void read_boundaries(reading from) {
  for (const entry& each : from.parts["boundaries"])
    from.model.boundaries.push_back(read_boundary(from, each));
}

}  // namespace rhodes::detail::symbolic
