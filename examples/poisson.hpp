// Solves -lap psi = omega on a periodic square of side 2 pi: by cuFFT on the GPU, else by FFTW.
#pragma once

#include <rhodes/core/state.hpp>

#include <fftw3.h>
#ifdef __CUDACC__
#include <cufft.h>
#endif

class poisson_solver {
 public:
  poisson_solver(const rhodes::context& ctx, int n)
      : ctx_(ctx),
        n_(n),
        real_(ctx, std::int64_t{n} * n),
        spectrum_(ctx, std::int64_t{2} * n * (n / 2 + 1)) {
#ifdef __CUDACC__
    if (ctx.on_gpu()) {
      check(cufftPlan2d(&gpu_forward_, n, n, CUFFT_D2Z));
      check(cufftPlan2d(&gpu_back_, n, n, CUFFT_Z2D));
      check(cufftSetStream(gpu_forward_, ctx.stream()));
      check(cufftSetStream(gpu_back_, ctx.stream()));
      return;
    }
#endif
    auto* modes = reinterpret_cast<fftw_complex*>(spectrum_.data());
    forward_ = fftw_plan_dft_r2c_2d(n, n, real_.data(), modes, FFTW_ESTIMATE);
    back_ = fftw_plan_dft_c2r_2d(n, n, modes, real_.data(), FFTW_ESTIMATE);
  }
  poisson_solver(const poisson_solver&) = delete;
  poisson_solver& operator=(const poisson_solver&) = delete;

  ~poisson_solver() {
#ifdef __CUDACC__
    if (ctx_.on_gpu()) {
      cufftDestroy(gpu_forward_);
      cufftDestroy(gpu_back_);
      return;
    }
#endif
    fftw_destroy_plan(forward_);
    fftw_destroy_plan(back_);
  }

  void solve(rhodes::view<const double> omega, rhodes::view<double> psi) {
    // Through an array of its own, because both libraries want it aligned.
    const rhodes::view<double> real = real_;
    const rhodes::view<double> spectrum = spectrum_;
    const int n = n_;
    ctx_.for_each(real.size(), [=] RHODES_FN(std::int64_t i) { real[i] = omega[i]; });
    transform(true);
    ctx_.for_each(spectrum.size(), [=] RHODES_FN(std::int64_t i) {
      const std::int64_t kx = i / 2 % (n / 2 + 1);
      const std::int64_t row = i / 2 / (n / 2 + 1);
      const std::int64_t ky = row <= n / 2 ? row : row - n;
      const auto square = static_cast<double>(kx * kx + ky * ky);
      spectrum[i] = square == 0 ? 0 : spectrum[i] / (square * n * n);
    });
    transform(false);
    ctx_.for_each(real.size(), [=] RHODES_FN(std::int64_t i) { psi[i] = real[i]; });
  }

 private:
  void transform(bool forwards) {
#ifdef __CUDACC__
    auto* modes = reinterpret_cast<cufftDoubleComplex*>(spectrum_.data());
    if (ctx_.on_gpu()) {
      return check(forwards ? cufftExecD2Z(gpu_forward_, real_.data(), modes)
                            : cufftExecZ2D(gpu_back_, modes, real_.data()));
    }
#endif
    fftw_execute(forwards ? forward_ : back_);
  }

#ifdef __CUDACC__
  static void check(cufftResult status) {
    if (status != CUFFT_SUCCESS)
      throw rhodes::device_error("cuFFT failed with status " + std::to_string(status));
  }

  cufftHandle gpu_forward_ = 0;
  cufftHandle gpu_back_ = 0;
#endif
  rhodes::context ctx_;
  int n_;
  rhodes::state<double> real_;
  rhodes::state<double> spectrum_;
  fftw_plan forward_ = nullptr;
  fftw_plan back_ = nullptr;
};
