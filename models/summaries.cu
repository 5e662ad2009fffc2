#include <rhodes/models/summaries.hpp>

#include <rhodes/core/device/reduce.hpp>
#include <rhodes/models/site_terms.hpp>

namespace rhodes::models::summaries {
namespace {

using detail::saved_window;

constexpr index_t terms_per_thread = 32;

struct smallest_of {
  RHODES_FN double operator()(double a, double b) const { return min(a, b); }
};

// A row is one member at one save.
template <class T, class Term>
struct saved_terms {
  Term term;
  saved_window<T> window;
  int first_slot;

  RHODES_FN auto operator()(index_t row, index_t i) const {
    const index_t slot = first_slot + row / window.count;
    const index_t member = row % window.count;
    using value = decltype(term(window.state(slot, member), i));
    return slot < window.made_by(member) ? term(window.state(slot, member), i) : value{};
  }
};

template <class Value>
struct stored_terms {
  const Value* values;
  index_t length;

  RHODES_FN Value operator()(index_t row, index_t i) const { return values[row * length + i]; }
};

// Shortens each row from `length` to `lanes`.
template <class Combine, class Terms, class Value>
struct folding {
  Terms terms;
  index_t length;
  index_t lanes;
  Value* out;

  RHODES_FN void operator()(index_t thread) const {
    const index_t row = thread / lanes;
    Value total = terms(row, thread % lanes);
    for (index_t i = thread % lanes + lanes; i < length; i += lanes)
      total = Combine{}(total, terms(row, i));
    out[thread] = total;
  }
};

template <class Value>
struct finishing {
  const Value* totals;
  double divisor;
  double* out;

  RHODES_FN void operator()(index_t row) const {
    const Value total = totals[row];
    if constexpr (detail::width<Value> == 2)
      out[row] = sqrt(total[0] * total[0] + total[1] * total[1]) / divisor;
    else
      out[row] = total / divisor;
  }
};

template <class Combine, class Value, class Terms>
detail::buffer<Value> fold(const context& ctx, index_t rows, index_t length, const Terms& terms) {
  const index_t lanes = detail::divide_up(length, terms_per_thread);
  detail::buffer<Value> shorter(ctx, rows * lanes);
  ctx.for_each(shorter.size(),
               folding<Combine, Terms, Value>{terms, length, lanes, shorter.data()});
  return shorter;
}

/// `owner` keeps what `term` points to.
template <class Combine, class Value, real T, class Term>
summary<T> over_sites(const std::string& name, index_t size, index_t sites, const Term& term,
                      index_t divisor, const std::shared_ptr<void>& owner = {}) {
  detail::require(sites > 0, "the summary ", detail::in_quotes(name), " has no sites");
  return {
      name, [size, sites, term, divisor, owner](const context& ctx, const saved_window<T>& window,
                                                int first_slot, member_summary* summaries) {
        detail::require(window.size == size, "a summary was made for another model");
        const index_t rows = (window.slots - first_slot) * window.count;
        auto totals =
            fold<Combine, Value>(ctx, rows, sites, saved_terms<T, Term>{term, window, first_slot});
        while (totals.size() > rows) {
          const index_t length = totals.size() / rows;
          totals =
              fold<Combine, Value>(ctx, rows, length, stored_terms<Value>{totals.data(), length});
        }
        const detail::buffer<double> values(ctx, rows);
        ctx.for_each(rows,
                     finishing<Value>{totals.data(), static_cast<double>(divisor), values.data()});
        detail::add_measured(ctx, window, first_slot, values.data(), summaries);
      }};
}

template <class Combine, real T>
summary<T> field_summary(const rhs<T>& model, std::string_view name, const char* word,
                         double neutral) {
  const detail::open_field field(model, name);
  return over_sites<Combine, double, T>(detail::text(word, "[", name, "]"), model.size(),
                                        field.range.count, detail::field_element<T>(field, neutral),
                                        neutral == 0 ? field.open : 1, field.mask);
}

template <real T>
summary<T> order_summary(const detail::phasor<T>& term, index_t size) {
  return over_sites<detail::sum_of, vec<double, 2>, T>("r", size, term.x.count, term, term.x.count);
}

}  // namespace

template <real T>
summary<T> order_parameter(const rhs<T>& model) {
  return order_summary(detail::phasor<T>(model.layout()), model.size());
}

template <real T>
summary<T> order_parameter(const rhs<T>& model, std::string_view x, std::string_view y) {
  return order_summary(detail::phasor<T>(model.layout(), x, y), model.size());
}

template <real T>
summary<T> mean(const rhs<T>& model, std::string_view field) {
  return field_summary<detail::sum_of>(model, field, "mean", 0);
}

template <real T>
summary<T> minimum(const rhs<T>& model, std::string_view field) {
  return field_summary<smallest_of>(model, field, "min", HUGE_VAL);
}

template <real T>
summary<T> maximum(const rhs<T>& model, std::string_view field) {
  return field_summary<detail::largest_of>(model, field, "max", -HUGE_VAL);
}

#define RHODES_INSTANTIATE(T)                                                             \
  template summary<T> order_parameter(const rhs<T>&);                                     \
  template summary<T> order_parameter(const rhs<T>&, std::string_view, std::string_view); \
  template summary<T> mean(const rhs<T>&, std::string_view);                              \
  template summary<T> minimum(const rhs<T>&, std::string_view);                           \
  template summary<T> maximum(const rhs<T>&, std::string_view)

RHODES_INSTANTIATE(float);
RHODES_INSTANTIATE(double);
#undef RHODES_INSTANTIATE

}  // namespace rhodes::models::summaries
