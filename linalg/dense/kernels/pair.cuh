// P A = L U for 2 by 2, a member to a thread. At this size a team's barriers would be most of the
// time.
#pragma once

#include <rhodes/linalg/dense/jobs.hpp>

namespace rhodes::detail {

template <class T>
struct factor_pair : lu_job<T> {
  RHODES_INLINE void operator()(index_t member) const {
    const batch<const T>& a = this->a;
    const T given[2][2] = {{a(member, 0, 0), a(member, 0, 1)}, {a(member, 1, 0), a(member, 1, 1)}};
    const bool swaps = abs(given[1][0]) > abs(given[0][0]);
    T held[2][2];
    bool finite = true;
    RHODES_UNROLL
    for (int e = 0; e < 4; ++e) {
      held[e / 2][e % 2] = swaps ? given[1 - e / 2][e % 2] : given[e / 2][e % 2];
      finite &= is_number(given[e / 2][e % 2]);
    }
    held[1][0] /= held[0][0];
    held[1][1] -= held[1][0] * held[0][1];
    const batch<T> factors{&held[0][0], 1, 2, 2, 0, 2, 1};
    const bool usable = finite && is_usable(factors, 0, 0) && is_usable(factors, 0, 1);
    this->statuses[member] = usable ? status::ok : finite ? status::singular : status::not_finite;
    this->rows[2 * member] = swaps ? 1 : 0;
    this->rows[2 * member + 1] = swaps ? 0 : 1;
    RHODES_UNROLL
    for (int e = 0; e < 4; ++e)
      this->out(member, e / 2, e % 2) = usable ? held[e / 2][e % 2] : number_format<T>::nan;
  }
};

}  // namespace rhodes::detail
