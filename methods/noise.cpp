#include <rhodes/methods/cpu_noise.hpp>

namespace rhodes::detail {

template void wiener_increments(const step_noise<float>&, index_t, int, index_t, int, float*);
template void wiener_increments(const step_noise<double>&, index_t, int, index_t, int, double*);
template void lane_normals::draw(const step_noise<float>&) const;
template void lane_normals::draw(const step_noise<double>&) const;

}  // namespace rhodes::detail
