// A subclass of `rhs` whose last loop also does a Runge-Kutta stage's sums.
#pragma once

#include <rhodes/core/fields.hpp>
#include <rhodes/methods/stage.hpp>
#include <rhodes/rhs/rhs.hpp>

#include <utility>

namespace rhodes {
namespace detail {

/// A thread takes one site, with its value in each of the fields.
template <class T, int Fields, class Body>
struct fused_site {
  stage<T> work;
  Body body;
  index_t sites;

  RHODES_FN void operator()(index_t i) const {
    typename stage<T>::template operands<Fields> loaded;
    work.load(i, Fields, loaded, sites);
    auto found = body(i);
    T dxdt[Fields];
    for (int k = 0; k < Fields; ++k) dxdt[k] = static_cast<T>(part(found, k));
    work.finish(i, Fields, dxdt, loaded, sites);
  }
};

/// The CPU takes tiles, so that the body and the sums each vectorise.
template <int Fields, class T, class Body>
void run_fused_tiles(const stage<T>& work, const Body& body, index_t sites, index_t first,
                     index_t last) {
  constexpr int tile = tuning::cpu_tile;
  for (; first < last; first += tile) {
    const auto count = static_cast<int>(min(last - first, tile));
    T dxdt[Fields][tile];
    for (int i = 0; i < count; ++i) {
      auto found = body(first + i);
      for (int k = 0; k < Fields; ++k) dxdt[k][i] = static_cast<T>(part(found, k));
    }
    for (int k = 0; k < Fields; ++k) work.template finish<tile>(first + k * sites, count, dxdt[k]);
  }
}

}  // namespace detail

template <real T>
class fused_rhs;

/// Takes the values of f. They may never reach memory, so they can be given once, and not read.
template <real T>
class fused_output {
 public:
  fused_output(const fused_output&) = delete;
  fused_output& operator=(const fused_output&) = delete;
  ~fused_output() = default;

  /// A `for_each` over the state, in which `body(i)` returns value i of f. If it returns a `vec` of
  /// N, the state is N fields one after another, and i counts their sites. Throws `input_error` if
  /// it is called twice, or if N does not divide the state's size.
  template <class Body, class Compiler = detail::this_compiler>
  void assign(const Body& body) {
    using value = std::remove_cvref_t<decltype(body(index_t{}))>;
    static_assert(!std::is_void_v<value>, "the body of assign must return the value of f");
    constexpr int fields = detail::width<value>;
    detail::require(!std::exchange(is_assigned_, true),
                    "evaluate_fused called assign twice: give all of f in one call, or subclass "
                    "rhs and write to dxdt in evaluate");
    detail::require(model_.size() % fields == 0, "assign was given ", fields,
                    " values for each site, which does not divide the model's ", model_.size());
    const index_t sites = model_.size() / fields;
    const context& ctx = model_.context();
    if (ctx.on_gpu()) {
#ifdef __CUDACC__
      return ctx.for_each(sites, detail::fused_site<T, fields, Body>{work_, body, sites});
#else
      detail::throw_compiled_for_cpu();
#endif
    }
    detail::for_each_range(ctx, sites, detail::tuning::cpu_grain, [&](index_t first, index_t last) {
      detail::run_fused_tiles<fields>(work_, body, sites, first, last);
    });
  }

 private:
  friend fused_rhs<T>;
  fused_output(const rhs<T>& model, const detail::stage<T>& work) : model_(model), work_(work) {}

  const rhs<T>& model_;
  const detail::stage<T>& work_;
  bool is_assigned_ = false;
};

/// Subclass this in place of `rhs` if one loop gives all of f. A stage is then that one kernel.
template <real T>
class fused_rhs : public rhs<T> {
 public:
  using rhs<T>::rhs;

  /// As `evaluate`, but it hands f to one call of `dxdt.assign`, after any other work.
  virtual void evaluate_fused(view<const T> x, fused_output<T>& dxdt, stage_time t) = 0;

  void evaluate(view<const T> x, view<T> dxdt, stage_time t) final {
    run_fused_stage(detail::evaluation_stage(x.data(), dxdt.data(), t));
  }

  /// Internal. The stage has no noise.
  void run_fused_stage(const detail::stage<T>& work) {
    fused_output<T> dxdt(*this, work);
    evaluate_fused({work.input, this->size(), detail::space_of(this->context())}, dxdt, work.time);
    detail::require(dxdt.is_assigned_, "evaluate_fused gave no derivative: call dxdt.assign");
  }
};

}  // namespace rhodes
