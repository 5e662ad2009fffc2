// Tells Odeint how to treat a `state`.
#pragma once

#include <rhodes/integrators/odeint/algebra.hpp>

#include <boost/numeric/odeint/algebra/algebra_dispatcher.hpp>
#include <boost/numeric/odeint/algebra/operations_dispatcher.hpp>
#include <boost/numeric/odeint/util/copy.hpp>
#include <boost/numeric/odeint/util/is_resizeable.hpp>
#include <boost/numeric/odeint/util/resize.hpp>
#include <boost/numeric/odeint/util/same_size.hpp>

#include <type_traits>
#include <vector>

namespace rhodes::detail {
/// Odeint's "yes", which is Boost's type in older releases and the standard one in newer.
using odeint_true = boost::numeric::odeint::is_resizeable<std::vector<double>>::type;
}  // namespace rhodes::detail

namespace boost::numeric::odeint {

template <class T>
struct algebra_dispatcher<rhodes::state<T>> {
  using algebra_type = rhodes::algebra;
};

template <class T>
struct operations_dispatcher<rhodes::state<T>> {
  using operations_type = rhodes::operations;
};

template <class T>
struct is_resizeable<rhodes::state<T>> : rhodes::detail::odeint_true {};

template <class T>
struct same_size_impl<rhodes::state<T>, rhodes::state<T>> {
  static bool same_size(const rhodes::state<T>& a, const rhodes::state<T>& b) {
    // A stepper's buffers start empty and without a context, and must get one even for size 0.
    return a.size() == b.size() && a.size() > 0 && a.context() == b.context();
  }
};

template <class T>
struct resize_impl<rhodes::state<T>, rhodes::state<T>> {
  static void resize(rhodes::state<T>& x, const rhodes::state<T>& like) {
    x = rhodes::state<T>(like.context(), like.size());
  }
};

template <class T>
struct copy_impl<rhodes::state<T>, rhodes::state<T>> {
  static void copy(const rhodes::state<T>& from, rhodes::state<T>& to) { to = from; }
};

}  // namespace boost::numeric::odeint
