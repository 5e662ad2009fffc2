// Each case must fail to compile, with a message that CMakeLists.txt names.
#include <rhodes/rhs/traced.hpp>

template <class Parameter>
struct decay {
#ifdef PLAIN_PARAMETER
  double rate = 1;
#else
  Parameter rate = 1;
#endif
  void parameters(auto& visit) { visit("rate", rate); }

  template <class T>
  T derivative(T x, auto /*site*/) const {
#ifdef BRANCH
    if (rate > 2) return x;
#endif
#ifdef NUMBER
    x *= double(rate);
#endif
    return -T(rate) * x;
  }
};

void make(const rhodes::context& ctx) { const rhodes::traced_system<decay> model(ctx); }
