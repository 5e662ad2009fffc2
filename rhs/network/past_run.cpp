#include <rhodes/rhs/network/past_run.hpp>

namespace rhodes::detail {

template class past_run<float>;
template class past_run<double>;

}  // namespace rhodes::detail
