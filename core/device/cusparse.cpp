#include <rhodes/core/device/buffer.hpp>
#include <rhodes/core/device/products.hpp>
#include <rhodes/core/device/shared_library.hpp>

#include <cusparse.h>

namespace rhodes::detail {
namespace {

struct cusparse {
  shared_library library{"cusparse", CUSPARSE_VER_MAJOR};
  RHODES_IMPORT(create, cusparseCreate);
  RHODES_IMPORT(destroy, cusparseDestroy);
  RHODES_IMPORT(set_stream, cusparseSetStream);
  RHODES_IMPORT(describe, cusparseGetErrorString);
  RHODES_IMPORT(create_sparse, cusparseCreateConstCsr);
  RHODES_IMPORT(destroy_sparse, cusparseDestroySpMat);
  RHODES_IMPORT(create_vector, cusparseCreateDnVec);
  RHODES_IMPORT(point_vector, cusparseDnVecSetValues);
  RHODES_IMPORT(destroy_vector, cusparseDestroyDnVec);
  RHODES_IMPORT(spmv_bytes, cusparseSpMV_bufferSize);
  RHODES_IMPORT(spmv, cusparseSpMV);

  void check(cusparseStatus_t status) const {
    if (status == CUSPARSE_STATUS_SUCCESS) return;
    throw device_error(text("cuSPARSE failed: ", describe(status)));
  }
};

template <real T>
class sparse_product : cusparse {
 public:
  sparse_product(const context& ctx, const sparse_matrix<T>& a) : context_(ctx) {
    const buffer<T> in(ctx, std::vector<T>(a.size));
    const buffer<T> out(ctx, a.size);
    gpu_of(ctx).with_device_current([&] {
      handle_ = own(create, destroy);
      check(set_stream(handle_.get(), ctx.stream()));
      a_ = own(create_sparse, destroy_sparse, a.size, a.size, a.entries, a.offsets, a.columns,
               a.values, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, type);
      in_ = own(create_vector, destroy_vector, a.size, in.data(), type);
      out_ = own(create_vector, destroy_vector, a.size, out.data(), type);
      std::size_t bytes = 0;
      call(spmv_bytes, &bytes);
      workspace_ = buffer<std::byte>(ctx, static_cast<index_t>(bytes));
    });
  }

  void multiply(const T* in, T* out) const {
    gpu_of(context_).with_device_current([&] {
      check(set_stream(handle_.get(), context_.stream()));
      check(point_vector(in_.get(), const_cast<T*>(in)));
      check(point_vector(out_.get(), out));
      call(spmv, workspace_.data());
    });
  }

 private:
  static constexpr cudaDataType type = std::is_same_v<T, float> ? CUDA_R_32F : CUDA_R_64F;

  template <class Object, class... Parameters>
  std::shared_ptr<Object> own(cusparseStatus_t (*make)(Object**, Parameters...), auto unmake,
                              auto... arguments) const {
    Object* made = nullptr;
    check(make(&made, arguments...));
    return {made, unmake};
  }

  // CSR_ALG2 is the algorithm that repeats its bits.
  void call(auto function, auto last) const {
    const T one = 1;
    const T zero = 0;
    check(function(handle_.get(), CUSPARSE_OPERATION_NON_TRANSPOSE, &one, a_.get(), in_.get(),
                   &zero, out_.get(), type, CUSPARSE_SPMV_CSR_ALG2, last));
  }

  context context_;
  std::shared_ptr<cusparseContext> handle_;
  std::shared_ptr<const cusparseSpMatDescr> a_;
  std::shared_ptr<cusparseDnVecDescr> in_;
  std::shared_ptr<cusparseDnVecDescr> out_;
  buffer<std::byte> workspace_;
};

}  // namespace

template <real T>
matrix_product<T> cusparse_product(const context& ctx, const sparse_matrix<T>& a) {
  return [product = std::make_shared<sparse_product<T>>(ctx, a)](const T* in, T* out) {
    product->multiply(in, out);
  };
}

template matrix_product<float> cusparse_product(const context&, const sparse_matrix<float>&);
template matrix_product<double> cusparse_product(const context&, const sparse_matrix<double>&);

}  // namespace rhodes::detail
