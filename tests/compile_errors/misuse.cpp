// Each case must fail to compile, with a message that CMakeLists.txt names.
#include <rhodes/integrators/solve.hpp>
#include <rhodes/rhs/amplitude.hpp>

#ifdef NOISE_FORM
struct lacks_const {
  template <class T>
  T noise(T x, auto /*site*/) {
    return x;
  }
};
constexpr auto kind = rhodes::detail::noise_kind_of<lacks_const, double, double, int>();
#endif

void misuse(rhodes::rhs<double>& model, rhodes::state<double>& x, rhodes::state<float>& single) {
  model(x, x, 0);
  static_cast<void>(single);
#ifdef SOLVE_PRECISION
  rhodes::solve(model, single, {0, 1});
#endif
#ifdef EVALUATE_PRECISION
  model(single, x, 0);
#endif
}
