// Times each batched operation beside direct calls of cuSOLVER and cuBLAS, and prints CSV. The
// vendor's pointer arrays and copies of inputs are made before the clock starts.
#include <rhodes/core/random.hpp>
#include <rhodes/core/state.hpp>
#include <rhodes/linalg.hpp>
#include <rhodes/linalg/identity.hpp>

#include <cublas_v2.h>
#include <cusolverDn.h>
#include <CLI/CLI.hpp>

#include <algorithm>
#include <chrono>
#include <iostream>
#include <ranges>

namespace rhodes::bench {

using detail::buffer;
using linalg::batch;

constexpr cublasFillMode_t lower = CUBLAS_FILL_MODE_LOWER;

template <class T, class Single, class Double, class... Arguments>
void call(Single in_float, Double in_double, Arguments... arguments) {
  const int status = std::get<sizeof(T) / 8>(std::pair(in_float, in_double))(arguments...);
  if (status != 0) throw device_error(detail::text("the vendor's call gave the status ", status));
}

/// Column-major matrices, as Rhodes takes them and as the vendor does.
template <class T>
struct operand {
  operand(const context& ctx, int count, int rows, int columns)
      : values(ctx, index_t{count} * rows * columns),
        all(linalg::matrices(values, {count, rows, columns, linalg::order::column_major})),
        each(ctx, count) {
    std::vector<T*> pointers;
    for (int m = 0; m < count; ++m) pointers.push_back(&all(m, 0));
    each = {ctx, pointers};
  }

  state<T> values;
  batch<T> all;
  buffer<T*> each;
};

// Entries are uniform in [-1, 1). A heavy diagonal makes the lower triangle a covariance's.
template <class T>
void fill(const context& ctx, const batch<T>& a, double diagonal) {
  ctx.for_each(a.count * a.stride, [=] RHODES_FN(index_t e) {
    const index_t place = e % a.stride;
    a.data[e] =
        2 * random_sequence{}.uniform(e) - 1 + (place % a.rows == place / a.rows ? diagonal : 0);
  });
}

template <class T>
__global__ void sum_density(batch<T> l, batch<T> z, T* out) {
  T sum = 0;
  for (int i = threadIdx.x; i < l.rows; i += 32)
    sum -=
        z(blockIdx.x, i) * z(blockIdx.x, i) / 2 + log(l(blockIdx.x, i, i)) + T(0.918938533204673);
  for (int gap = 16; gap > 0; gap /= 2) sum += __shfl_down_sync(~0U, sum, gap);
  if (threadIdx.x == 0) out[blockIdx.x] = sum;
}

template <class T>
struct contest {
  const context& ctx;
  cusolverDnHandle_t solver;
  int n;
  int count;
  cublasHandle_t blas = ctx.blas();
  operand<T> given{ctx, count, n, n};
  operand<T> a{ctx, count, n, n};
  operand<T> out{ctx, count, n, n};
  buffer<int> swaps{ctx, index_t{count} * n};
  buffer<int> rows{ctx, index_t{count} * n};
  buffer<int> info{ctx, count};
  buffer<linalg::status> statuses{ctx, count};
  buffer<T> room{ctx, workspace_values()};
  bool singly = false;  ///< Whether the vendor is called for one member after another.

  [[nodiscard]] int workspace_values() const {
    int for_cholesky = 0;
    int for_lu = 0;
    call<T>(cusolverDnSpotrf_bufferSize, cusolverDnDpotrf_bufferSize, solver, lower, n, a.all.data,
            n, &for_cholesky);
    call<T>(cusolverDnSgetrf_bufferSize, cusolverDnDgetrf_bufferSize, solver, n, n, a.all.data, n,
            &for_lu);
    return std::max(for_cholesky, for_lu);
  }

  /// The members that the vendor takes singly: all or none.
  [[nodiscard]] auto singles() const { return std::views::iota(0, singly ? count : 0); }

