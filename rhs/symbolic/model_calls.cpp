#include <rhodes/rhs/symbolic/model_calls.hpp>

#include <rhodes/core/errors.hpp>
#include <rhodes/expressions/functions.hpp>
#include <rhodes/rhs/symbolic/passes.hpp>

#include <algorithm>

namespace rhodes::detail::symbolic {
namespace {

constexpr int max_delays = 256;

/// Whether it is t, plus what does not depend on t.
bool is_shifted_time(const terms& all, id which) {
  const auto has_time = [&all](id each) { return (all[each].uses & roles(role::time)) != 0; };
  while (all[which].kind == operation::add || all[which].kind == operation::subtract) {
    const term& made = all[which];
    const bool is_first = has_time(made.operands[0]);
    if (has_time(made.operands[1]) && (is_first || made.kind == operation::subtract)) return false;
    which = made.operands[is_first ? 0 : 1];
  }
  return all[which].kind == operation::name && has_time(which);
}

}  // namespace

id looked_up(written_model& model, int input, id argument) {
  terms& all = model.all;
  const series& form = model.parameters[input].form;
  const id column = form.each == series_per::all      ? all.number(0)
                    : form.each == series_per::edge   ? all.name({role::link})
                    : model.family == family::network ? all.name({role::node})
                                                      : all.name({role::cell_index, 3});
  return all.make(operation::lookup, {all.name({role::series, input}), argument, column},
                  static_cast<int>(form.how));
}

std::optional<pass_kind> reduction_named(std::string_view name) {
  if (name == "sum" || name == "integral") return pass_kind::sum;
  if (name == "mean") return pass_kind::mean;
  if (name == "minimum") return pass_kind::minimum;
  return name == "maximum" ? std::optional(pass_kind::maximum) : std::nullopt;
}

std::optional<id> reduced(written_model& model, std::string_view name,
                          const std::vector<id>& arguments) {
  const std::optional<pass_kind> kind = reduction_named(name);
  if (!kind) return {};
  if (model.family != family::stencil && (model.family != family::network || name == "integral")) {
    throw parse_error(text(name, " is over the ",
                           name == "integral" ? "" : "nodes of a network or the ",
                           "cells of a grid"));
  }
  if (arguments.size() == 2 && *kind >= pass_kind::minimum)
    throw parse_error(text(name, " is over all sites: for two values write ", name.substr(0, 3)));
  check_count(name, arguments, 1, 1);
  terms& all = model.all;
  id term = all.as_number(arguments[0]);
  constexpr uses of_an_edge =
      own_end | other_end |
      roles(role::weight, role::edge_parameter, role::edge_variable, role::link);
  if ((all[term].uses & of_an_edge) != 0) {
    throw parse_error(text(name,
                           " is over all nodes. A sum over edges is an entry under [edges], "
                           "which the equations use by name"));
  }
  if (name == "integral") term = all.multiply(term, all.name({role::cell_volume}));
  if (!all[term].is_compound()) return pass_for(model, *kind, term);
  if (all[term].kind == operation::vector || *kind >= pass_kind::minimum)
    throw parse_error(text(name, " takes a real scalar"));
  return all.complex(pass_for(model, *kind, all.real_part(term)),
                     pass_for(model, *kind, all.imaginary_part(term)));
}

id at_earlier_time(written_model& model, std::string_view name, id value,
                   const std::vector<id>& arguments) {
  terms& all = model.all;
  const id time = arguments[0];
  if (arguments.size() > 1 || (all[time].uses & roles(role::time)) == 0 ||
      (all[value].uses & roles(role::variable)) == 0)
    throw parse_error(in_quotes(name) + " is not a function: a product needs its *");
  const id now = all.name({role::time});
  if (time == now) return value;
  if (model.family != family::system)
    throw parse_error("only a system has delays such as x(t - 1); a network's belong to its edges");
  if (!is_shifted_time(all, time) || (all[time].uses & ~roles(role::time, role::parameter)) != 0 ||
      (all[value].uses & roles(role::delayed)) != 0)
    throw parse_error(
        text("a delay is written ", name, "(t - tau), where tau is of parameters alone"));
  const id delay = all.negate(all.replaced(time, {{now, all.number(0)}}));
  if (all[delay].uses == 0 && all[delay].value < 0) throw parse_error("this lies in the future");
  std::map<id, id> earlier{{now, time}};
  for (const symbol each : all.names_in(value)) {
    if (each.is != role::variable) continue;
    const delayed_variable wanted{each.index, delay};
    const auto number = std::ranges::find(model.delayed, wanted) - model.delayed.begin();
    if (number == max_delays)
      throw parse_error(text("the model has more than ", max_delays, " delays"));
    if (number == std::ssize(model.delayed)) model.delayed.push_back(wanted);
    earlier[all.name(each)] = all.name({role::delayed, static_cast<int>(number)});
  }
  return all.replaced(value, earlier);
}

}  // namespace rhodes::detail::symbolic
