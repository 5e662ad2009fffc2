// Right-hand sides add up: `auto total = diffusion + pull;`
#pragma once

#include <rhodes/core/device/buffer.hpp>
#include <rhodes/rhs/model_kernels.hpp>

#include <concepts>
#include <numeric>
#include <optional>

namespace rhodes {

/// A model, and where it acts in a sum.
template <real T>
struct term {
  rhs<T>* model = nullptr;
  /// The place in the sum's state of each of the model's values. Without it, that is all of it.
  std::optional<std::vector<index_t>> at{};
};

/// `model` as a term that reads and changes only these values of the state.
template <real T>
term<T> acting_on(rhs<T>& model, std::vector<index_t> places) {
  return {&model, std::move(places)};
}

/// The same for a field, as in `acting_on(pull, model.layout().find("v"))`. A list in braces is
/// never taken for one.
template <real T>
term<T> acting_on(rhs<T>& model, std::same_as<field_range> auto field) {
  std::vector<index_t> places(field.count);
  std::iota(places.begin(), places.end(), field.first);
  return {&model, std::move(places)};
}

/// The sum of terms from any families. It does not own their models, which must outlive it, and it
/// sees changes to their parameters. The first term acts on the whole state, and gives the layout.
template <real T>
class rhs_sum final : public rhs<T>, public step_listener<T>, private detail::model_kernels<T> {
 public:
  /// Throws `input_error` for models of different contexts, for sizes that disagree, for a place
  /// that is outside the state or listed twice, and for a term with delays, noise or events of its
  /// own.
  explicit rhs_sum(std::vector<term<T>> terms);

  [[nodiscard]] const std::vector<term<T>>& terms() const { return terms_; }

  void evaluate(view<const T> x, view<T> dxdt, stage_time t) override;
  [[nodiscard]] bool capturable() const override;
  [[nodiscard]] bool reads_time() const override { return detail::time_use_of(*this).any(); }
  void after_step(view<const T> x, double t) override;
  [[nodiscard]] bool listens() const override;

 private:
  void run_stage(const detail::stage<T>& work) override;
  [[nodiscard]] detail::kernel_traits traits() const override;
  [[nodiscard]] std::optional<detail::time_use> use_of_time() const override;
  [[nodiscard]] std::vector<double> knots_of_parts() const override;
  void look_ahead(detail::input_job<T> job) override;
  [[nodiscard]] view<const T> input_of(std::size_t which, view<const T> x) const;

  std::vector<term<T>> terms_;
  std::vector<detail::buffer<index_t>> places_;
  detail::buffer<T> gathered_;
  detail::buffer<T> total_;
  detail::buffer<T> latest_;
};

extern template class rhs_sum<float>;
extern template class rhs_sum<double>;

namespace detail {
template <real T>
std::vector<term<T>> terms_of(rhs<T>& model) {
  return {{&model}};
}
template <real T>
std::vector<term<T>> terms_of(const term<T>& one) {
  return {one};
}
// A sum that is about to end cannot be a term, so its terms are taken over.
template <real T>
std::vector<term<T>> terms_of(rhs_sum<T>&& sum) {
  return sum.terms();
}
}  // namespace detail

/// Either side is a model, a term or a sum.
template <class A, class B>
auto operator+(A&& a, B&& b) -> rhs_sum<typename std::remove_pointer_t<
    decltype(detail::terms_of(std::forward<A>(a))[0].model)>::value_type>
  requires requires { detail::terms_of(std::forward<A>(a)) = detail::terms_of(std::forward<B>(b)); }
{
  auto terms = detail::terms_of(std::forward<A>(a));
  for (auto& each : detail::terms_of(std::forward<B>(b))) terms.push_back(std::move(each));
  return rhs_sum(std::move(terms));
}

}  // namespace rhodes