  template <class Reset, class Work>
  double median_us(const Reset& reset, const Work& work) const {
    std::vector<double> times;
    for (double total = 0; times.size() < 4 || total < 3000;) {
      reset();
      ctx.synchronize();
      const auto began = std::chrono::steady_clock::now();
      static_cast<void>(work());
      ctx.synchronize();
      const std::chrono::duration<double, std::micro> took =
          std::chrono::steady_clock::now() - began;
      times.push_back(took.count());
      if (times.size() > 1) total += took.count();
    }
    std::sort(times.begin() + 1, times.end());
    return times[(times.size() + 1) / 2];
  }

  /// The vendor's time is that of the fastest of `theirs`, batched or, for few members, singly.
  template <class Reset, class Ours, class... Theirs>
  void race(const std::string& name, const Reset& reset, const Ours& ours,
            const Theirs&... theirs) {
    reset();
    const std::size_t failures = ours().failures().size();
    if (failures > 1 + count / 100U) throw error(detail::text(name, " failed at n = ", n));
    std::cout << name << ",f" << 8 * sizeof(T) << ',' << n << ',' << count << ','
              << median_us(reset, ours);
    singly = count <= 16;
    const double one_by_one = singly ? std::min({median_us(reset, theirs)...}) : HUGE_VAL;
    singly = false;
    const double batched = std::min({median_us(reset, theirs)...});
    std::cout << ',' << std::min(one_by_one, batched) << ','
              << (batched < one_by_one ? "batched" : "singly") << '\n';
  }

  void potrf() {
    for (const int m : singles()) {
      call<T>(cusolverDnSpotrf, cusolverDnDpotrf, solver, lower, n, &a.all(m, 0), n, room.data(),
              room.size(), info.data());
    }
    if (singly) return;
    call<T>(cusolverDnSpotrfBatched, cusolverDnDpotrfBatched, solver, lower, n, a.each.data(), n,
            info.data(), count);
  }
  void trsm(operand<T>& b, cublasOperation_t way = CUBLAS_OP_N) {
    const T one = 1;
    for (const int m : singles()) {
      call<T>(cublasStrsm, cublasDtrsm, blas, CUBLAS_SIDE_LEFT, lower, way, CUBLAS_DIAG_NON_UNIT, n,
              b.all.columns, &one, &a.all(m, 0), n, &b.all(m, 0), n);
    }
    if (singly) return;
    call<T>(cublasStrsmBatched, cublasDtrsmBatched, blas, CUBLAS_SIDE_LEFT, lower, way,
            CUBLAS_DIAG_NON_UNIT, n, b.all.columns, &one, a.each.data(), n, b.each.data(), n,
            count);
  }
  void getrf() {
    for (const int m : singles()) {
      call<T>(cusolverDnSgetrf, cusolverDnDgetrf, solver, n, n, &a.all(m, 0), n, room.data(),
              swaps.data() + m * n, info.data());
    }
    if (singly) return;
    call<T>(cublasSgetrfBatched, cublasDgetrfBatched, blas, n, a.each.data(), n, swaps.data(),
            info.data(), count);
  }
  void getrs(operand<T>& b) {
    for (const int m : singles()) {
      call<T>(cusolverDnSgetrs, cusolverDnDgetrs, solver, CUBLAS_OP_N, n, b.all.columns,
              &a.all(m, 0), n, swaps.data() + m * n, &b.all(m, 0), n, info.data());
    }
    if (singly) return;
    int refused = 0;
    call<T>(cublasSgetrsBatched, cublasDgetrsBatched, blas, CUBLAS_OP_N, n, b.all.columns,
            a.each.data(), n, swaps.data(), b.each.data(), n, &refused, count);
  }

  [[nodiscard]] std::vector<int> widths() const {
    return n > 8 ? std::vector{1, 8, n} : std::vector{1, n};
  }

