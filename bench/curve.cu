// Times each batched operation beside direct calls of cuSOLVER and cuBLAS, and prints CSV. The
// vendor's pointer arrays and copies of inputs are made before the clock starts.
#include "peers/vendor_batch.cuh"

#include <rhodes/core/random.hpp>
#include <rhodes/linalg/dense/identity.hpp>

#include <CLI/CLI.hpp>

#include <algorithm>
#include <chrono>
#include <iostream>

namespace rhodes::bench {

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
struct contest {
  const context& ctx;
  cusolverDnHandle_t solver;
  int n;
  int count;
  vendor_batch<T> vendor{ctx, solver, n, count};
  operand<T>& a = vendor.a;
  operand<T>& out = vendor.out;
  operand<T> given{ctx, count, n, n};
  buffer<int> rows{ctx, index_t{count} * n};
  buffer<linalg::status> statuses{ctx, count};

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
    vendor.singly = count <= 16;
    const double one_by_one = vendor.singly ? std::min({median_us(reset, theirs)...}) : HUGE_VAL;
    vendor.singly = false;
    const double batched = std::min({median_us(reset, theirs)...});
    std::cout << ',' << std::min(one_by_one, batched) << ','
              << (batched < one_by_one ? "batched" : "singly") << '\n';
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
        [&] { vendor.log_density(y, densities.data()); });
    race(
        "cholesky", reset, [&] { return linalg::cholesky(ctx, a.all, a.all, options); },
        [&] { vendor.potrf(); });
    for (const int width : widths()) {
      operand<T> b(ctx, count, n, width);
      const auto both_triangles = [&] {
        vendor.trsm(b);
        vendor.trsm(b, CUBLAS_OP_T);
      };
      race(
          "cholesky-solve-" + suffix(width), [&] { fill(ctx, b.all, 0); },
          [&] { return linalg::cholesky_solve(ctx, a.all, b.all, b.all, statuses.values()); },
          both_triangles,
          [&] {
            if (width > 1) return both_triangles();
            call<T>(cusolverDnSpotrsBatched, cusolverDnDpotrsBatched, solver, lower, n, 1,
                    a.each.data(), n, b.each.data(), n, vendor.info.data(), count);
          });
    }
  }

  void run_general() {
    fill(ctx, given.all, 0);
    const auto reset = [&] {
      a.values = given.values;
      detail::set_identity(ctx, out.all);
    };
    race(
        "inverse", reset, [&] { return linalg::inverse(ctx, a.all, out.all, statuses.values()); },
        [&] { vendor.inverse(); },
        [&] {
          if (n > 32) return vendor.inverse();
          call<T>(cublasSmatinvBatched, cublasDmatinvBatched, vendor.blas, n, a.each.data(), n,
                  out.each.data(), n, vendor.info.data(), count);
        });
    race(
        "lu", reset,
        [&] { return linalg::lu(ctx, a.all, a.all, rows.values(), statuses.values()); },
        [&] { vendor.getrf(); });
    static_cast<void>(linalg::lu(ctx, given.all, out.all, rows.values()));
    for (const int width : widths()) {
      operand<T> b(ctx, count, n, width);
      race(
          "lu-solve-" + suffix(width), [&] { fill(ctx, b.all, 0); },
          [&] {
            return linalg::lu_solve(ctx, out.all, rows.values(), b.all, b.all, statuses.values());
          },
          [&] { vendor.getrs(b); });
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
  const auto solver = bench::make_solver(ctx);
  std::cerr << ctx.describe() << '\n';
  std::cout << "operation,precision,n,count,rhodes_us,vendor_us,vendor_calls\n";
  for (const int n : sizes) {
    const auto run = [&]<class T>(T) {
      bench::contest<T> both{ctx, solver.get(), n, std::min(most, (1 << 26) / (n * n))};
      both.run_symmetric();
      both.run_general();
    };
    run(0.0F);
    run(0.0);
  }
} catch (const std::exception& failed) {
  std::cerr << failed.what() << '\n';
  return 1;
}
