#include <rhodes/equations/language/sections.hpp>

#include <rhodes/methods/crossing.hpp>
#include <rhodes/methods/member_run.hpp>
#include <rhodes/rhs/system/kernel_arguments.hpp>

#include <algorithm>

namespace rhodes::detail::symbolic {
namespace {

constexpr family families[] = {family::system, family::network, family::stencil,
                               family::covariance};

std::vector<std::string> keys_of(family kind) {
  std::vector<std::string> keys{"kind", "parameters", "definitions", "functions", "equations"};
  if (kind != family::covariance)
    keys.insert(keys.end(), {"initial", "noise", "shared_noise", "global_noise", "events", "angles",
                             "complex", "inputs", "reactions", "bounds"});
  if (kind == family::network)
    keys.insert(keys.end(), {"node_parameters", "edge_parameters", "edges", "edge_equations",
                             "weighted", "auxiliary"});
  if (kind == family::stencil)
    keys.insert(keys.end(), {"cell_parameters", "auxiliary", "boundaries", "order", "coordinates"});
  return keys;
}

void check_key(const source_span& key, const std::vector<std::string>& keys) {
  if (std::ranges::count(keys, key.words) == 0)
    key.refuse(
        text("the key ", in_quotes(key.words), " is unknown", nearest_among(keys, key.words)));
}

bool is_misplaced(const entry& section, const entry& inner) {
  const std::string& key = inner.key.words;
  const bool is_list = inner.kind == entry::form::list && section.key.words != "bounds";
  const std::string& value = inner.value.words;
  return ((key == "angles" || key == "complex") && is_list) ||
         (key == "weighted" && inner.kind == entry::form::truth) ||
         (key == "coordinates" &&
          (value == "polar" || value == "cylindrical" || value == "spherical"));
}

}  // namespace

const entry* entry_named(const std::vector<entry>& entries, std::string_view key) {
  const auto found =
      std::ranges::find(entries, key, [](const entry& each) { return each.key.words; });
  return found == entries.end() ? nullptr : &*found;
}

const source_span& value_in(const entry& given) {
  if (given.kind != entry::form::value)
    given.key.refuse(in_quotes(given.key.words) + " takes a number, or text in quotes");
  return given.value;
}

const std::vector<entry>& table_in(const entry& given, const std::vector<std::string>& keys) {
  if (given.kind != entry::form::table)
    given.key.refuse(in_quotes(given.key.words) + " is a table, with entries NAME = VALUE");
  for (const entry& each : given.entries) {
    if (!keys.empty()) check_key(each.key, keys);
  }
  return given.entries;
}

bool truth_in(const entry& given) {
  if (given.kind != entry::form::truth)
    given.value.refuse(in_quotes(given.key.words) + " is true or false, without quotes");
  return given.value.words == "true";
}

int choice_in(const entry& given, const std::vector<std::string>& choices) {
  const auto found = std::ranges::find(choices, value_in(given).words);
  if (found != choices.end()) return static_cast<int>(found - choices.begin());
  std::string listed;
  for (const std::string& each : choices)
    listed += text(listed.empty() ? "" : each == choices.back() ? " or " : ", ", each);
  given.value.refuse(text(given.key.words, " is ", listed, ", not ", in_quotes(given.value.words)));
}

sections::sections(const std::shared_ptr<const source_text>& source) : all_(entries_of(source)) {
  std::vector<std::string> kinds;
  for (const family each : families) kinds.emplace_back(name_of(each));
  if (const entry* given = find("kind")) kind_ = families[choice_in(*given, kinds)];
  const std::vector<std::string> keys = keys_of(kind_);
  for (const entry& each : all_) {
    for (const family other : families) {
      const std::string& key = each.key.words;
      if (std::ranges::count(keys, key) == 0 && std::ranges::count(keys_of(other), key) > 0) {
        each.key.refuse(text(in_quotes(key), " needs another kind of model: write kind = \"",
                             name_of(other), "\" above the first section"));
      }
    }
    check_key(each.key, keys);
    // TOML puts a key that follows a heading into that section.
    for (const entry& inner : each.entries) {
      const bool is_kind =
          inner.key.words == "kind" && std::ranges::count(kinds, inner.value.words) > 0;
      if (each.kind == entry::form::table && (is_kind || is_misplaced(each, inner)))
        inner.key.refuse(inner.key.words + " must stand above the first section");
    }
  }
  check_sizes(*source);
}

void sections::check_sizes(const source_text& source) const {
  const std::vector<entry>& equations = (*this)["equations"];
  require(!equations.empty() || !(*this)["reactions"].empty(), source.name,
          " needs [equations], with an entry such as y = \"-y\"");
  const auto limit = [](const std::vector<entry>& entries, std::size_t most, const char* what) {
    if (entries.size() > most)
      entries[most].key.refuse(text("this model can have only ", most, " ", what));
  };
  constexpr int max_parameters = 1000;
  if (kind_ == family::covariance) {
    limit(equations, 1, "equation");
    require(!(*this)["parameters"].empty(), source.name, " needs [parameters] to fit");
  }
  for (const char* name : {"equations", "edges"}) {
    int tables = 0;
    for (const entry& each : (*this)[name]) {
      if (each.kind == entry::form::table && ++tables > max_entries)
        each.key.refuse(text("this model can have only ", max_entries, " types or layers"));
    }
  }
  for (const char* name : {"edge_equations", "auxiliary", "shared_noise", "global_noise"})
    limit((*this)[name], max_entries, "such entries");
  for (const char* name : {"parameters", "node_parameters", "edge_parameters", "cell_parameters"})
    limit((*this)[name], max_parameters, "such parameters");
  for (const char* name : {"inputs", "functions"}) limit((*this)[name], max_parameters, name);
  limit(list("events"), max_equation_events, "events");
}

std::size_t sections::max_variables() const {
  constexpr int max_grid_fields = 128;
  return kind_ == family::system    ? max_system_variables
         : kind_ == family::stencil ? max_grid_fields
                                    : max_entries;
}

const std::vector<entry>& sections::operator[](std::string_view table) const {
  const entry* found = find(table);
  return found == nullptr ? none_ : table_in(*found);
}

const std::vector<entry>& sections::list(std::string_view name) const {
  const entry* found = find(name);
  if (found == nullptr) return none_;
  if (found->kind != entry::form::list) {
    found->key.refuse(name == "events" ? "each event starts with [[events]], in double brackets"
                                       : text(name, " is a list, such as [\"x\"]"));
  }
  return found->entries;
}

}  // namespace rhodes::detail::symbolic
