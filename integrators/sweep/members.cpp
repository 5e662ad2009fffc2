#include <rhodes/integrators/sweep/members.hpp>

#include <rhodes/core/device/backend.hpp>
#include <rhodes/core/device/threads.hpp>
#include <rhodes/core/errors.hpp>
#include <rhodes/core/tuning.hpp>

#include <algorithm>
#include <cmath>
#include <ranges>

namespace rhodes {

using detail::in_quotes;
using detail::require;

sweep_axis::sweep_axis(std::string name, std::vector<double> values)
    : name_(std::move(name)),
      listed_(std::make_shared<const std::vector<double>>(std::move(values))),
      values_{.length = std::ssize(*listed_), .listed = listed_->data()} {
  require(size() > 0, "there are no values for ", in_quotes(name_));
  const auto wrong = std::ranges::find_if(*listed_, [](double x) { return !std::isfinite(x); });
  if (wrong == listed_->end()) return;
  throw input_error(detail::text("value ", wrong - listed_->begin(), " for ", in_quotes(name_),
                                 " is ", *wrong, ", which is not finite"));
}

sweep_axis sweep_axis::evenly(std::string name, double first, double last, index_t count) {
  require(count > 0, in_quotes(name), " cannot have ", count, " values");
  require(count > 1 || first == last, "one value for ", in_quotes(name), " cannot be both ", first,
          " and ", last);
  require(std::isfinite((last - first) * static_cast<double>(count)), "the range of ",
          in_quotes(name), ", from ", first, " to ", last, ", is not finite");
  sweep_axis made(std::move(name), {first});
  made.values_ = {.length = count, .first = first, .last = last};
  return made;
}

sweep_axis sweep_axis::of_series(std::string name, std::span<const series_data> all) {
  std::size_t width = 2;
  for (const series_data& each : all)
    width = std::max(width, 2 + each.times.size() + each.values.size());
  std::vector<double> values(all.size() * width);
  for (std::size_t k = 0; k < all.size(); ++k)
    std::ranges::copy(all[k].packed(), &values[k * width]);
  return rows(std::move(name), std::move(values), static_cast<index_t>(width));
}

sweep_axis sweep_axis::rows(std::string name, std::vector<double> values, index_t width) {
  require(width > 0 && std::ssize(values) % width == 0, "the ", values.size(), " values for ",
          in_quotes(name), " are not rows of ", width);
  sweep_axis made(std::move(name), std::move(values));
  made.values_.length /= width;
  made.width_ = width;
  return made;
}

members::members(index_t count) : count_(count) {
  require(count > 0 && count <= most, "a sweep has from 1 to 2^40 members, not ", count);
}

members members::grid(std::vector<sweep_axis> axes) {
  require(!axes.empty(), "a grid of members needs an axis");
  index_t count = 1;
  for (sweep_axis& each : std::views::reverse(axes)) {
    require(each.size() <= most / count, "the grid has more than 2^40 members");
    each.values_.repeat = count;
    count *= each.size();
  }
  members all(count);
  for (sweep_axis& each : axes) all.add(std::move(each));
  return all;
}

members members::table(std::vector<sweep_axis> columns) {
  require(!columns.empty(), "a table of members needs a column");
  members all(columns.front().size());
  for (sweep_axis& each : columns) {
    require(each.size() == all.size(), "the column ", in_quotes(each.name()), " has ", each.size(),
            " values, but the first has ", all.size());
    each.values_.repeat = 1;
    all.add(std::move(each));
  }
  return all;
}

members members::product(members outer, const members& inner) {
  const index_t count = inner.size();
  require(count <= most / outer.size(), "the sweep has more than 2^40 members");
  const auto renumbered = [](site_function each, auto number) {
    each.value = [value = each.value, number](index_t m, index_t i) { return value(number(m), i); };
    if (each.row) each.row = [row = each.row, number](index_t m) { return row(number(m)); };
    return each;
  };
  outer.count_ *= count;
  for (sweep_axis& each : outer.axes_) each.values_.repeat *= count;
  for (site_function& each : outer.by_site_)
    each = renumbered(each, [count](index_t member) { return member / count; });
  for (const sweep_axis& each : inner.axes_) outer.add(each);
  for (const site_function& each : inner.by_site_)
    outer.vary(renumbered(each, [count](index_t member) { return member % count; }), 0);
  return outer;
}

void members::erase(const std::string& name) {
  std::erase_if(axes_, [&name](const sweep_axis& each) { return each.name() == name; });
  std::erase_if(by_site_, [&name](const site_function& each) { return each.name == name; });
}

bool members::varies(const std::string& name) const {
  return std::ranges::count(axes_, name, &sweep_axis::name) > 0 ||
         std::ranges::count(by_site_, name, &site_function::name) > 0;
}

members& members::vary(const std::string& name, const std::function<double(index_t)>& value) {
  require(static_cast<bool>(value), "the function for ", in_quotes(name), " is empty");
  add_column({name, [&value](index_t member, index_t /*site*/) { return value(member); }});
  return *this;
}

members& members::vary(const std::string& name, std::function<double(index_t, index_t)> value) {
  require(static_cast<bool>(value), "the function for ", in_quotes(name), " is empty");
  return vary({name, std::move(value)}, 0);
}

members& members::vary(site_function by_site, index_t sites) {
  require_new(by_site.name);
  if (sites == 1)
    add_column(by_site);
  else
    by_site_.push_back(std::move(by_site));
  return *this;
}

void members::add_column(const site_function& of_member) {
  if (static_cast<double>(count_) * sizeof(double) > detail::host_room())
    throw memory_error(
        detail::text(count_, " values for ", in_quotes(of_member.name), " do not fit the host"));
  add({of_member.name, of_member.tabulate<double>(0, count_, 1)});
}

template <real T>
std::vector<T> site_function::tabulate(index_t first, index_t count, index_t sites) const {
  std::vector<T> values(count * sites);
  for (index_t m = 0; row && m < count; ++m) {
    const std::span<const double> given = row(first + m);
    require(std::ssize(given) == sites, "the rows for ", in_quotes(name), " have ", given.size(),
            " values, but need ", sites);
    std::ranges::transform(given, &values[m * sites], [](double x) { return static_cast<T>(x); });
  }
  if (row) return values;
  const auto take = [&](index_t i) {
    values[i] = static_cast<T>(value(first + i / sites, i % sites));
  };
  if (is_pure && count * sites > detail::tuning::cpu_grain) {
#pragma omp parallel for num_threads(detail::usual_threads())
    for (index_t i = 0; i < count * sites; ++i) take(i);
  } else {
    for (index_t i = 0; i < count * sites; ++i) take(i);
  }
  return values;
}

template std::vector<float> site_function::tabulate(index_t, index_t, index_t) const;
template std::vector<double> site_function::tabulate(index_t, index_t, index_t) const;

void members::require_new(const std::string& name) const {
  require(!varies(name), "the sweep varies ", in_quotes(name), " twice");
}

void members::add(sweep_axis column) {
  require_new(column.name());
  if (column.width_ == 0) return axes_.push_back(std::move(column));
  const auto row = [column](index_t member) {
    const index_t place = member / column.values_.repeat % column.size();
    return std::span(*column.listed_).subspan(place * column.width_, column.width_);
  };
  // `tabulate` refuses rows that are too short.
  const auto value = [row, last = column.width_ - 1](index_t member, index_t site) {
    return row(member)[std::min(site, last)];
  };
  by_site_.push_back({column.name(), value, true, row});
}

}  // namespace rhodes
