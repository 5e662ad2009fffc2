#include <rhodes/equations/events/event_source.hpp>

#include <rhodes/rhs/symbolic/bounds.hpp>

namespace rhodes::detail::symbolic {
namespace {

std::string site_at(end place) {
  return place == end::none ? "at.site" : place == end::own ? "at.along.target" : "at.along.source";
}

std::string place_in_state(const written_model& model, symbol name) {
  if (name.is == role::variable) return text(name.index, " * at.places.count + ", site_at(name.at));
  return text(model.variables.size(), " * at.places.count + ", name.index, " * at.links + at.site");
}

std::string read_at(const written_model& model, const char* moment, symbol name) {
  switch (name.is) {
    case role::variable:
    case role::edge_variable:
      return text(moment, "[", place_in_state(model, name), "]");
    case role::site_parameter:
      return text("site_values_access::read<R>(", member(name.index), ", ", site_at(name.at), ")");
    case role::edge_parameter:
      return text("site_values_access::read<R>(", member(name.index), ", at.along.slot)");
    case role::weight:
      return "at.along.weight";
    case role::link:
      return "at.along.slot";
    case role::node:
    case role::cell_index:
      return text("at.places.numbers(", site_at(name.at), ")");
    case role::position:
      return text("at.places.position(", name.index, ", at.site)");
    case role::spacing:
      return text("at.places.spacing[", name.index, "]");
    default:
      return text(moment, ".time()");
  }
}

class event_writer {
 public:
  event_writer(const written_model& model, bool in_float)
      : model_(model), source_(model, in_float) {}

  std::string source() {
    source_.include("equations/events/event_site.hpp");
    const std::string place = "const event_place<T>& at";
    add("T", "event", place, "T(0)", [this](const written_event& each) {
      const std::span function(&each.function, 1);
      return source_.body(in_moment("x"), function).returning(function);
    });
    add("bool", "may_hide", "const moment<T>& last, " + place, "false",
        [this](const written_event& each) {
          return bounds_on_event(source_, each.function, in_moment("x"), in_moment("last"));
        });
    add("bool", "react", place + ", T* state", "false", [this](const written_event& each) {
      return stores(each.changes, end::none, " = ") +
             text("    return ", !each.sent.empty(), ";\n");
    });
    add("void", "send", place + ", T* state", "",
        [this](const written_event& each) { return stores(each.sent, end::own, " += "); });
    add("void", "report", place + ", double* found", "",
        [this](const written_event& each) { return report(each); });
    return source_.finish({});
  }

 private:
  [[nodiscard]] spelling in_moment(const char* moment) const {
    return {[this, moment](symbol name) { return read_at(model_, moment, name); }};
  }

  void add(const char* result, const char* name, const std::string& arguments,
           const char* otherwise,
           const std::function<std::string(const written_event&)>& statements) {
    std::string cases;
    int number = 0;
    for (const written_event& each : model_.events)
      cases += text("    if (which == ", number++, ") {\n", statements(each), "    }\n");
    source_.add_function(result,
                         text(name, "(int which, const moment<T>& x, ", arguments, ") const"),
                         text(cases, "    return ", otherwise, ";\n"));
  }

  [[nodiscard]] std::string stores(const std::vector<std::pair<symbol, id>>& changes, end place,
                                   const char* sign) const {
    function_body body = source_.body(in_moment("x"), {});
    std::string assignments;
    for (const auto& [changed, value] : changes) {
      if (changed.is == role::parameter) continue;
      assignments += text("state[", place_in_state(model_, {changed.is, changed.index, place}), "]",
                          sign, body.value(value), "; ");
    }
    body.add(assignments);
    return body.statements();
  }

  [[nodiscard]] std::string report(const written_event& event) const {
    terms all = model_.all;
    std::map<id, id> changed_to;
    std::vector<id> values{event.function, -1};
    for (const auto& [changed, value] : event.changes) {
      changed_to[all.name(changed)] = value;
      if (changed.is == role::parameter) values.push_back(value);
    }
    values[1] = all.replaced(event.function, changed_to);
    function_body body(all, source_.in_float(), in_moment("x"), {});
    for (std::size_t k = 0; k < values.size(); ++k)
      body.add(text("found[", k, "] = ", body.wide_value(values[k]), ";"));
    return body.statements();
  }

  const written_model& model_;
  struct_source source_;
};

}  // namespace

std::string source_of_events(const written_model& model, bool in_float) {
  return event_writer(model, in_float).source();
}

}  // namespace rhodes::detail::symbolic
