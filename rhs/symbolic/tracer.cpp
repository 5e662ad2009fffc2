#include <rhodes/rhs/symbolic/tracer.hpp>

#include <algorithm>
#include <set>

namespace rhodes::detail::symbolic {
namespace {

std::size_t bytes_of(const named_member& member) {
  return member.type == member_type::f64 ? sizeof(double) : sizeof(site_values);
}

}  // namespace

tracer::tracer(family kind, equations_image own, bool is_empty) : own_(std::move(own)) {
  model_->family = kind;
  std::set<std::size_t> offsets;
  std::size_t named_bytes = 0;
  for (const named_member& each : own_.members) {
    if (offsets.insert(each.offset).second) named_bytes += bytes_of(each);
    model_->parameters.push_back({each.name, each.type == member_type::f64 ? role::parameter
                                             : each.type == member_type::per_edge
                                                 ? role::edge_parameter
                                                 : role::site_parameter});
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
