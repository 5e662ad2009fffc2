// Linear algebra on arrays whose last two axes are a matrix. Each function returns its failures.
#include "binding.hpp"

#include <rhodes/linalg.hpp>

namespace rhodes::python {
namespace {

using failures = std::vector<std::pair<index_t, std::string>>;

template <real T>
linalg::batch<T> matrices_in(const reachable<T>& memory, index_t n) {
  return linalg::matrices(memory.values(), {.count = memory.values().size() / (n * n), .rows = n});
}

template <real T>
linalg::batch<T> vectors_in(const reachable<T>& memory, index_t n) {
  return linalg::vectors(memory.values(), memory.values().size() / n, n);
}

/// Calls `work(matrices, output, n)`.
template <class Work>
failures on_batch(const context& ctx, const array& matrices, const array& out, const Work& work) {
  const nb::gil_scoped_release others_may_run;
  detail::require(matrices.ndim() >= 2 && matrices.size() > 0, "there is no matrix");
  const auto n = static_cast<index_t>(matrices.shape(matrices.ndim() - 1));
  const auto in = [&]<real T>(T /*precision*/) {
    const reachable<T> given(ctx, matrices, true);
    const reachable<T> found(ctx, out, false);
    const linalg::report outcome = work(matrices_in(given, n), found, n);
    found.deliver();
    failures all;
    for (const linalg::failed_member& each : outcome.failures())
      all.emplace_back(each.member, name_of(each.cause));
    return all;
  };
  return matrices.dtype() == nb::dtype<float>() ? in(float{}) : in(double{});
}

failures cholesky(const context& ctx, const array& k, const array& out, double jitter) {
  return on_batch(ctx, k, out, [&](auto given, const auto& found, index_t n) {
    return linalg::cholesky(ctx, given, matrices_in(found, n), {.jitter = jitter});
  });
}

failures inverse(const context& ctx, const array& a, const array& out) {
  return on_batch(ctx, a, out, [&](auto given, const auto& found, index_t n) {
    return linalg::inverse(ctx, given, matrices_in(found, n));
  });
}

failures log_density(const context& ctx, const array& k, const array& y,
                     const std::optional<array>& mean, const array& out, double jitter) {
  return on_batch(
      ctx, k, out, [&]<real T>(linalg::batch<T> given, const reachable<T>& found, index_t n) {
        const reachable<T> points(ctx, y, true);
        std::optional<reachable<T>> centres;
        if (mean) centres.emplace(ctx, *mean, true);
        return linalg::log_density(ctx, given, vectors_in(points, n),
                                   centres ? vectors_in(*centres, n) : linalg::batch<T>{},
                                   found.values(), {.jitter = jitter});
      });
}

}  // namespace

void bind_batches(nb::module_& module) {
  using nb::arg;
  module.def("cholesky", cholesky);
  module.def("inverse", inverse);
  module.def("log_density", log_density, arg(), arg(), arg(), arg().none(), arg(), arg());
}

}  // namespace rhodes::python
