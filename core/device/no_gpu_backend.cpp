// Stands in for the files that call CUDA and its libraries, in a build without the CUDA toolkit.
#include <rhodes/core/context.hpp>
#include <rhodes/core/device/backend.hpp>
#include <rhodes/core/device/machine.hpp>
#include <rhodes/core/device/products.hpp>
#include <rhodes/core/errors.hpp>

namespace rhodes {

namespace detail {
namespace {
[[noreturn]] void refuse() {
  constexpr const char* cause = "this build of Rhodes has no CUDA code";
  if (!has_nvidia_device()) throw absent_gpu(cause);
  throw device_error(text(cause, ". Install the CUDA toolkit, 12.8 or later, and build it again"));
}
}  // namespace

void take_device(int /*turn*/) { refuse(); }

int current_device() { refuse(); }

std::unique_ptr<gpu_backend> open_gpu(std::optional<CUstream_st*> /*stream*/) { refuse(); }

std::shared_ptr<void> load_kernel(const std::string& /*cubin*/, const std::string& /*symbol*/) {
  refuse();
}

template <real T>
matrix_product<T> cusparse_product(const context& /*ctx*/, const sparse_matrix<T>& /*a*/) {
  refuse();
}

template <real T>
matrix_product<T> cublas_product(const context& /*ctx*/, const T* /*rows*/, int /*size*/,
                                 int /*columns*/, index_t /*stride*/) {
  refuse();
}

template matrix_product<float> cusparse_product(const context&, const sparse_matrix<float>&);
template matrix_product<double> cusparse_product(const context&, const sparse_matrix<double>&);
template matrix_product<float> cublas_product(const context&, const float*, int, int, index_t);
template matrix_product<double> cublas_product(const context&, const double*, int, int, index_t);

}  // namespace detail

cublasContext* context::blas() const {
  throw device_error("cuBLAS needs a GPU context, and this one is the " + describe());
}

}  // namespace rhodes
