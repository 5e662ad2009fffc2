// X' = A X D on the caller's own memory and stream. cuBLAS multiplies, and a kernel scales each
// column of the product by the share of its entries that are positive. Nothing is copied or waited
// for in between.
#include <rhodes/integrators/solve.hpp>

#include <cublas_v2.h>

#include <cmath>
#include <iostream>

__global__ void scale_columns(double* product, int rows) {
  double* column = product + std::size_t{blockIdx.x} * rows;
  int positive = 0;
  for (int top = 0; top < rows; top += blockDim.x)
    positive += __syncthreads_count(top + threadIdx.x < rows && column[top + threadIdx.x] > 0);
  for (int i = threadIdx.x; i < rows; i += blockDim.x) column[i] *= 1.0 * positive / rows;
}

struct scaled_product : rhodes::rhs<double> {
  scaled_product(const rhodes::context& ctx, const double* matrix, int size)
      : rhs(ctx, rhodes::index_t{size} * size), a(matrix), n(size) {}

  void evaluate(rhodes::view<const double> x, rhodes::view<double> dxdt,
                rhodes::stage_time) override {
    const double one = 1;
    const double zero = 0;
    if (cublasDgemm(context().blas(), CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, a, n, x.data(), n,
                    &zero, dxdt.data(), n) != CUBLAS_STATUS_SUCCESS)
      throw rhodes::device_error("the product failed");
    scale_columns<<<n, 128, 0, context().stream()>>>(dxdt.data(), n);
  }

  const double* a;
  int n;
};

void check(cudaError_t status) {
  if (status != cudaSuccess) throw rhodes::device_error(cudaGetErrorString(status));
}

double* upload(const std::vector<double>& values, cudaStream_t stream) {
  double* memory = nullptr;
  const std::size_t bytes = values.size() * sizeof(double);
  check(cudaMalloc(&memory, bytes));
  check(cudaMemcpyAsync(memory, values.data(), bytes, cudaMemcpyHostToDevice, stream));
  return memory;
}

int main() try {
  if (!rhodes::context().on_gpu()) {
    std::cout << "This example needs a GPU.\n";
    return 77;
  }
  // A = -I, and column j of X starts with j entries of -1 above entries of 1.
  const int n = 200;
  std::vector<double> a(n * n);
  std::vector<double> start(n * n);
  for (int e = 0; e < n * n; ++e) {
    a[e] = e % n == e / n ? -1 : 0;
    start[e] = e % n < e / n ? -1 : 1;
  }
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  double* a_on_device = upload(a, stream);
  double* x_on_device = upload(start, stream);

  double worst = 0;
  {
    const rhodes::context ctx({.stream = stream});
    scaled_product model(ctx, a_on_device, n);
    const rhodes::view<double> x(x_on_device, model.size());
    rhodes::solve(model, x, {0, 1}, {.method = rhodes::method::rk4, .dt = 0.01});

    // So column j decays at the rate j / n.
    const std::vector<double> end = ctx.to_host(x);
    for (int e = 0; e < n * n; ++e)
      worst = rhodes::max(worst, std::abs(end[e] - start[e] * std::exp(-1.0 * (e / n) / n)));
  }
  check(cudaFree(a_on_device));
  check(cudaFree(x_on_device));
  check(cudaStreamDestroy(stream));
  std::cout << "The largest error is " << worst << '\n';
  return worst < 1e-9 ? 0 : 1;
} catch (const rhodes::error& failed) {
  std::cerr << failed.what() << '\n';
  return 1;
}
