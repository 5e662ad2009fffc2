// Observables of your own. Each combines `term(x, i)` for i in [0, count), where x is the state as
// a `view<const T>`, in double and with the same bits every time. For the GPU, `term` must be
// RHODES_FN and compiled by nvcc. A NaN in any term gives NaN. Across ranks, x and `count` are a
// rank's own, and the result is over all.
#pragma once

#include <rhodes/integrators/observables.hpp>
#include <rhodes/integrators/vectors/reduce.hpp>
#include <rhodes/methods/step_control.hpp>

namespace rhodes {
namespace detail {

template <class T, class Term>
struct term_at {
  view<const T> x;
  Term term;
  double factor;

  RHODES_FN double operator()(index_t i) const { return factor * term(x, i); }
};

inline namespace RHODES_COMPILER {

/// `sign` times the combination of each term times `sign`.
template <real T, class Combine, class Term>
observable<T> reduction(const std::string& name, index_t count, const Term& term, double neutral,
                        double sign = 1) {
  require(count >= 0, "the observable ", in_quotes(name), " cannot have ", count, " terms");
  return {{name}, [=](const snapshot<T>& saved) {
            const term_at<T, Term> terms{saved.values(), term, sign};
            return std::vector{sign * reduce<Combine>(saved.context(), count, terms, neutral)};
          }};
}

}  // namespace RHODES_COMPILER
}  // namespace detail

inline namespace RHODES_COMPILER {

/// The sum of the terms.
template <real T = double, class Term>
observable<T> sum_over(const std::string& name, index_t count, const Term& term) {
  return detail::reduction<T, detail::sum_of>(name, count, term, 0);
}

/// Their sum over `count`.
template <real T = double, class Term>
observable<T> mean_over(const std::string& name, index_t count, const Term& term) {
  observable<T> made = sum_over<T>(name, count, term);
  made.measure = [count, total = made.measure](const snapshot<T>& saved) {
    const double share = 1 / static_cast<double>(saved.context().ranks().sum(count));
    return std::vector{share * total(saved).front()};
  };
  return made;
}

/// The largest term.
template <real T = double, class Term>
observable<T> max_over(const std::string& name, index_t count, const Term& term) {
  return detail::reduction<T, detail::largest_of>(name, count, term, -detail::infinity);
}

/// The smallest term.
template <real T = double, class Term>
observable<T> min_over(const std::string& name, index_t count, const Term& term) {
  return detail::reduction<T, detail::largest_of>(name, count, term, -detail::infinity, -1);
}

}  // namespace RHODES_COMPILER
}  // namespace rhodes
