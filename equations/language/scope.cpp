#include <rhodes/equations/language/scope.hpp>

#include <rhodes/core/errors.hpp>
#include <rhodes/equations/language/tokens.hpp>
#include <rhodes/expressions/functions.hpp>

#include <algorithm>
#include <numbers>

namespace rhodes::detail::symbolic {
namespace {

constexpr int max_named_inputs = 32;

end end_named_by(std::string_view name) {
  return name.ends_with("_i") ? end::own : name.ends_with("_j") ? end::other : end::none;
}

std::string_view without_end(std::string_view name) { return name.substr(0, name.size() - 2); }

const char* suffix_of(end place) {
  return place == end::own ? "_i" : place == end::other ? "_j" : "";
}

}  // namespace

scope::scope(family kind, terms& all) : family_(kind), all_(all) {
  if (kind != family::covariance) built_in_["t"] = {role::time};
  if (kind == family::network) {
    built_in_.insert({{"weight", {role::weight}},
                      {"degree", {role::degree}},
                      {"node", {role::node}},
                      {"nodes", {role::nodes}}});
  }
  for (int axis = 0; kind == family::stencil && axis < 3; ++axis) {
    const std::string name(1, "xyz"[axis]);
    built_in_[name] = {role::position, axis};
    built_in_["h" + name] = {role::spacing, axis};
  }
  if (kind != family::covariance) return;
  built_in_.insert({{"r", {role::distance}}, {"same", {role::same}}});
  for (const end place : {end::own, end::other}) {
    built_in_[text("x", suffix_of(place))] = {role::input, 0, place};
    for (int input = 0; input < max_named_inputs; ++input)
      built_in_[text("x", input + 1, suffix_of(place))] = {role::input, input, place};
  }
}

void scope::add(const source_span& name, meaning made) {
  if (!is_name(name.words)) {
    name.refuse(in_quotes(name.words) +
                " cannot be a name: use letters, digits after the first, and underscores, and none "
                "of and, or, not, if, else");
  }
  if (name.words == "t" && family_ != family::covariance)
    name.refuse("t is the time: take another name");
  const auto [place, is_new] = declared_.emplace(name.words, std::move(made));
  if (is_new) return;
  (place->second.name.first > name.first ? place->second.name : name)
      .refuse(in_quotes(name.words) + " has a meaning already");
}

void scope::declare(const source_span& name, symbol meaning) { add(name, {name, meaning}); }

void scope::define(const source_span& name, const source_span& value) {
  add(name, {name, {}, value});
}

void scope::check_names() {
  for (auto& [name, known] : declared_) {
    if (family_ != family::network || end_named_by(name) == end::none) continue;
    const auto base = declared_.find(without_end(name));
    if (base != declared_.end() && base->second.is &&
        (roles(base->second.is->is) & of_a_node) != 0) {
      known.name.refuse(text(in_quotes(name), " means ", in_quotes(base->first),
                             " at an end of an edge: take another name"));
    }
  }
  // In the order of the text, so that a long chain does not nest.
  std::map<std::size_t, meaning*> in_order;
  for (auto& [name, known] : declared_) in_order[known.name.first] = &known;
  for (const auto& [first, known] : in_order) value_of(*known);
}

symbol scope::find(const source_span& name, uses wanted, const char* what) const {
  std::vector<std::string> suitable;
  for (const auto& [each, known] : declared_) {
    if (!known.is || (roles(known.is->is) & wanted) == 0) continue;
    if (each == name.words) return *known.is;
    suitable.push_back(each);
  }
  name.refuse(text(in_quotes(name.words), " is not ", what, nearest_among(suitable, name.words)));
}

id scope::value_of(meaning& known) {
  if (known.is) return all_.name(*known.is);
  if (known.value >= 0) return known.value;
  if (known.is_being_read)
    throw parse_error(in_quotes(known.name.words) + " is defined in terms of itself");
  known.is_being_read = true;
  ++nesting;
  known.value = parse(known.definition, all_, *this);
  --nesting;
  return known.value;
}

std::optional<id> scope::at_an_end(std::string_view name) {
  const end place = end_named_by(name);
  if (family_ != family::network || place == end::none) return {};
  const std::string_view base = without_end(name);
  const auto known = declared_.find(base);
  const auto usual = built_in_.find(base);
  if (known == declared_.end() && usual == built_in_.end()) return {};
  const id value = known != declared_.end() ? value_of(known->second) : all_.name(usual->second);
  const uses movable = of_a_node | roles(role::time, role::parameter, role::nodes);
  if ((all_[value].uses & ~movable) != 0 || (all_[value].uses & of_a_node) == 0) {
    throw parse_error(text(in_quotes(base),
                           " cannot be read at an end of an edge: only variables, node parameters, "
                           "node and definitions from these can"));
  }
  return all_.moved_to(value, place);
}

id scope::value_of(std::string_view name) {
  if (const auto known = declared_.find(name); known != declared_.end())
    return value_of(known->second);
  if (const auto known = built_in_.find(name); known != built_in_.end())
    return all_.name(known->second);
  if (name == "pi" || name == "π") return all_.number(std::numbers::pi);
  if (const std::optional<id> moved = at_an_end(name)) return *moved;
  if (std::ranges::count(function_names(), name) > 0)
    throw parse_error(text(name, " is a function: write ", name, "(...)"));
  if (name == "e") throw parse_error("the name 'e' is unknown: for e^x, write exp(x)");
  std::vector<std::string> known;
  for (const auto& [each, about] : declared_) {
    known.push_back(each);
    if (family_ != family::network || (about.is && (roles(about.is->is) & of_a_node) == 0))
      continue;
    if (end_named_by(name) != end::none) known.push_back(each + suffix_of(end_named_by(name)));
  }
  for (const auto& [each, about] : built_in_) known.push_back(each);
  known.emplace_back("pi");
  throw parse_error(text("the name ", in_quotes(name), " is unknown", nearest_among(known, name)));
}

id scope::call(std::string_view name, std::vector<id> arguments) {
  if (const std::optional<id> made = call_any(all_, name, std::move(arguments))) {
    if (family_ == family::stencil || all_[*made].kind != operation::difference) return *made;
    throw parse_error(text(name, " is for a grid: it needs kind = \"stencil\""));
  }
  if (declared_.contains(name))
    throw parse_error(
        in_quotes(name) +
        " is not a function: a product needs its *, and a delay belongs to a network's edges");
  if (name == "sum" && family_ == family::network)
    throw parse_error(
        "a sum over edges is an entry under [edges], which the equations use by name");
  if (family_ == family::stencil &&
      (name == "sum" || name == "mean" || name == "minimum" || name == "maximum"))
    throw parse_error(text(name, "(...) over the grid is a whole entry under [auxiliary]"));
  throw parse_error(
      text("the function ", in_quotes(name), " is unknown", nearest_among(function_names(), name)));
}

std::string scope::name_of(symbol which) const {
  for (const auto& [name, known] : declared_) {
    if (known.is == symbol{which.is, which.index}) return name + suffix_of(which.at);
  }
  for (const auto& [name, known] : built_in_) {
    if (known == symbol{which.is, which.index}) return name + suffix_of(which.at);
  }
  return "an input";
}

id scope::read_any(const source_span& written, const setting& place) {
  const id root = parse(written, all_, *this);
  check(root, written, 0, place);
  return root;
}

void scope::check(id root, const source_span& written, std::size_t offset, const setting& place) {
  roots_.push_back(root);
  if ((all_[root].uses & ~place.allowed & neighbours) != 0)
    written.refuse(text(place.description, " cannot use an operator on the grid"));
  for (const symbol each : all_.names_in(root)) {
    const bool is_allowed = (roles(each.is) & place.allowed) != 0;
    const bool needs_end = place.on_edge && (roles(each.is) & of_a_node) != 0;
    const bool may_have_end = each.is == role::input || (place.on_edge && each.is == role::time);
    if (is_allowed && (needs_end == (each.at != end::none) || may_have_end)) continue;
    const std::string name = name_of(each);
    const std::vector<token> words = tokens_of(written, offset);
    const auto found = std::ranges::find(words, name, &token::spelling);
    written.refuse(
        is_allowed && needs_end
            ? text("write ", name, "_i for the node that is driven, or ", name,
                   "_j for the one that drives")
            : text(place.description, " cannot use ", in_quotes(name),
                   each.at != end::none || each.is == role::weight ? ", which belongs under [edges]"
                                                                   : ""),
        found != words.end() ? found->offset : offset);
  }
}

}  // namespace rhodes::detail::symbolic
