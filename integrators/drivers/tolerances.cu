#include <rhodes/integrators/drivers/tolerances.hpp>

#include <rhodes/rhs/parts.hpp>

#include <algorithm>

namespace rhodes::detail {
namespace {

template <class X>
struct filling {
  X* to;
  X value;

  RHODES_FN void operator()(index_t i) const { to[i] = value; }
};

bool is_per_value(const layout& shape, const std::vector<double>& given) {
  return !given.empty() && given.size() != shape.all_fields().size();
}

buffer<double> spread(const context& ctx, const layout& shape, std::vector<double> given,
                      double least) {
  if (given.empty()) return {};
  for (double& value : given) value = max(value, least);
  if (is_per_value(shape, given))
    return {ctx, shape.part ? shape.part->values.pick<double>(given) : given};
  buffer<double> all(ctx, shape.size());
  const std::vector<std::string> fields = shape.all_fields();
  for (std::size_t k = 0; k < fields.size(); ++k) {
    const field_range range = shape.find(fields[k]);
    ctx.for_each(range.count, filling<double>{all.data() + range.first, given[k]});
  }
  return all;
}

// The tolerance at one value of the state, which is in field number `field`.
double pick(const layout& shape, const std::vector<double>& given, double common, std::size_t field,
            index_t place) {
  return given.empty() ? common : given[is_per_value(shape, given) ? place : field];
}

void check_pair(double rtol, double atol, double epsilon) {
  require(rtol >= 0 && atol >= 0 && is_finite(rtol + atol) && rtol + atol > 0,
          "rtol and atol must be finite, not negative and not both zero; they are ", rtol, " and ",
          atol);
  require(rtol == 0 || rtol >= 2 * epsilon, "rtol = ", rtol, " is finer than ",
          epsilon > 1e-10 ? "float can resolve: use double, or at least 3e-7"
                          : "double can resolve: use at least 5e-16");
}

}  // namespace

field_map fields_of(const layout& shape, bool has_sites) {
  constexpr index_t max_unlike_values = 256;
  if (!has_sites && shape.size() <= max_unlike_values)
    return {.site_fields = static_cast<int>(shape.size()), .count = static_cast<int>(shape.size())};
  const auto site_fields = static_cast<int>(shape.fields.size());
  return {shape.sites, site_fields, shape.links,
          site_fields + static_cast<int>(shape.link_fields.size())};
}

bool has_tolerance_per_value(const layout& shape, const solve_options& options) {
  return is_per_value(shape, options.rtols) || is_per_value(shape, options.atols);
}

void check_tolerances(const layout& shape, const solve_options& options, double epsilon) {
  const std::vector<std::string> fields = shape.all_fields();
  for (const auto* given : {&options.rtols, &options.atols}) {
    require(!is_per_value(shape, *given) || std::ssize(*given) == shape.size(),
            given == &options.rtols ? "rtols" : "atols", " has ", given->size(),
            " values: give one for each of the ", fields.size(), " fields or each of the ",
            shape.size(), " values of the state");
  }
  const bool each = has_tolerance_per_value(shape, options);
  for (std::size_t k = 0; k < fields.size(); ++k) {
    const field_range range = shape.find(fields[k]);
    for (index_t i = range.first; i < range.first + (each ? range.count : 1); ++i) {
      check_pair(pick(shape, options.rtols, options.rtol, k, i),
                 pick(shape, options.atols, options.atol.value_or(tolerance::usual), k, i),
                 epsilon);
    }
  }
  for (const std::string& name : options.angles) std::ignore = shape.find(name);
}

tolerances::tolerances(const context& ctx, const layout& shape, const solve_options& options,
                       bool has_sites)
    : relatives_(spread(ctx, shape, options.rtols, 0)),
      absolutes_(spread(ctx, shape, options.atols, tolerance::least)) {
  const bool follows_fields = !options.atol && options.atols.empty() && shape.whole().size() > 0;
  const auto mark = [&](const std::vector<std::string>& names, value_kind kind) {
    if (!names.empty() && kinds_.size() == 0) kinds_ = zeroed_buffer<value_kind>(ctx, shape.size());
    for (const std::string& name : names) {
      const field_range range = shape.find(name);
      ctx.for_each(range.count, filling<value_kind>{kinds_.data() + range.first, kind});
    }
  };
  if (follows_fields) mark(shape.populations, value_kind::population);
  mark(shape.angles, value_kind::angle);
  mark(options.angles, value_kind::angle);
  // Where there is an array, `relative` is its smallest value.
  allowed_ = {options.rtols.empty() ? options.rtol : std::ranges::min(options.rtols),
              max(options.atol.value_or(tolerance::usual), tolerance::least), relatives_.data(),
              absolutes_.data(), kinds_.data()};
  allowed_.fields = fields_of(shape, has_sites);
  allowed_.follows_fields = follows_fields;
}

}  // namespace rhodes::detail
