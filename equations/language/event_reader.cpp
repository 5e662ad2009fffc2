#include <rhodes/equations/language/reading.hpp>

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
  } else if (const auto known = names.declared(at.value.words);
             known && known->is == role::series) {
    made.input = known->index;
    static_cast<void>(names.read(at.value, {"a schedule", ~uses{0}}));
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

constexpr uses of_edge_alone =
    own_end | other_end |
    roles(role::weight, role::edge_parameter, role::edge_variable, role::link);
constexpr uses of_one_site = of_a_node | of_edge_alone | roles(role::position, role::cell_index);

class event_reader {
 public:
  event_reader(reading from, const entry& whole)
      : model_(from.model),
        names_(from.names),
        whole_(whole),
        given_(table_in(whole, {"when", "at", "direction", "check", "set", "send", "stop"})) {
    if (const entry* check = find("check"))
      is_stepwise_ = choice_in(*check, {"located", "each step"}) == 1;
  }

  void read() {
    made_.is_on_edges = is_on_edges();
    if (made_.is_on_edges && model_.edge_variables.empty()) {
      whole_.value.refuse(
          "an event on edges needs a variable under [edge_equations], such as on = \"0\"");
    }
    read_trigger();
    if (const entry* stop = find("stop")) made_.how.stops = truth_in(*stop);
    if (is_stepwise_ && made_.how.stops)
      find("stop")->key.refuse("only a located event can stop a solve");
    made_.is_local = (model_.all[made_.function].uses & of_one_site) != 0;
    if (const entry* changes = find("set")) {
      for (const entry& each : table_in(*changes)) read_change(each);
    }
    if (const entry* sent = find("send")) read_sent(*sent);
    if (!(is_stepwise_ ? model_.events : model_.step_events).empty())
      whole_.value.refuse("all of a model's events need check = \"each step\", or none");
    (is_stepwise_ ? model_.step_events : model_.events).push_back(made_);
  }

 private:
  [[nodiscard]] const entry* find(std::string_view key) const { return entry_named(given_, key); }

  [[nodiscard]] bool is_on_edges() const {
    const entry* when = find("when");
    if (when != nullptr &&
        (model_.all[parse(value_in(*when), model_.all, names_)].uses & of_edge_alone) != 0)
      return true;
    const entry* changes = find("set");
    return changes != nullptr && std::ranges::any_of(table_in(*changes), [this](const entry& each) {
             const std::optional<symbol> known = names_.declared(each.key.words);
             return known && known->is == role::edge_variable;
           });
  }

  [[nodiscard]] setting place() const {
    if (made_.is_on_edges) return {"an event on edges", of_edge, true};
    // A located event does not know how a grid stores its arrays.
    const bool is_unseen = model_.family == family::stencil && !is_stepwise_;
    return {is_unseen ? "an event on a grid, without check = \"each step\"," : "an event",
            (of_site | roles(role::variable)) & ~(is_unseen ? roles(role::site_parameter) : 0)};
  }

  void read_trigger() {
    const entry* when = find("when");
    const entry* at = find("at");
    const entry* direction = find("direction");
    if (when == nullptr && at == nullptr)
      whole_.value.refuse(
          "an event needs 'when', such as when = \"x > 1\", or a schedule under 'at'");
    if (when == nullptr) {
      if (direction != nullptr) direction->key.refuse("a schedule has no direction");
      if (is_stepwise_) at->key.refuse("a schedule is met exactly, and so takes no 'check'");
      made_.function = model_.all.number(1);
      made_.how = scheduled;
      made_.times = read_schedule(*at, model_.all, names_);
      return;
    }
    if (at != nullptr) at->key.refuse("an event has 'when' or 'at', and not both");
    const id root = names_.read_any(value_in(*when), place());
    if (!is_stepwise_) return read_condition(*when, direction, root, model_, made_);
    if (!model_.all[root].is_truth() || direction != nullptr)
      when->value.refuse("at each step, 'when' is a condition such as v > 1, with no 'direction'");
    made_.function = model_.all.as_number(root);
  }

  void add_changes(const entry& each, const std::vector<symbol>& parts, const setting& where,
                   std::vector<std::pair<symbol, id>>& to) {
    const std::vector<id> values = names_.read_parts(value_in(each), where, parts.size());
    for (std::size_t k = 0; k < parts.size(); ++k) to.emplace_back(parts[k], values[k]);
  }

  void read_change(const entry& each) {
    const uses own = roles(made_.is_on_edges ? role::edge_variable : role::variable);
    const std::string what = text(made_.is_on_edges ? "a variable of the edges" : "a variable",
                                  is_stepwise_ ? "" : " or a plain parameter");
    add_changes(each,
                names_.find_parts(each.key, is_stepwise_ ? own : own | roles(role::parameter),
                                  what.c_str()),
                place(), made_.changes);
    const auto& [changed, value] = made_.changes.back();
    if (model_.family != family::system && !made_.is_local && changed.is == role::parameter &&
        (model_.all[value].uses & of_one_site) != 0) {
      (find("when") != nullptr ? find("when")->value : find("at")->key)
          .refuse(
              "this takes place at no one site, so it cannot set a parameter from a site's values");
    }
  }

  void read_sent(const entry& sent) {
    if (model_.family != family::network || made_.is_on_edges || (!made_.is_local && !is_stepwise_))
      sent.key.refuse("only an event at a network's nodes can send along its edges");
    for (const entry& each : table_in(sent)) {
      add_changes(each, names_.find_parts(each.key, roles(role::variable), "a variable"),
                  {"what is sent", of_edge & ~roles(role::edge_variable), true}, made_.sent);
    }
  }

  written_model& model_;
  scope& names_;
  const entry& whole_;
  const std::vector<entry>& given_;
  bool is_stepwise_ = false;
  written_event made_;
};

// All targets receive at once.
void check_senders(const written_model& model, const std::vector<entry>& written) {
  const std::vector<written_event>& events = model.step_events;
  for (std::size_t k = 0; k < events.size(); ++k) {
    std::vector<symbol> read;
    for (const auto& [target, value] : events[k].sent)
      std::ranges::copy(model.all.names_in(value), std::back_inserter(read));
    for (const written_event& other : events) {
      for (const auto& [target, value] : other.sent) {
        if (std::ranges::count(read, symbol{role::variable, target.index, end::other}) == 0)
          continue;
        entry_named(written[k].entries, "send")
            ->key.refuse(text("a send changes ", in_quotes(model.variables[target.index].name),
                              ", so none can read it at the node that fired"));
      }
    }
  }
}

}  // namespace

void read_events(reading from) {
  for (const entry& each : from.parts.list("events")) event_reader(from, each).read();
  check_senders(from.model, from.parts.list("events"));
}

}  // namespace rhodes::detail::symbolic
