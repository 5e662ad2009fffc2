#include <rhodes/models/observables.hpp>

#include <rhodes/integrators/reductions.hpp>
#include <rhodes/models/site_terms.hpp>

namespace rhodes::models {
namespace {

using detail::field_element;
using detail::phasor;

/// What an observable remembers of its model.
struct origin {
  template <real T>
  explicit origin(const rhs<T>& model) : size(model.size()), ranks(model.context().ranks()) {}

  template <real T>
  void require_own(const snapshot<T>& saved) const {
    detail::require(saved.values().size() == size && saved.context().ranks() == ranks,
                    "an observable was made for another model");
  }

  index_t size;
  communicator ranks;
};

template <class T>
struct phasor_in {
  phasor<T> term;
  view<const T> x;

  RHODES_FN vec<double, 2> operator()(index_t i) const { return term(x, i); }
};

template <real T>
observable<T> order_of(const phasor<T>& term, const origin& from) {
  return {{"r", "psi"}, [term, from](const snapshot<T>& saved) {
            from.require_own(saved);
            const auto sum = detail::reduce<detail::sum_of, vec<double, 2>>(
                saved.context(), term.x.count, phasor_in<T>{term, saved.values()});
            return std::vector{
                std::hypot(sum[0], sum[1]) / static_cast<double>(from.ranks.sum(term.x.count)),
                std::atan2(sum[0], sum[1])};
          }};
}

template <real T, class Make>
observable<T> over_field(const rhs<T>& model, std::string_view name, const char* word,
                         double neutral, Make make) {
  const detail::open_field field(model, name);
  const double scale =
      neutral == 0 ? static_cast<double>(field.all) / static_cast<double>(field.open) : 1;
  observable<T> made =
      make(detail::text(word, "[", name, "]"), field.range.count, field_element<T>(field, neutral));
  made.measure = [from = origin(model), inner = made.measure, field,
                  scale](const snapshot<T>& saved) {
    from.require_own(saved);
    return std::vector{scale * inner(saved).front()};
  };
  return made;
}

}  // namespace

template <real T>
observable<T> order_parameter(const rhs<T>& model) {
  return order_of(phasor<T>(model.layout()), origin(model));
}

template <real T>
observable<T> order_parameter(const rhs<T>& model, std::string_view x, std::string_view y) {
  return order_of(phasor<T>(model.layout(), x, y), origin(model));
}

template <real T>
observable<T> mean(const rhs<T>& model, std::string_view field) {
  return over_field(model, field, "mean", 0, mean_over<T, field_element<T>>);
}

template <real T>
observable<T> minimum(const rhs<T>& model, std::string_view field) {
  return over_field(model, field, "min", HUGE_VAL, min_over<T, field_element<T>>);
}

template <real T>
observable<T> maximum(const rhs<T>& model, std::string_view field) {
  return over_field(model, field, "max", -HUGE_VAL, max_over<T, field_element<T>>);
}

#define RHODES_INSTANTIATE(T)                                                                \
  template observable<T> order_parameter(const rhs<T>&);                                     \
  template observable<T> order_parameter(const rhs<T>&, std::string_view, std::string_view); \
  template observable<T> mean(const rhs<T>&, std::string_view);                              \
  template observable<T> minimum(const rhs<T>&, std::string_view);                           \
  template observable<T> maximum(const rhs<T>&, std::string_view)

RHODES_INSTANTIATE(float);
RHODES_INSTANTIATE(double);
#undef RHODES_INSTANTIATE

}  // namespace rhodes::models
