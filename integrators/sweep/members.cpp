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
  require(std::ranges::count(axes_, name, &sweep_axis::name) +
                  std::ranges::count(by_site_, name, &site_function::name) ==
              0,
          "the sweep varies ", in_quotes(name), " twice");
}

void members::add(sweep_axis column) {
  require_new(column.name());
  axes_.push_back(std::move(column));
}

}  // namespace rhodes
