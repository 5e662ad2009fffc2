#include <rhodes/core/device/context_resources.hpp>
#include <rhodes/core/device/dense.hpp>
#include <rhodes/core/device/products.hpp>
#include <rhodes/core/device/shared_library.hpp>

#include <cublas_v2.h>

namespace rhodes {
namespace detail {
namespace {

struct cublas {
  shared_library library{"cublas", CUBLAS_VER_MAJOR};
  RHODES_IMPORT(create, cublasCreate_v2);
  RHODES_IMPORT(destroy, cublasDestroy_v2);
  RHODES_IMPORT(set_stream, cublasSetStream_v2);
  RHODES_IMPORT(set_workspace, cublasSetWorkspace_v2);
  RHODES_IMPORT(describe, cublasGetStatusString);
  RHODES_IMPORT_BOTH(gemm, cublasSgemmStridedBatched, cublasDgemmStridedBatched);
  RHODES_IMPORT_BOTH(gemm_one, cublasSgemm_v2, cublasDgemm_v2);
  RHODES_IMPORT_BOTH(getrf, cublasSgetrfBatched, cublasDgetrfBatched);
  RHODES_IMPORT_BOTH(trsm, cublasStrsmBatched, cublasDtrsmBatched);
  RHODES_IMPORT_BOTH(trsm_one, cublasStrsm_v2, cublasDtrsm_v2);

  void check(cublasStatus_t status) const {
    if (status != CUBLAS_STATUS_SUCCESS)
      throw device_error(text("cuBLAS failed: ", describe(status)));
  }

  [[nodiscard]] std::shared_ptr<cublasContext> open(const context& ctx) const {
    cublasHandle_t handle = nullptr;
    gpu_of(ctx).with_device_current([&] { check(create(&handle)); });
    std::shared_ptr<cublasContext> owned(handle, destroy);
    check(set_stream(handle, ctx.stream()));
    return owned;
  }
};

// A handle apart from the context's, whose modes a user may change. With a workspace of its own,
// its calls can be recorded into a graph.
struct own_handle {
  explicit own_handle(const context& ctx)
      : handle(blas.open(ctx)),
        workspace(gpu_of(ctx).allocate(tuning::cublas_workspace_bytes),
                  [&gpu = gpu_of(ctx)](void* memory) { gpu.deallocate(memory); }) {
    if (workspace == nullptr) throw memory_error("there is no memory left for cuBLAS's workspace");
  }

  cublas blas;
  std::shared_ptr<cublasContext> handle;
  std::shared_ptr<void> workspace;
};

template <class Call>
void call(const context& ctx, const Call& routine) {
  const own_handle& own = kept_in<own_handle>(context_access::of(ctx).own_blas, ctx);
  const cublas& blas = own.blas;
  cublasHandle_t handle = own.handle.get();
  gpu_of(ctx).with_device_current([&] {
    // The stream is another while a graph is recorded, and setting it resets the workspace.
    blas.check(blas.set_stream(handle, ctx.stream()));
    blas.check(blas.set_workspace(handle, own.workspace.get(), tuning::cublas_workspace_bytes));
    blas.check(routine(blas, handle));
  });
}

}  // namespace

template <real T>
void blas_routines<T>::lu(const context& ctx, int count, int n, vendor_matrices<T> a, int* swaps,
                          int* info) {
  call(ctx, [&](const cublas& blas, cublasHandle_t handle) {
    return blas.getrf.in<T>()(handle, n, a.each, a.leading, swaps, info, count);
  });
}

template <real T>
void blas_routines<T>::solve(const context& ctx, int count, triangular_system system,
                             vendor_matrices<const T> a, vendor_matrices<T> b) {
  const T one = 1;
  const auto trsm = [&](auto routine, cublasHandle_t handle, auto left, auto right, auto... more) {
    return routine(handle, system.on_right ? CUBLAS_SIDE_RIGHT : CUBLAS_SIDE_LEFT,
                   system.upper ? CUBLAS_FILL_MODE_UPPER : CUBLAS_FILL_MODE_LOWER,
                   system.transposed ? CUBLAS_OP_T : CUBLAS_OP_N,
                   system.unit ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT, system.rows,
                   system.columns, &one, left, a.leading, right, b.leading, more...);
  };
  for (int m = 0; m < (b.each != nullptr ? 1 : count); ++m) {
    call(ctx, [&](const cublas& blas, cublasHandle_t handle) {
      if (b.each != nullptr) return trsm(blas.trsm.in<T>(), handle, a.each, b.each, count);
      return trsm(blas.trsm_one.in<T>(), handle, a.first + m * a.stride, b.first + m * b.stride);
    });
  }
}

template <real T>
void blas_routines<T>::multiply(const context& ctx, int count, product_form form,
                                vendor_matrices<const T> a, vendor_matrices<const T> b,
                                vendor_matrices<T> out) {
  const T scale = form.subtracts ? -1 : 1;
  const T kept = form.subtracts ? 1 : 0;
  const cublasOperation_t op_a = form.transposed_a ? CUBLAS_OP_T : CUBLAS_OP_N;
  const cublasOperation_t op_b = form.transposed_b ? CUBLAS_OP_T : CUBLAS_OP_N;
  call(ctx, [&](const cublas& blas, cublasHandle_t handle) {
    if (count == 1) {
      return blas.gemm_one.in<T>()(handle, op_a, op_b, form.rows, form.columns, form.inner, &scale,
                                   a.first, a.leading, b.first, b.leading, &kept, out.first,
                                   out.leading);
    }
    return blas.gemm.in<T>()(handle, op_a, op_b, form.rows, form.columns, form.inner, &scale,
                             a.first, a.leading, a.stride, b.first, b.leading, b.stride, &kept,
                             out.first, out.leading, out.stride, count);
  });
}

template struct blas_routines<float>;
template struct blas_routines<double>;

template <real T>
matrix_product<T> cublas_product(const context& ctx, const T* rows, int size, int columns,
                                 index_t stride) {
  return [=, leading = static_cast<int>(stride)](const T* in, T* out) {
    // Read column after column, the rows are the matrix's transpose.
    blas_routines<T>::multiply(ctx, 1, {size, columns, size, true}, {rows, size}, {in, leading},
                               {out, leading});
  };
}

template matrix_product<float> cublas_product(const context&, const float*, int, int, index_t);
template matrix_product<double> cublas_product(const context&, const double*, int, int, index_t);

}  // namespace detail

cublasContext* context::blas() const {
  if (!on_gpu())
    throw device_error("cuBLAS needs a GPU context, and this one is the " + describe());
  if (!resources_->blas) resources_->blas = detail::cublas().open(*this);
  return resources_->blas.get();
}

}  // namespace rhodes
