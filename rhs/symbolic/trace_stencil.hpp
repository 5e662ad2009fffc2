// Equations are given the real `field`, which here reads by adding shifted loads to the graph.
#pragma once

#include <rhodes/rhs/stencil/fluxes.hpp>
#include <rhodes/rhs/stencil/sources.hpp>
#include <rhodes/rhs/symbolic/calculus/on_grid.hpp>
#include <rhodes/rhs/symbolic/tracer.hpp>

namespace rhodes::detail {

struct traced_read {
  traced operator()(const triple& offset) const;

  traced value;  ///< In the cell itself.
};

namespace symbolic {

/// What operators are told of the grid.
class traced_frame {
 public:
  explicit traced_frame(const tracer& owner);

  /// Throws `input_error` if `combine` has captured what differs from cell to cell, which a shift
  /// of the term would move along with its arguments.
  template <class Combine, class... Values>
  [[nodiscard]] traced_read combined(const Combine& combine, const Values&... values) const {
    return [&]<int... K>(std::integer_sequence<int, K...> /*all*/) {
      return with_arguments(combine(owner_->name({role::input, K})...), {values...});
    }(std::make_integer_sequence<int, sizeof...(Values)>{});
  }

  traced inverse[3];
  traced inverse_square[3];
  /// As in `stencil_reach`.
  mutable bool reflects = false;
  mutable bool skews = false;

 private:
  [[nodiscard]] traced_read with_arguments(const traced& function,
                                           std::initializer_list<traced> values) const;

  const tracer* owner_;
};

template <int Order, int Dimensions>
struct traced_scheme {
  using value_type = traced;
  using frame_type = traced_frame;
  static constexpr int order = Order;
  static constexpr int dimensions = Dimensions;

  /// The radius follows from what is read.
  static bool admits(const traced_frame& /*grid*/, const triple& /*offset*/) { return true; }
};

/// What a cell and a point on a boundary share.
template <class Site>
struct traced_place : Site {
  using Site::owner_;
  using Site::Site;

  [[nodiscard]] traced spacing(int axis) const { return owner_->name({role::spacing, axis}); }
  [[nodiscard]] traced position(int axis) const { return owner_->name({role::position, axis}); }
  [[nodiscard]] traced x() const { return position(0); }
  [[nodiscard]] traced y() const { return position(1); }
  [[nodiscard]] traced z() const { return position(2); }
  traced operator[](const per_cell& parameter) const { return owner_->parameter(parameter); }
};

template <class Scheme>
class traced_cell_site : public traced_place<reducing_site> {
 public:
  using scheme = Scheme;
  using value_type = traced;
  static constexpr int dimensions = Scheme::dimensions;

  traced_cell_site(const tracer& owner, const traced_frame& frame, const grid& cells)
      : traced_place(owner), frame_(&frame), cells_(&cells) {}

  [[nodiscard]] int index(int /*axis*/) const {
    static_assert(dimensions < 0, "site.index() cannot be traced: use site.position()");
    return 0;
  }
  [[nodiscard]] traced_integer number() const {
    return traced_integer(owner_->name({role::cell_index, 3}));
  }
  [[nodiscard]] traced integral(const traced& term) const {
    return owner_->reduced("integral", term);
  }
  [[nodiscard]] int cells(int axis) const {
    return axis < dimensions ? static_cast<int>(cells_->along(axis).cells) : 1;
  }
  [[nodiscard]] traced_field<Scheme> around(const per_cell& parameter) const {
    return {*frame_, {(*this)[parameter]}};
  }
  [[nodiscard]] const traced_frame& frame() const { return *frame_; }

 private:
  const traced_frame* frame_;
  const grid* cells_;
};

/// `boundary_value` is traced once for each field and side, so it may branch on those.
class traced_boundary_site : public traced_place<traced_site> {
 public:
  traced_boundary_site(const tracer& owner, int field, rhodes::side where)
      : traced_place(owner), field_(field), side_(where) {}

  [[nodiscard]] int field() const { return field_; }
  [[nodiscard]] rhodes::side side() const { return side_; }
  [[nodiscard]] int axis() const { return side_of_box() / 2; }
  [[nodiscard]] int outward() const { return side_of_box() % 2 == 0 ? -1 : 1; }

 private:
  [[nodiscard]] int side_of_box() const {
    require(side_ != side::obstacle, "the direction of an obstacle's face cannot be traced; ",
            RHODES_OR_UNTRACED);
    return static_cast<int>(side_);
  }

