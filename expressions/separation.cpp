#include <rhodes/expressions/separation.hpp>

#include <rhodes/expressions/functions.hpp>

#include <algorithm>

namespace rhodes::detail::symbolic {
namespace {

constexpr std::size_t max_messages = 8;
constexpr std::size_t max_products = 32;
constexpr int max_visits = 2000;

struct product {
  id own;
  id other;
  int weights = 0;
};

using expansion = std::optional<std::vector<product>>;

/// A sum's parts that depend on the one end, on the other, and on neither.
struct addends {
  id own;
  id other;
  id common;
};

// NOLINTBEGIN(misc-no-recursion): `most_visits` bounds it.

class expander {
 public:
  explicit expander(terms& all) : all_(all), zero_(all.number(0)), one_(all.number(1)) {}

  expansion expand(id which) {
    const term& made = all_[which];
    if (++visits_ > max_visits ||
        (made.uses & roles(role::edge_parameter, role::edge_variable, role::link)) != 0)
      return {};
    if (!has(which, other_end | roles(role::weight))) return {{{which, one_}}};
    if (made.kind == operation::name && made.name.is == role::weight) return {{{one_, one_, 1}}};
    // A common factor stays out of a message, so that several sums can share that.
    const bool is_product = made.kind == operation::multiply &&
                            !(has(made.operands[0], other_end) && has(made.operands[1], other_end));
    if (!has(which, own_end | roles(role::weight)) && !is_product) return {{{one_, which}}};
    switch (made.kind) {
      case operation::negate:
        return negated(expand(made.operands[0]));
      case operation::add:
        return joined(expand(made.operands[0]), expand(made.operands[1]));
      case operation::subtract:
        return joined(expand(made.operands[0]), negated(expand(made.operands[1])));
      case operation::multiply:
        return multiplied(expand(made.operands[0]), expand(made.operands[1]));
      case operation::divide:
        if (has(made.operands[1], roles(role::weight))) return {};
        return multiplied(expand(made.operands[0]), reciprocal(made.operands[1]));
      default:
        return is_call(made, "sin") || is_call(made, "cos") ? turned(made) : expansion();
    }
  }

 private:
  [[nodiscard]] bool has(id which, uses any) const { return (all_[which].uses & any) != 0; }

  expansion negated(expansion a) {
    if (!a) return {};
    for (product& each : *a) each.own = all_.negate(each.own);
    return a;
  }

  static expansion joined(expansion a, const expansion& b) {
    if (!a || !b || a->size() + b->size() > max_products) return {};
    a->insert(a->end(), b->begin(), b->end());
    return a;
  }

  // Multiplying out two differences would square what cancels.
  expansion multiplied(const expansion& a, const expansion& b) {
    if (!a || !b || (a->size() > 1 && b->size() > 1)) return {};
    std::vector<product> all;
    for (const product& x : *a) {
      for (const product& y : *b)
        all.push_back(
            {all_.multiply(x.own, y.own), all_.multiply(x.other, y.other), x.weights + y.weights});
    }
    return all;
  }

  expansion reciprocal(id which) {
    if (has(which, own_end) && has(which, other_end)) return {};
    const id inverse = all_.divide(one_, which);
    return {{has(which, other_end) ? product{one_, inverse} : product{inverse, one_}}};
  }

  std::optional<addends> addends_of(id angle) {
    const expansion parts = expand(angle);
    if (!parts) return {};
    addends found{zero_, zero_, zero_};
    for (const product& each : *parts) {
      const id value = all_.multiply(each.own, each.other);
      if (each.weights > 0 || (has(value, own_end) && has(value, other_end))) return {};
      id& sum = has(value, own_end)     ? found.own
                : has(value, other_end) ? found.other
                                        : found.common;
      sum = all_.add(sum, value);
    }
    return found;
  }

  /// The angle with no sign in front, and whether it had one.
  std::pair<id, bool> unsigned_angle(id angle) {
    const term& made = all_[angle];
    if (made.kind == operation::negate) return {made.operands[0], true};
    if (made.kind != operation::multiply) return {angle, false};
    const term& factor = all_[made.operands[0]];
    if (factor.kind != operation::negate && factor.value >= 0) return {angle, false};
    return {all_.multiply(all_.negate(made.operands[0]), made.operands[1]), true};
  }

  std::pair<id, id> sine_and_cosine(id angle) {
    const auto [size, is_negative] = unsigned_angle(angle);
    const id sine = call(all_, "sin", {size});
    return {is_negative ? all_.negate(sine) : sine, call(all_, "cos", {size})};
  }

  // By the formulas for a sum of angles. Each end's sine and cosine stay whole, so that a node can
  // use those which it has sent.
  expansion turned(const term& made) {
    const std::optional<addends> parts = addends_of(made.operands[0]);
    if (!parts) return {};
    auto [sine, cosine] = sine_and_cosine(parts->own);
    if (parts->common != zero_) {
      const auto [s, c] = sine_and_cosine(parts->common);
      std::tie(sine, cosine) =
          std::pair(all_.add(all_.multiply(sine, c), all_.multiply(cosine, s)),
                    all_.subtract(all_.multiply(cosine, c), all_.multiply(sine, s)));
    }
    const auto [size, is_negative] = unsigned_angle(parts->other);
    const bool is_sine = is_call(made, "sin");
    const id with_sine = is_sine ? cosine : all_.negate(sine);
    return {{{is_negative ? all_.negate(with_sine) : with_sine, call(all_, "sin", {size})},
             {is_sine ? sine : cosine, call(all_, "cos", {size})}}};
  }

  terms& all_;
  id zero_;
  id one_;
  int visits_ = 0;
};

// NOLINTEND(misc-no-recursion)

}  // namespace

std::optional<separation> separate(terms& all, std::span<const id> edges, bool weighted) {
  separation found;
  for (const id edge : edges) {
    const expansion products = expander(all).expand(edge);
    if (!products) return {};
    id sum = all.number(0);
    for (const product& each : *products) {
      if (each.weights != (weighted ? 1 : 0)) return {};
      id heard = all.name({role::weight});
      if (!all.is_number(each.other, 1)) {
        const id message = all.moved_to(each.other, end::none);
        const auto place = std::ranges::find(found.messages, message) - found.messages.begin();
        if (place == std::ssize(found.messages)) found.messages.push_back(message);
        heard = all.name({role::edge_sum, static_cast<int>(place)});
      }
      sum = all.add(sum, all.multiply(all.moved_to(each.own, end::none), heard));
    }
    found.sums.push_back(sum);
  }
  if (found.messages.empty() || found.messages.size() > max_messages) return {};
  return found;
}

}  // namespace rhodes::detail::symbolic
