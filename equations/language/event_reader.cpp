#include <rhodes/equations/language/event_reader.hpp>

#include <rhodes/equations/language/sections.hpp>
#include <rhodes/rhs/symbolic/timing.hpp>

#include <algorithm>

namespace rhodes::detail::symbolic {
namespace {

constexpr setting in_schedule{"a schedule", roles(role::parameter)};

void read_condition(const entry& when, const entry* direction, id root, written_model& model,
                    written_event& made) {
  const term test = model.all[root];
  made.function = root;
  if (!test.is_truth()) {
    if (direction != nullptr)
      made.how = static_cast<crossing>(choice_in(*direction, {"falling", "any", "rising"}) - 1);
    return;
  }
  if (test.kind != operation::less && test.kind != operation::at_most)
    when.value.refuse("'when' is one comparison with < or >, or a value that crosses zero");
  if (direction != nullptr) direction->key.refuse("the comparison in 'when' gives the direction");
  made.function = model.all.subtract(test.operands[1], test.operands[0]);
  made.how = becomes_positive;
  made.how.holds_at_zero = test.kind == operation::at_most;
  made.how.is_deadline = is_input(model, made.function);
}

void read_list(const entry& at, const terms& all, scope& names, written_schedule& made) {
  if (at.entries.empty()) at.key.refuse("'at' lists no time");
  for (const entry& each : at.entries) {
    const id time = names.read(value_in(each), in_schedule);
    if (std::ranges::count(made.listed, time) > 0) each.value.refuse("this time is listed twice");
    made.listed.push_back(time);
  }
  // The numbers come first, in order.
  std::ranges::sort(made.listed, {}, [&all](id time) {
    return std::tuple(all[time].uses != 0, all[time].value, time);
  });
}

written_schedule read_schedule(const entry& at, terms& all, scope& names) {
  written_schedule made;
  if (at.kind == entry::form::list) {
    read_list(at, all, names, made);
  } else if (at.kind != entry::form::table) {
    made.listed = {names.read(value_in(at), in_schedule)};
  } else {
    const std::vector<entry>& given = table_in(at, {"first", "every", "last"});
    for (const auto& [key, place] :
         {std::pair("first", &made.first), {"every", &made.every}, {"last", &made.last}}) {
      if (const entry* found = entry_named(given, key))
        *place = names.read(value_in(*found), in_schedule);
    }
    if (made.first < 0 || made.every < 0)
      at.key.refuse("a schedule needs 'first' and 'every', such as at = { first = 0, every = 24 }");
    if (all[made.every].uses == 0 && all[made.every].value <= 0)
      entry_named(given, "every")->value.refuse("'every' must be positive");
    if (made.last >= 0 && (all[made.first].uses | all[made.last].uses) == 0 &&
        all[made.last].value < all[made.first].value)
      entry_named(given, "last")->value.refuse("'last' comes before 'first'");
  }
  return made;
}

}  // namespace

written_event read_event(const entry& whole, written_model& model, scope& names, uses of_site) {
  const std::vector<entry>& given = table_in(whole, {"when", "at", "direction", "set", "stop"});
  // An event does not know how a grid stores its arrays.
  const uses unseen = model.family == family::stencil ? roles(role::site_parameter) : 0;
  const setting in_event{"an event", (of_site | roles(role::variable)) & ~unseen};
  const entry* when = entry_named(given, "when");
  const entry* at = entry_named(given, "at");
  const entry* direction = entry_named(given, "direction");
  written_event made;
  if (when != nullptr) {
    if (at != nullptr) at->key.refuse("an event has 'when' or 'at', and not both");
    read_condition(*when, direction, names.read_any(value_in(*when), in_event), model, made);
  } else if (at != nullptr) {
    if (direction != nullptr) direction->key.refuse("a schedule has no direction");
    made = {model.all.number(1), scheduled, read_schedule(*at, model.all, names)};
  } else {
    whole.value.refuse("an event needs 'when', such as when = \"x > 1\", or a schedule under 'at'");
  }
  if (const entry* stop = entry_named(given, "stop")) made.how.stops = truth_in(*stop);
  if (const entry* changes = entry_named(given, "set")) {
    for (const entry& each : table_in(*changes)) {
      made.changes.emplace_back(names.find(each.key, roles(role::variable, role::parameter),
                                           "a variable or a plain parameter"),
                                names.read(value_in(each), in_event));
    }
  }
  constexpr uses local = of_a_node | roles(role::position);
  made.is_local = (model.all[made.function].uses & local) != 0;
  for (const auto& [changed, value] : made.changes) {
    if (model.family != family::system && !made.is_local && changed.is == role::parameter &&
        (model.all[value].uses & local) != 0)
      (when != nullptr ? when->value : at->key)
          .refuse(
              "this takes place at no one site, so it cannot set a parameter from a site's values");
  }
  return made;
}

}  // namespace rhodes::detail::symbolic
