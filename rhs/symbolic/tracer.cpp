#include <rhodes/rhs/symbolic/tracer.hpp>

#include <rhodes/rhs/symbolic/model_calls.hpp>
#include <rhodes/rhs/symbolic/passes.hpp>

#include <algorithm>
#include <set>

namespace rhodes::detail::symbolic {
namespace {

std::size_t bytes_of(const named_member& member) {
  if (member.type == member_type::series) return sizeof(series);
  return member.type == member_type::f64 ? sizeof(double) : sizeof(site_values);
}

role role_of(const named_member& member) {
  if (member.type == member_type::f64) return role::parameter;
  if (member.type == member_type::series) return role::series;
  return member.type == member_type::per_edge ? role::edge_parameter : role::site_parameter;
}

traced made_in(terms& all, const std::function<id()>& make) try {
  return {all, make()};
} catch (const parse_error& failed) {
  throw input_error(text("the equations cannot be traced: ", failed.what()));
}

}  // namespace

tracer::tracer(family kind, equations_image own, bool is_empty) : own_(std::move(own)) {
  model_->family = kind;
  std::set<std::size_t> offsets;
  std::size_t named_bytes = 0;
  for (const named_member& each : own_.members) {
    if (offsets.insert(each.offset).second) named_bytes += bytes_of(each);
    model_->parameters.push_back({.name = each.name, .kind = role_of(each), .use = each.use});
  }
  // Any other member would be traced with its default, whatever the user gave.
  require(is_empty || named_bytes == own_.bytes.size(),
          "traced equations may hold only what `parameters` names: name each member there, or make "
          "it static constexpr");
  require(offsets.size() == own_.members.size(), "`parameters` names a member twice");
}

void tracer::bind(traced& member) {
  member = name({role::parameter, static_cast<int>(members_.size())});
  members_.push_back(&member);
}

void tracer::bind(series& member) {
  const std::size_t number = members_.size();
  std::memcpy(&member, &own_.bytes[own_.members[number].offset], sizeof member);
  model_->parameters[number].form = member;
  member.constant = static_cast<double>(number);
  members_.push_back(&member);
}

traced tracer::reduced(std::string_view name, const traced& term) const {
  terms& all = model_->all;
  return made_in(all,
                 [&] { return symbolic::reduced(*model_, name, {term.in(all)}).value_or(-1); });
}

traced tracer::earlier(const traced& value, const traced& delay) const {
  terms& all = model_->all;
  const id time = (name({role::time}) - delay).in(all);
  require((all[value.in(all)].uses & roles(role::variable)) != 0,
          "`past` takes a variable, or a function of variables");
  return made_in(all, [&] { return at_earlier_time(*model_, "x", value.in(all), {time}); });
}

void tracer::require_only_in_derivatives(uses names, const char* what) const {
  std::vector<id> roots = model_->noise;
  for (const written_event& each : model_->events) {
    roots.push_back(each.function);
    for (const auto& [changed, value] : each.changes) roots.push_back(value);
  }
  require((uses_of(*model_, roots) & names) == 0, "noise and events cannot use ", what);
}

traced tracer::parameter(const site_values& member, end at) const {
  const auto found = std::ranges::find(members_, static_cast<const void*>(&member));
  require(found != members_.end(),
          "traced equations read a copy of an array parameter: pass the member itself, or a "
          "reference to it");
  const auto number = static_cast<int>(found - members_.begin());
  return name({model_->parameters[number].kind, number, at});
}

std::vector<variable> tracer::variables(const std::vector<std::string>& names,
                                        const std::vector<id>& derivatives) {
  std::vector<variable> all(derivatives.size());
  for (std::size_t k = 0; k < all.size(); ++k) all[k] = {names.at(k), derivatives[k]};
  return all;
}

void tracer::adopt(equations_image& generated) const {
  for (std::size_t k = 0; k < own_.members.size(); ++k) {
    const named_member& given = own_.members[k];
    generated.members[k].type = given.type;
    std::memcpy(&generated.bytes[generated.members[k].offset], &own_.bytes[given.offset],
                bytes_of(given));
  }
  generated.angles = own_.angles;
  generated.populations = own_.populations;
}

}  // namespace rhodes::detail::symbolic