  void run_symmetric() {
    fill(ctx, given.all, n + 1);
    operand<T> y(ctx, count, n, 1);
    state<T> densities(ctx, count);
    const auto reset = [&] {
      a.values = given.values;
      fill(ctx, y.all, 0);
    };
    const linalg::cholesky_options options{.statuses = statuses.values()};
    race(
        "log-density", reset,
        [&] { return linalg::log_density(ctx, a.all, y.all, densities, options); },
        [&] {
          potrf();
          trsm(y);
          sum_density<<<count, 32, 0, ctx.stream()>>>(a.all, y.all, densities.data());
        });
    race(
        "cholesky", reset, [&] { return linalg::cholesky(ctx, a.all, a.all, options); },
        [&] { potrf(); });
    for (const int width : widths()) {
      operand<T> b(ctx, count, n, width);
      const auto both_triangles = [&] {
        trsm(b);
        trsm(b, CUBLAS_OP_T);
      };
      race(
          "cholesky-solve-" + suffix(width), [&] { fill(ctx, b.all, 0); },
          [&] { return linalg::cholesky_solve(ctx, a.all, b.all, b.all, statuses.values()); },
          both_triangles,
          [&] {
            if (width > 1) return both_triangles();
            call<T>(cusolverDnSpotrsBatched, cusolverDnDpotrsBatched, solver, lower, n, 1,
                    a.each.data(), n, b.each.data(), n, info.data(), count);
          });
    }
  }

  void run_general() {
    fill(ctx, given.all, 0);
    const auto reset = [&] {
      a.values = given.values;
      detail::set_identity(ctx, out.all);
    };
    const auto in_two_calls = [&] {
      getrf();
      if (singly) return getrs(out);
      call<T>(cublasSgetriBatched, cublasDgetriBatched, blas, n, a.each.data(), n, swaps.data(),
              out.each.data(), n, info.data(), count);
    };
    race(
        "inverse", reset, [&] { return linalg::inverse(ctx, a.all, out.all, statuses.values()); },
        in_two_calls,
        [&] {
          if (n > 32) return in_two_calls();
          call<T>(cublasSmatinvBatched, cublasDmatinvBatched, blas, n, a.each.data(), n,
                  out.each.data(), n, info.data(), count);
        });
    race(
        "lu", reset,
        [&] { return linalg::lu(ctx, a.all, a.all, rows.values(), statuses.values()); },
        [&] { getrf(); });
    static_cast<void>(linalg::lu(ctx, given.all, out.all, rows.values()));
    for (const int width : widths()) {
      operand<T> b(ctx, count, n, width);
      race(
          "lu-solve-" + suffix(width), [&] { fill(ctx, b.all, 0); },
          [&] {
            return linalg::lu_solve(ctx, out.all, rows.values(), b.all, b.all, statuses.values());
          },
          [&] { getrs(b); });
    }
  }

  [[nodiscard]] std::string suffix(int width) const {
    return width == n ? "n" : detail::text(width);
  }
};

}  // namespace rhodes::bench

int main(int argc, char** argv) try {
  using namespace rhodes;
  std::vector sizes{2,   3,   4,   5,   8,   9,   12,  16,  17,  20,  24,  32,
                    33,  36,  48,  56,  64,  65,  72,  81,  100, 105, 128, 129,
                    144, 160, 161, 192, 208, 209, 256, 272, 384, 512};
  int most = 65535;
  CLI::App app("Times batched linear algebra beside cuSOLVER and cuBLAS, and prints CSV.");
  app.add_option("--sizes", sizes, "Rows of the matrices")
      ->delimiter(',')
      ->check(CLI::Range(2, 8192));
  app.add_option("--count", most, "The most members; a batch has at most 2^26 values")
      ->check(CLI::Range(1, 65535));
  CLI11_PARSE(app, argc, argv);

  const context ctx(device::gpu);
  cusolverDnHandle_t solver = nullptr;
  if (cusolverDnCreate(&solver) != 0 || cusolverDnSetStream(solver, ctx.stream()) != 0)
    throw device_error("cuSOLVER could not start");
  std::cerr << ctx.describe() << '\n';
  std::cout << "operation,precision,n,count,rhodes_us,vendor_us,vendor_calls\n";
  for (const int n : sizes) {
    const auto run = [&]<class T>(T) {
      bench::contest<T> both{ctx, solver, n, std::min(most, (1 << 26) / (n * n))};
      both.run_symmetric();
      both.run_general();
    };
    run(0.0F);
    run(0.0);
  }
  cusolverDnDestroy(solver);
} catch (const std::exception& failed) {
  std::cerr << failed.what() << '\n';
  return 1;
}
