// The terms that the ready-made observables and summaries reduce over a field's sites.
#pragma once

#include <rhodes/core/device/buffer.hpp>
#include <rhodes/rhs/parts.hpp>
#include <rhodes/rhs/stencil/stencil.hpp>

#include <algorithm>

namespace rhodes::detail {

/// A field, and which of its sites count.
struct open_field {
  template <real T>
  open_field(const rhs<T>& model, std::string_view name)
      : range(model.layout().find(name)), all(model.layout().whole().find(name).count), open(all) {
    const auto* cells = dynamic_cast<const stencil<T>*>(&model);
    if (cells == nullptr || cells->mask().empty()) return;
    *mask = {model.context(),
             items_of(model.layout(), name).template pick<std::uint8_t>(cells->mask())};
    open -= std::ranges::count(cells->mask(), 0);
  }

  field_range range;
  index_t all;  ///< Of every rank, as is `open`.
  index_t open;
  /// Empty if all do.
  std::shared_ptr<buffer<std::uint8_t>> mask = std::make_shared<buffer<std::uint8_t>>();
};

template <class T>
struct field_element {
  field_element(const open_field& field, double neutral_value)
      : first(field.range.first), open(field.mask->data()), neutral(neutral_value) {}

  RHODES_FN double operator()(view<const T> x, index_t i) const {
    return open == nullptr || open[i] != 0 ? x[first + i] : neutral;
  }

  index_t first;
  const std::uint8_t* open;
  double neutral;
};

/// The sine and cosine of a site's phase, which is a field or the angle of two.
template <class T>
struct phasor {
  explicit phasor(const layout& shape) : x{0, shape.sites} {}
  phasor(const layout& shape, std::string_view x_name, std::string_view y_name)
      : x(shape.find(x_name)), y_first(shape.find(y_name).first) {
    require(shape.find(y_name).count == x.count, "the two fields of a phase differ in length");
  }

  RHODES_FN vec<double, 2> operator()(view<const T> state, index_t i) const {
    const double along = state[x.first + i];
    return sincos(y_first < 0 ? along : atan2(double{state[y_first + i]}, along));
  }

  field_range x;
  index_t y_first = -1;
};

}  // namespace rhodes::detail
