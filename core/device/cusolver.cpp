#include <rhodes/core/device/buffer.hpp>
#include <rhodes/core/device/context_resources.hpp>
#include <rhodes/core/device/dense.hpp>
#include <rhodes/core/device/shared_library.hpp>

#include <cusolverDn.h>

namespace rhodes::detail {
namespace {

struct cusolver {
  explicit cusolver(const context& ctx) {
    cusolverDnHandle_t made = nullptr;
    gpu_of(ctx).with_device_current([&] { check(create(&made)); });
    handle.reset(made, destroy);
  }

  static void check(cusolverStatus_t status) {
    if (status != CUSOLVER_STATUS_SUCCESS)
      throw device_error(text("cuSOLVER failed with status ", static_cast<int>(status)));
  }

  shared_library library{"cusolver", CUSOLVER_VER_MAJOR};
  RHODES_IMPORT(create, cusolverDnCreate);
  RHODES_IMPORT(destroy, cusolverDnDestroy);
  RHODES_IMPORT(set_stream, cusolverDnSetStream);
  RHODES_IMPORT_BOTH(potrf, cusolverDnSpotrf, cusolverDnDpotrf);
  RHODES_IMPORT_BOTH(potrf_room, cusolverDnSpotrf_bufferSize, cusolverDnDpotrf_bufferSize);
  RHODES_IMPORT_BOTH(getrf, cusolverDnSgetrf, cusolverDnDgetrf);
  RHODES_IMPORT_BOTH(getrf_room, cusolverDnSgetrf_bufferSize, cusolverDnDgetrf_bufferSize);
  std::shared_ptr<cusolverDnContext> handle;
};

template <class Calls>
void with_solver(const context& ctx, const Calls& calls) {
  const cusolver& solver = kept_in<cusolver>(context_access::of(ctx).own_solver, ctx);
  gpu_of(ctx).with_device_current([&] {
    cusolver::check(solver.set_stream(solver.handle.get(), ctx.stream()));
    calls(solver, solver.handle.get());
  });
}

}  // namespace

template <real T>
void solver_routines<T>::cholesky(const context& ctx, int count, int n, bool upper,
                                  vendor_matrices<T> a, int* info) {
  const cublasFillMode_t half = upper ? CUBLAS_FILL_MODE_UPPER : CUBLAS_FILL_MODE_LOWER;
  with_solver(ctx, [&](const cusolver& solver, cusolverDnHandle_t handle) {
    int size = 0;
    cusolver::check(solver.potrf_room.in<T>()(handle, half, n, a.first, a.leading, &size));
    const buffer<T> room(ctx, size);
    for (int m = 0; m < count; ++m) {
      cusolver::check(solver.potrf.in<T>()(handle, half, n, a.first + m * a.stride, a.leading,
                                           room.data(), size, info + m));
    }
  });
}

template <real T>
void solver_routines<T>::lu(const context& ctx, int count, int n, vendor_matrices<T> a, int* swaps,
                            int* info) {
  with_solver(ctx, [&](const cusolver& solver, cusolverDnHandle_t handle) {
    int size = 0;
    cusolver::check(solver.getrf_room.in<T>()(handle, n, n, a.first, a.leading, &size));
    const buffer<T> room(ctx, size);
    for (index_t m = 0; m < count; ++m) {
      cusolver::check(solver.getrf.in<T>()(handle, n, n, a.first + m * a.stride, a.leading,
                                           room.data(), swaps + m * n, info + m));
    }
  });
}

template struct solver_routines<float>;
template struct solver_routines<double>;

}  // namespace rhodes::detail
