#include <rhodes/equations/language/scope.hpp>

#include <rhodes/core/errors.hpp>
#include <rhodes/equations/language/tokens.hpp>
#include <rhodes/expressions/functions.hpp>
#include <rhodes/rhs/parameters.hpp>
#include <rhodes/rhs/symbolic/model_calls.hpp>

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

scope::scope(written_model& model) : model_(model), family_(model.family), all_(model.all) {
  const family kind = family_;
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

void scope::define(const source_span& name, id value) { add(name, {name, {}, {}, value}); }

void scope::declare_complex(const source_span& name, symbol real) {
  add(name, {name, real, {}, all_.complex(all_.name(real), all_.name({real.is, real.index + 1}))});
  has_complex_ = true;
}

std::optional<symbol> scope::declared(std::string_view name) const {
  const auto known = declared_.find(name);
  return known != declared_.end() ? known->second.is : std::nullopt;
}

std::vector<id> scope::definitions() const {
  std::vector<id> values;
  for (const auto& [name, known] : declared_) {
    if (!known.is && known.value >= 0) values.push_back(known.value);
  }
  return values;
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
  const std::vector<symbol> parts = find_parts(name, wanted, what);
  if (parts.size() > 1) name.refuse(in_quotes(name.words) + " is complex, and cannot stand here");
  return parts[0];
}

std::vector<symbol> scope::find_parts(const source_span& name, uses wanted,
                                      const char* what) const {
  std::vector<std::string> suitable;
  for (const auto& [each, known] : declared_) {
    if (!known.is || (roles(known.is->is) & wanted) == 0) continue;
    if (each == name.words && known.value < 0) return {*known.is};
    if (each == name.words) return {*known.is, {known.is->is, known.is->index + 1}};
    suitable.push_back(each);
  }
  name.refuse(text(in_quotes(name.words), " is not ", what, nearest_among(suitable, name.words)));
}

id scope::value_of(meaning& known) {
  if (known.value >= 0) return known.value;
  if (known.is && known.is->is == role::series)
    return looked_up(model_, known.is->index, all_.name({role::time}));
  if (known.is) return all_.name(*known.is);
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
  const uses movable =
      of_a_node | roles(role::time, role::parameter, role::nodes, role::series, role::reduction);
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
  if (name == "i" && has_complex_) return all_.complex(all_.number(0), all_.number(1));
  if (const std::optional<id> moved = at_an_end(name)) return *moved;
  refuse_unknown(name);
}

void scope::refuse_unknown(std::string_view name) const {
  if (std::ranges::count(function_names(), name) > 0 || functions_.has(name))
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
  if (functions_.has(name)) return functions_.call(name, arguments, all_, *this);
  const auto known = declared_.find(name);
  const std::optional<symbol> is = declared(name);
  if (is && is->is == role::series) {
    check_count(name, arguments, 1, 1);
    return looked_up(model_, is->index, all_.as_number(arguments[0]));
  }
  if (const std::optional<id> made = call_any(all_, name, arguments)) {
    if (family_ == family::stencil || (all_[*made].uses & neighbours) == 0) return *made;
    throw parse_error(text(name, " is for a grid: it needs kind = \"stencil\""));
  }
  if (const std::optional<id> made = reduced(model_, name, arguments)) return *made;
  if (known != declared_.end())
    return at_earlier_time(model_, name, value_of(known->second), arguments);
  std::vector<std::string> names = function_names();
  std::ranges::copy(functions_.names(), std::back_inserter(names));
  throw parse_error(
      text("the function ", in_quotes(name), " is unknown", nearest_among(names, name)));
}

std::string scope::name_of(symbol which, id root) const {
  // An input stands for its time and its column.
  for (const id each : all_.within({&root, 1})) {
    const term& made = all_[each];
    if (made.kind != operation::lookup) continue;
    if (std::ranges::any_of(made.operands, [&](id operand) {
          return all_[operand].kind == operation::name && all_[operand].name == which &&
                 (operand != made.operands[1] || which.is == role::time);
        }))
      return model_.parameters[all_[made.operands[0]].name.index].name + suffix_of(which.at);
  }
  if (which.is == role::delayed)
    return model_.variables[model_.delayed[which.index].variable].name + "(t - ...)";
  if (which.is == role::reduction && is_internal(model_.auxiliaries[which.index].name))
    return "a reduction";
  if (which.is == role::variable)
    return model_.variables[which.index].name.substr(0,
                                                     model_.variables[which.index].name.find('.')) +
           suffix_of(which.at);
  for (const auto& [name, known] : declared_) {
    if (known.is == symbol{which.is, which.index}) return name + suffix_of(which.at);
  }
  for (const auto& [name, known] : built_in_) {
    if (known == symbol{which.is, which.index}) return name + suffix_of(which.at);
  }
  return which.is == role::edge_parameter ? "a layer" : "an input";
}

id scope::read_any(const source_span& written, const setting& place) {
  const id root = parse(written, all_, *this);
  check(root, written, 0, place);
  return root;
}

std::vector<id> scope::read_parts(const source_span& written, const setting& place,
                                  std::size_t count) {
  const id root = all_.as_number(parse(written, all_, *this));
  check(root, written, 0, place, count > 1);
  if (count == 1) return {root};
  return {all_.real_part(root), all_.imaginary_part(root)};
}

void scope::check(id root, const source_span& written, std::size_t offset, const setting& place,
                  bool may_be_complex) {
  if (all_[root].kind == operation::vector)
    written.refuse("this is a vector, and a scalar is needed: take its div, its abs or a dot",
                   offset);
  if (all_[root].kind == operation::complex && !may_be_complex)
    written.refuse("this is complex, and a real value is needed: take its real, imag or abs",
                   offset);
  roots_.push_back(root);
  if ((all_[root].uses & ~place.allowed & neighbours) != 0)
    written.refuse(text(place.description, " cannot use an operator on the grid"));
  for (const symbol each : all_.names_in(root)) {
    const bool is_allowed = (roles(each.is) & place.allowed) != 0;
    const bool needs_end = place.on_edge && (roles(each.is) & of_a_node) != 0;
    const bool may_have_end = each.is == role::input || (place.on_edge && each.is == role::time);
    if (is_allowed && (needs_end == (each.at != end::none) || may_have_end)) continue;
    const std::string name = name_of(each, root);
    const std::vector<token> words = tokens_of(written, offset);
    const auto found = std::ranges::find(words, name, &token::spelling);
    written.refuse(
        is_allowed && needs_end
            ? text("write ", name, "_i for the node that is driven, or ", name,
                   "_j for the one that drives")
            : text(place.description, " cannot use ",
                   name.starts_with("a ") ? name : in_quotes(name),
                   each.at != end::none || each.is == role::weight ? ", which belongs under [edges]"
                                                                   : ""),
        found != words.end() ? found->offset : offset);
  }
}

}  // namespace rhodes::detail::symbolic
