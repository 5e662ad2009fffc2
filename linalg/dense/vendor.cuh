// What the jobs that go to cuSOLVER and cuBLAS share.
#pragma once

#include <rhodes/core/device/buffer.hpp>
#include <rhodes/core/device/dense.hpp>
#include <rhodes/linalg/dense/engines.hpp>
#include <rhodes/linalg/dense/kernels/passes.cuh>
#include <rhodes/linalg/dense/tuning.hpp>

#include <algorithm>

namespace rhodes::detail {

template <class T>
struct point_at {
  batch<T> members;
  T** each;
  RHODES_FN void operator()(index_t m) const { each[m] = &members(m, 0); }
};

/// A batch as the vendor takes it: a row-major one as its transpose. Without `room` for pointers
/// it is for one member at a time.
template <class T>
vendor_matrices<T> for_vendor(const context& ctx, const batch<T>& a, T** room = nullptr) {
  if (room != nullptr) ctx.for_each(a.count, point_at<T>{a, room});
  const batch<T> along = a.is_column_major() ? a : a.transposed();
  return {a.data, std::max(along.column_step, along.rows), a.stride, room};
}

/// How many members one call takes, if each needs `values` of workspace.
template <class T>
int vendor_chunk(const context& ctx, index_t count, index_t values) {
  // The batched routines put the member in a grid dimension of 16 bits.
  constexpr index_t max_members = 65535;
  return static_cast<int>(members_per_chunk(ctx, std::min(count, max_members),
                                            static_cast<double>(values) * sizeof(T),
                                            tuning::vendor_chunk_bytes));
}

template <class Work>
void in_chunks(index_t count, int size, const index_t* listed, const Work& work) {
  for (index_t first = 0; first < count; first += size)
    work(chunk{first, static_cast<int>(std::min<index_t>(size, count - first)), listed});
}

/// The source of a plain copy, for `fill`.
template <class T>
struct copy_of {
  batch<const T> from;

  __device__ bool is_column_major() const { return from.is_column_major(); }
  __device__ static bool skips(index_t /*slot*/, int /*top*/, int /*left*/) { return false; }
  __device__ static index_t member(index_t slot) { return slot; }
  __device__ T operator()(index_t slot, int i, int j) const { return from(slot, i, j); }
};

}  // namespace rhodes::detail
