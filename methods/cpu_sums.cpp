#include <rhodes/methods/cpu_sums.hpp>

namespace rhodes::detail {

template void finish_on_cpu(const stage<float>&, index_t, index_t, const float*);
template void finish_on_cpu(const stage<double>&, index_t, index_t, const double*);

}  // namespace rhodes::detail
