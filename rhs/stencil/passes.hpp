// Passes, which fill auxiliary fields in order before each evaluation, and the one place where a
// stencil's equations are called.
#pragma once

#include <rhodes/core/fields.hpp>
#include <rhodes/core/math.hpp>
#include <rhodes/rhs/amplitude.hpp>
#include <rhodes/rhs/reduction.hpp>
#include <rhodes/rhs/stencil/field.hpp>

namespace rhodes {

/// The base of a pass's tag, which names its results in `fields`. For `cell`, the equations' `fill`
/// gives them at each cell. For `called`, the model's `call_pass` writes them. The other kinds
/// reduce what `fill` gives over the open cells, to one number each.
template <pass_kind Kind = pass_kind::cell>
struct pass {
  static constexpr pass_kind kind = Kind;
};

/// The passes in their order, as in `using passes = rhodes::passes<first, second>;`.
template <class... Passes>
struct passes {};

namespace detail {

// In a class template the array has no known length until `sizeof` asks for it.
template <class Named>
inline constexpr int count_fields = sizeof(Named::fields) / sizeof(const char*);

template <int Position, class First, class... Rest>
struct type_at : type_at<Position - 1, Rest...> {};
template <class First, class... Rest>
struct type_at<0, First, Rest...> {
  using type = First;
};

template <class Equations>
struct passes_of {
  using type = passes<>;
};
template <class Equations>
  requires requires { typename Equations::passes; }
struct passes_of<Equations> {
  using type = typename Equations::passes;
};

/// An evaluation is an apply for each pass, and a last one for the derivative. Each is given the
/// state's fields and the results of the passes before it.
template <class Equations, class List = typename passes_of<Equations>::type>
struct applies;

template <class Equations, class... Passes>
struct applies<Equations, passes<Passes...>> {
  static constexpr int last = sizeof...(Passes);
  /// What names the results of an apply.
  template <int Apply>
  using tag = typename type_at<Apply, Passes..., Equations>::type;

  struct input {
    bool is_number;
    int slot;  ///< Among the numbers, or among the fields.
  };

  RHODES_FN static constexpr int inputs(int apply) {
    const int counts[] = {count_fields<Equations>, count_fields<Passes>...};
    int total = 0;
    for (int group = 0; group <= apply; ++group) total += counts[group];
    return total;
  }

  /// Those of them that are not numbers.
  RHODES_FN static constexpr int fields(int apply) {
    int total = 0;
    for (int position = 0; position < inputs(apply); ++position)
      total += input_at(position).is_number ? 0 : 1;
    return total;
  }

  RHODES_FN static constexpr input input_at(int position) {
    const int counts[] = {count_fields<Equations>, count_fields<Passes>...};
    const bool numbers[] = {false, is_reduction(Passes::kind)...};
    int earlier[2] = {};
    int group = 0;
    for (; position >= counts[group]; position -= counts[group++]) {
      earlier[numbers[group] ? 1 : 0] += counts[group];
    }
    return {numbers[group], earlier[numbers[group] ? 1 : 0] + position};
  }
};

template <class Scheme, int Apply>
using apply_value = scalar_or_vec<
    typename Scheme::value_type,
    count_fields<typename applies<typename Scheme::equations_type>::template tag<Apply>>>;

/// A cell's fields.
template <class Scheme>
using cell_value = apply_value<Scheme, applies<typename Scheme::equations_type>::last>;

template <class Scheme>
inline constexpr noise_kind noise_of_scheme =
    noise_kind_of<typename Scheme::equations_type, typename Scheme::value_type, cell_value<Scheme>,
                  cell_site<Scheme>>();

template <class Source>
struct field_of_source {
  static constexpr bool is_stored = true;
  static constexpr boundary_sight sight = [] {
    if constexpr (requires { Source::sight; }) return Source::sight;
    return boundary_sight::none;
  }();

  RHODES_INLINE auto operator()(const triple& offset) const { return source->read(slot, offset); }
  [[nodiscard]] RHODES_INLINE auto boundary_after(const boundary_query& asked) const {
    return source->boundary_after(slot, asked);
  }

  const Source* source;
  int slot;
};

template <class Scheme, int Position, class Source>
RHODES_INLINE auto input_from(const Source& source, const typename Scheme::frame_type& grid) {
  constexpr auto input = applies<typename Scheme::equations_type>::input_at(Position);
  if constexpr (input.is_number)
    return source.number(input.slot);
  else
    return field<Scheme, field_of_source<Source>>(grid, {&source, input.slot});
}

template <class Scheme, int Apply, class Equations, class Source, class Site, int... Positions>
RHODES_INLINE auto call_with(const Equations& equations, const Source& source, const Site& site,
                             stl::integer_sequence<int, Positions...> /*inputs*/) {
  using T = typename Scheme::value_type;
  if constexpr (Apply == applies<Equations>::last) {
    return equations.template cell<T>(input_from<Scheme, Positions>(source, site.frame())..., site);
  } else {
    return equations.template fill<T>(typename applies<Equations>::template tag<Apply>{},
                                      input_from<Scheme, Positions>(source, site.frame())..., site);
  }
}

/// An apply's results at one cell. `source` has `read(field, offset)` and `number(slot)`, and with
/// a `sight` also `boundary_after(field, query)`.
template <class Scheme, int Apply, class Equations, class Source, class Site>
RHODES_INLINE apply_value<Scheme, Apply> call_apply(const Equations& equations,
                                                    const Source& source, const Site& site) {
  constexpr stl::make_integer_sequence<int, applies<Equations>::inputs(Apply)> inputs;
  static_assert(stl::is_same_v<decltype(call_with<Scheme, Apply>(equations, source, site, inputs)),
                               apply_value<Scheme, Apply>>,
                "`cell` and `fill` must return T for one field, or rhodes::vec<T, N> for N");
  return call_with<Scheme, Apply>(equations, source, site, inputs);
}

template <class Scheme>
concept has_boundary_value =
    requires(const typename Scheme::equations_type& equations, const boundary_site<Scheme>& wall) {
      equations.template boundary_value<typename Scheme::value_type>(wall);
    };

}  // namespace detail
}  // namespace rhodes
