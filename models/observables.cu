#include <rhodes/models/observables.hpp>

#include <rhodes/integrators/reductions.hpp>
#include <rhodes/rhs/stencil/stencil.hpp>

#include <algorithm>

namespace rhodes::models {
namespace {

using detail::text;

template <class T>
struct element {
  index_t first;
  const std::uint8_t* open;  ///< Null if every site counts.
  T neutral;

  RHODES_FN T operator()(view<const T> x, index_t i) const {
    return open == nullptr || open[i] != 0 ? x[first + i] : neutral;
  }
};

template <class T>
struct phasor {
  const T* x;
  const T* y;  ///< Null if `x` holds the phases.

  RHODES_FN vec<double, 2> operator()(index_t i) const {
    return sincos(y == nullptr ? double{x[i]} : atan2(double{y[i]}, x[i]));
  }
};

template <real T>
observable<T> order_of(field_range x, std::optional<field_range> y) {
  detail::require(!y || y->count == x.count, "the two fields of a phase differ in length");
  return {{"r", "psi"}, [x, y](const snapshot<T>& saved) {
            const auto start = [&](field_range of) {
              return saved.values().part(of.first, of.count).data();
            };
            const auto sum = detail::reduce<detail::sum_of, vec<double, 2>>(
                saved.context(), x.count, phasor<T>{start(x), y ? start(*y) : nullptr});
            return std::vector{std::hypot(sum[0], sum[1]) / static_cast<double>(x.count),
                               std::atan2(sum[0], sum[1])};
          }};
}

template <real T, class Make>
observable<T> over_field(const rhs<T>& model, std::string_view field, const char* word,
                         double neutral, Make make) {
  const field_range range = model.layout().find(field);
  const auto mask = std::make_shared<detail::buffer<std::uint8_t>>();
  double scale = 1;
  if (const auto* cells = dynamic_cast<const stencil<T>*>(&model);
      cells && !cells->mask().empty()) {
    *mask = {model.context(), cells->mask()};
    const index_t open = range.count - std::ranges::count(cells->mask(), 0);
    if (neutral == 0) scale = static_cast<double>(range.count) / static_cast<double>(open);
  }
  observable<T> made = make(text(word, "[", field, "]"), range.count,
                            element<T>{range.first, mask->data(), static_cast<T>(neutral)});
  made.measure = [size = model.size(), inner = made.measure, mask,
                  scale](const snapshot<T>& saved) {
    detail::require(saved.values().size() == size, "an observable was made for another model");
    return std::vector{scale * inner(saved).front()};
  };
  return made;
}

}  // namespace

template <real T>
observable<T> order_parameter(const rhs<T>& model) {
  return order_of<T>({0, model.layout().sites}, {});
}

template <real T>
observable<T> order_parameter(const rhs<T>& model, std::string_view x, std::string_view y) {
  return order_of<T>(model.layout().find(x), model.layout().find(y));
}

template <real T>
observable<T> mean(const rhs<T>& model, std::string_view field) {
  return over_field(model, field, "mean", 0, mean_over<T, element<T>>);
}

template <real T>
observable<T> minimum(const rhs<T>& model, std::string_view field) {
  return over_field(model, field, "min", HUGE_VAL, min_over<T, element<T>>);
}

template <real T>
observable<T> maximum(const rhs<T>& model, std::string_view field) {
  return over_field(model, field, "max", -HUGE_VAL, max_over<T, element<T>>);
}

#define RHODES_INSTANTIATE(T)                                                                \
  template observable<T> order_parameter(const rhs<T>&);                                     \
  template observable<T> order_parameter(const rhs<T>&, std::string_view, std::string_view); \
  template observable<T> mean(const rhs<T>&, std::string_view);                              \
  template observable<T> minimum(const rhs<T>&, std::string_view);                           \
  template observable<T> maximum(const rhs<T>&, std::string_view)

RHODES_INSTANTIATE(float);
RHODES_INSTANTIATE(double);

}  // namespace rhodes::models
