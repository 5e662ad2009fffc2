#include <rhodes/equations/language/reading.hpp>

#include <rhodes/equations/language/tokens.hpp>
#include <rhodes/expressions/functions.hpp>

#include <array>

namespace rhodes::detail::symbolic {
namespace {

struct reactant {
  source_span name;
  double count = 1;
};

struct written_reaction {
  std::array<std::vector<reactant>, 2> sides;
  bool is_reversible = false;
};

std::vector<reactant> side_of(const source_span& whole, std::size_t first, std::size_t last) {
  const source_span part{whole.words.substr(0, last), whole.source, whole.first};
  const std::vector<token> words = tokens_of(part, first);
  std::vector<reactant> found;
  if (words.size() == 1 ||
      (words.size() == 2 && (words[0].spelling == "0" || words[0].spelling == "∅")))
    return found;
  for (std::size_t k = 0;; ++k) {
    const double count = words[k].kind == token::form::number ? words[k++].value : 1;
    if (k > 0 && words[k - 1].kind == token::form::number && words[k].spelling == "*") ++k;
    const token& name = words[k++];
    if (name.kind != token::form::name || count == 0 ||
        (words[k].kind != token::form::end && words[k].spelling != "+"))
      whole.refuse("a side of a reaction is 0, or a sum such as 2 A + B", name.offset);
    found.push_back({{std::string(name.spelling), whole.source, whole.first + name.offset}, count});
    if (words[k].kind == token::form::end) return found;
  }
}

written_reaction reaction_in(const source_span& key) {
  constexpr std::pair<std::string_view, bool> arrows[] = {
      {"<-->", true}, {"<->", true}, {"<=>", true}, {"⇌", true}, {"↔", true},
      {"-->", false}, {"->", false}, {"=>", false}, {"→", false}};
  for (const auto& [arrow, is_reversible] : arrows) {
    if (const std::size_t at = key.words.find(arrow); at != std::string::npos)
      return {{side_of(key, 0, at), side_of(key, at + arrow.size(), key.words.size())},
              is_reversible};
  }
  key.refuse(R"(a reaction has an arrow, as in "A + B -> C" or "A <-> B")");
}

id by_mass_action(reading from, const entry& constant, const std::vector<reactant>& side) {
  terms& all = from.model.all;
  id rate = from.names.read(value_in(constant), in_derivative);
  for (const reactant& each : side) {
    rate = all.multiply(
        rate, power(all, from.names.read(each.name, in_derivative), all.number(each.count)));
  }
  return rate;
}

id rate_of(reading from, const entry& given, const written_reaction& reaction) {
  if (given.kind == entry::form::table) {
    const entry* rate = entry_named(table_in(given, {"rate"}), "rate");
    if (rate == nullptr) given.key.refuse("a whole rate is written { rate = \"...\" }");
    return from.names.read(value_in(*rate), in_derivative);
  }
  if (!reaction.is_reversible) return by_mass_action(from, given, reaction.sides[0]);
  if (given.entries.size() != 2)
    given.key.refuse(R"(a reaction that goes both ways has two constants, as in ["kf", "kb"])");
  return from.model.all.subtract(by_mass_action(from, given.entries[0], reaction.sides[0]),
                                 by_mass_action(from, given.entries[1], reaction.sides[1]));
}

// By variable. A species that is none is held at its value.
std::map<int, double> gains_in(reading from, const written_reaction& reaction) {
  std::map<int, double> gains;
  for (const int side : {0, 1}) {
    for (const reactant& species : reaction.sides[side]) {
      const std::optional<symbol> known = from.names.declared(species.name.words);
      if (!known || known->is != role::variable) continue;
      gains[from.names.find(species.name, roles(role::variable), "a variable").index] +=
          side == 0 ? -species.count : species.count;
    }
  }
  return gains;
}

}  // namespace

std::vector<source_span> species_in(const sections& parts) {
  std::vector<source_span> names;
  for (const entry& each : parts["reactions"]) {
    for (const std::vector<reactant>& side : reaction_in(each.key).sides) {
      for (const reactant& species : side) names.push_back(species.name);
    }
  }
  return names;
}

void read_reactions(reading from) {
  terms& all = from.model.all;
  for (const entry& each : from.parts["reactions"]) {
    const written_reaction reaction = reaction_in(each.key);
    const id rate = rate_of(from, each, reaction);
    for (const auto& [variable, gain] : gains_in(from, reaction)) {
      id& derivative = from.model.variables[variable].derivative;
      const id change = all.multiply(all.number(std::abs(gain)), rate);
      if (gain > 0) derivative = all.add(derivative, change);
      if (gain < 0)
        derivative =
            all.is_number(derivative, 0) ? all.negate(change) : all.subtract(derivative, change);
    }
  }
}

}  // namespace rhodes::detail::symbolic