  int field_;
  rhodes::side side_;
};

/// Fills in the model's boundaries, once it has its fields.
void trace_boundaries(tracer& trace, int dimensions, bool has_obstacles,
                      const std::function<traced(const traced_boundary_site&)>& value);

/// The model with only such operators and boundaries as kernels have. Empty if it has no others.
std::optional<model_on_grid> lower_traced(const written_model& model, const grid& cells,
                                          const stencil_options& options);

/// The number of the pass that fills the struct's own `count`-th field, from 0.
int declared_pass(const written_model& model, int count);

template <class Scheme, class Equations, int Position>
auto traced_input(const tracer& trace, const traced_frame& frame) {
  constexpr int filled = Position - count_fields<Equations>;
  if constexpr (filled < 0)
    return traced_field<Scheme>(frame, {trace.name({role::variable, Position})});
  else if constexpr (applies<Equations>::input_at(Position).is_number)
    return trace.name({role::reduction, declared_pass(trace.model(), filled)});
  else
    return traced_field<Scheme>(
        frame, {trace.name({role::auxiliary, declared_pass(trace.model(), filled)})});
}

template <int Apply, template <class> class Equations, class Scheme>
void trace_applies(tracing<Equations>& trace, const traced_cell_site<Scheme>& site) {
  using type = Equations<traced>;
  using tag = typename applies<type>::template tag<Apply>;
  constexpr bool is_last = Apply == applies<type>::last;
  static_assert(!std::is_base_of_v<pass<pass_kind::called>, tag>,
                "a called pass cannot be traced; " RHODES_OR_UNTRACED);
  const scalar_or_vec<traced, count_fields<tag>> results =
      [&]<int... K>(std::integer_sequence<int, K...> /*inputs*/) {
        if constexpr (is_last)
          return trace.equations.template cell<traced>(
              traced_input<Scheme, type, K>(trace, site.frame())..., site);
        else
          return trace.equations.template fill<traced>(
              tag{}, traced_input<Scheme, type, K>(trace, site.frame())..., site);
      }(std::make_integer_sequence<int, applies<type>::inputs(Apply)>{});
  const std::vector<variable> made =
      tracer::variables({tag::fields, tag::fields + count_fields<tag>}, trace.terms_of(results));
  if constexpr (is_last) {
    trace.model().variables = made;
  } else {
    for (const variable& each : made)
      trace.model().auxiliaries.push_back({each.name, tag::kind, each.derivative});
    trace_applies<Apply + 1>(trace, site);
  }
}

template <real T>
struct stencil_trace {
  stencil_program<T> program;
  model_on_grid placed;
};

template <template <class> class Equations, int Dimensions, real T>
stencil_trace<T> trace_stencil(const context& ctx, const grid& cells,
                               const Equations<double>& given, const stencil_options& options) {
  using type = Equations<traced>;
  static_assert(!bounded_source<scheme<Equations<double>, T, Dimensions>>::has_ghost,
                "`ghost` cannot be traced; " RHODES_OR_UNTRACED);
  tracing<Equations> trace(family::stencil, given);
  trace.model().order = declared<type>::order;
  if constexpr (requires { type::coordinates; }) trace.model().coordinates = type::coordinates;
  const traced_frame frame(trace);
  const traced_cell_site<traced_scheme<declared<type>::order, Dimensions>> site(trace, frame,
                                                                                cells);
  trace_applies<0>(trace, site);
  trace.trace_noise(trace.template names<scalar_or_vec<traced, count_fields<type>>>(role::variable),
                    site);
  trace.require_only_in_derivatives(roles(role::reduction), "a reduction");
  for (const id each : trace.model().noise) {
    require((trace.model().all[each].uses & neighbours) == 0,
            "traced noise cannot read other cells; ", RHODES_OR_UNTRACED);
  }
  if constexpr (requires(traced_boundary_site point) {
                  trace.equations.template boundary_value<traced>(point);
                }) {
    trace_boundaries(trace, Dimensions, !options.mask.empty(),
                     [&](const traced_boundary_site& point) {
                       return trace.equations.template boundary_value<traced>(point);
                     });
  }

  std::optional<model_on_grid> lowered = lower_traced(trace.model(), cells, options);
  stencil_program<T> program = stencil_program_of<T>(
      lowered ? std::make_shared<const written_model>(lowered->model) : trace.shared(),
      jit_modules::lasting(), ctx, cells);
  trace.adopt(program.equations);
  program.template take_field_lists<type>();
  program.dimensions = Dimensions;  // So that another grid is refused.
  program.quiet.clear();
  program.values_know_field = !lowered;
  program.reach.reflects = program.reach.reflects || frame.reflects;
  program.reach.skews = (lowered && program.reach.skews) || frame.skews;
  return {std::move(program), std::move(lowered).value_or(model_on_grid{{}, options})};
}

}  // namespace symbolic
}  // namespace rhodes::detail
