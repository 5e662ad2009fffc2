#include <rhodes/linalg/linalg.hpp>

#include <rhodes/linalg/dense/engines.hpp>
#include <rhodes/linalg/dense/operands.hpp>
#include <rhodes/linalg/dense/tuning.hpp>

#include <algorithm>

namespace rhodes {

index_t detail::members_per_chunk(const context& ctx, index_t count, double bytes,
                                  double max_bytes) {
  const double room = std::min(max_bytes, static_cast<double>(spare_memory(ctx)) / 4);
  auto most = static_cast<index_t>(std::clamp(room / std::max(bytes, 1.0), 1.0, 1.0 + count));
  // Others may have just taken the GPU's memory. What a trial takes stays in the context's pool.
  constexpr double small = 8 << 20;
  while (ctx.on_gpu() && most > 1 && most * bytes > small) {
    void* trial = gpu_of(ctx).allocate(static_cast<std::size_t>(most * bytes + small));
    if (trial == nullptr) {
      most /= 2;
      continue;
    }
    gpu_of(ctx).deallocate(trial);
    break;
  }
  return count <= most ? std::max<index_t>(count, 1) : divide_up(count, divide_up(count, most));
}

namespace linalg {
namespace {

using detail::operands;
using detail::require;

report report_for(const context& ctx, operands& given, index_t count, view<status> statuses) {
  if (statuses.size() != 0) given.write(statuses, "the memory for statuses");
  return {ctx, count, statuses};
}

template <real T>
report factor(const context& ctx, operands& given, detail::cholesky_job<T> job,
              const cholesky_options& options) {
  constexpr int max_retries = 30;
  require(options.jitter >= 0 && detail::is_number(options.jitter),
          "the jitter must be finite and not negative, not ", options.jitter);
  require(options.retries >= 0 && options.retries <= max_retries, "retries must be between 0 and ",
          max_retries, ", not ", options.retries);
  if (options.added.size() != 0) given.write(options.added, "the memory for the jitter added");
  const int retries = options.jitter > 0 ? options.retries : 0;
  report outcome = report_for(ctx, given, job.count, options.statuses);
  job.statuses = outcome.statuses().data();
  if (retries > 0 || options.added.size() != 0)
    job.added = detail::report_access::keep_jitter(outcome, options.added);
  for (int attempt = 0; attempt <= retries && job.count > 0; ++attempt) {
    job.is_retry = attempt > 0;
    job.is_last = attempt == retries;
    if (job.is_retry) job.jitter = static_cast<T>(options.jitter * pow(10.0, attempt - 1));
    detail::run_job(ctx, job);
  }
  return outcome;
}

template <real T>
report eliminate(const context& ctx, batch<const T> a, batch<T> out, const view<int>* rows,
                 view<status> statuses) {
  operands given(ctx, out.count);
  a = given.read(a, "A", a.rows, a.rows);
  given.write(out, "the result", a.rows, a.rows, a);
  if (rows != nullptr) given.write(*rows, "the order of rows", a.rows);
  report outcome = report_for(ctx, given, out.count, statuses);
  if (out.count == 0) return outcome;
  detail::run_job(ctx, detail::lu_job<T>{a, out, rows != nullptr ? rows->data() : nullptr,
                                         outcome.statuses().data()});
  return outcome;
}

template <real T>
batch<const int> read_rows(operands& given, view<const int> rows, const batch<const T>& factors) {
  require(rows.size() == factors.count * factors.rows, "the order of rows has ", rows.size(),
          " values, but the factors have ", factors.count * factors.rows, " rows");
  return given.read(detail::gapless(rows, factors.count, factors.rows, 1), "the order of rows",
                    factors.rows, 1);
}

// Completes a job for systems of n equations.
template <real T>
report take_sides(const context& ctx, operands& given, detail::substitution_job<T>& job, int n,
                  view<status> statuses) {
  job.b = given.read(job.b, "B", n, job.b.columns);
  given.write(job.x, "X", n, job.b.columns, job.b);
  report outcome = report_for(ctx, given, job.x.count, statuses);
  job.statuses = outcome.statuses().data();
  return outcome;
}

template <real T>
report substitute(const context& ctx, operands& given, detail::substitution_job<T> job,
                  view<status> statuses) {
  report outcome = take_sides(ctx, given, job, std::max(job.lower.rows, job.upper.rows), statuses);
  if (job.x.count > 0) detail::run_job(ctx, job);
  return outcome;
}

template <real T>
struct determinant_of_factors {
  batch<const T> factors;
  batch<const int> rows;
  T* out;
  T* signs;
  status* statuses;

  RHODES_FN void operator()(index_t member) const {
    const int n = factors.rows;
    double sum = 0;
    bool negative = false;
    for (int i = 0; i < n; ++i) {
      const T pivot = factors(member, i, i);
      // Each row but the first of its cycle takes one interchange.
      int row = rows(member, i);
      for (int hops = 0; row > i && row < n && hops < n; ++hops) row = rows(member, row);
      sum += row < 0 || row > i ? detail::number_format<T>::nan : log(abs(pivot));
      negative ^= (pivot < 0) != (row < i);
    }
    const bool finite = detail::is_number(sum);
    out[member] = finite ? static_cast<T>(sum) : detail::number_format<T>::nan;
    signs[member] = !finite ? detail::number_format<T>::nan : negative ? -1 : 1;
    statuses[member] = finite ? status::ok : status::not_finite;
  }
};

struct spread_first {
  status* statuses;
  RHODES_FN void operator()(index_t other) const { statuses[other + 1] = statuses[0]; }
};

}  // namespace

template <real T>
report cholesky(const context& ctx, input<T> k, batch<T> l, const cholesky_options& options) {
  operands given(ctx, l.count);
  k = given.read(k, "K", k.rows, k.rows);
  given.write(l, "L", k.rows, k.rows, k);
  return factor<T>(ctx, given, {.count = l.count, .k = k, .l = l}, options);
}

template <class S, real T>
report log_determinant(const context& ctx, batch<S> k, std::type_identity_t<view<T>> out,
                       const cholesky_options& options) {
  operands given(ctx, out.size());
  const batch<const T> all = given.read<T>(k, "K", k.rows, k.rows);
  given.write(out, "the result");
  return factor<T>(ctx, given, {.count = out.size(), .k = all, .log_determinant = out.data()},
                   options);
}

template <class S, real T>
report log_density(const context& ctx, batch<S> k, input<T> y, input<T> mean,
                   std::type_identity_t<view<T>> out, const cholesky_options& options) {
  operands given(ctx, out.size());
  detail::cholesky_job<T> job{.count = out.size(), .log_density = out.data()};
  job.k = given.read<T>(k, "K", k.rows, k.rows);
  job.y = given.read(y, "y", k.rows, 1);
  if (mean.rows != 0) job.mean = given.read(mean, "the mean", k.rows, 1);
  given.write(out, "the result");
  return factor(ctx, given, job, options);
}

template <real T>
report lu(const context& ctx, input<T> a, batch<T> factors, view<int> rows, view<status> statuses) {
  return eliminate(ctx, a, factors, &rows, statuses);
}

template <class S, real T>
report lu_log_determinant(const context& ctx, batch<S> factors, view<const int> rows,
                          std::type_identity_t<view<T>> out, std::type_identity_t<view<T>> signs,
                          view<status> statuses) {
  operands given(ctx, out.size());
  const batch<const T> all = given.read<T>(factors, "the factors", factors.rows, factors.rows);
  const batch<const int> order = read_rows<T>(given, rows, factors);
  given.write(out, "the result");
  given.write(signs, "the memory for signs");
  report outcome = report_for(ctx, given, out.size(), statuses);
  ctx.for_each(out.size(), determinant_of_factors<T>{all, order, out.data(), signs.data(),
                                                     outcome.statuses().data()});
  return outcome;
}

template <real T>
report inverse(const context& ctx, input<T> a, batch<T> out, view<status> statuses) {
  return eliminate(ctx, a, out, nullptr, statuses);
}

template <real T>
report solve(const context& ctx, input<T> a, input<T> b, batch<T> x, view<status> statuses) {
  const int n = a.rows;
  operands given(ctx, x.count);
  const bool shared = a.count == 1;
  a = given.read(a, "A", n, n);
  detail::substitution_job<T> job{.unit_lower = true, .b = b, .x = x, .keeps_failures = true};
  report outcome = take_sides(ctx, given, job, n, statuses);
  const index_t size = shared ? 1
                              : detail::members_per_chunk(ctx, x.count, 1.0 * n * n * sizeof(T),
                                                          detail::tuning::solve_chunk_bytes(n));
  const detail::buffer<T> squares(ctx, size * n * n);
  const detail::buffer<int> rows(ctx, size * n);
  for (index_t first = 0; first < x.count; first += shared ? x.count : size) {
    const index_t count = std::min(size, x.count - first);
    detail::substitution_job<T> part = job.members(first, shared ? x.count : count);
    const batch<T> factors = detail::gapless(squares.values(), count, n, n);
    detail::run_job(
        ctx, detail::lu_job<T>{a.members(first, count), factors, rows.data(), part.statuses});
    part.lower = part.upper = factors;
    part.rows = detail::gapless(rows.values(), count, n, 1);
    if (shared) {
      ctx.for_each(x.count - 1, spread_first{part.statuses});
      part.lower.stride = part.upper.stride = part.rows.stride = 0;
    }
    detail::run_job(ctx, part);
  }
  return outcome;
}

template <real T>
report cholesky_solve(const context& ctx, input<T> l, input<T> b, batch<T> x,
                      view<status> statuses) {
  operands given(ctx, x.count);
  l = given.read(l, "L", l.rows, l.rows);
  return substitute<T>(ctx, given, {.lower = l, .upper = l.transposed(), .b = b, .x = x}, statuses);
}

template <real T>
report lu_solve(const context& ctx, input<T> factors, view<const int> rows, input<T> b, batch<T> x,
                view<status> statuses) {
  operands given(ctx, x.count);
  const batch<const T> both = given.read(factors, "the factors", factors.rows, factors.rows);
  return substitute<T>(ctx, given, {both, both, true, read_rows(given, rows, factors), b, x},
                       statuses);
}

template <real T>
report triangular_solve(const context& ctx, input<T> a, triangle which, input<T> b, batch<T> x,
                        view<status> statuses) {
  operands given(ctx, x.count);
  detail::substitution_job<T> job{.b = b, .x = x};
  (which == triangle::lower ? job.lower : job.upper) = given.read(a, "A", a.rows, a.rows);
  return substitute(ctx, given, job, statuses);
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define RHODES_READING(S, T)                                                                   \
  template report log_determinant<S, T>(const context&, batch<S>, view<T>,                     \
                                        const cholesky_options&);                              \
  template report log_density<S, T>(const context&, batch<S>, input<T>, input<T>, view<T>,     \
                                    const cholesky_options&);                                  \
  template report lu_log_determinant<S, T>(const context&, batch<S>, view<const int>, view<T>, \
                                           view<T>, view<status>);
#define RHODES_LINALG(T)                                                                      \
  RHODES_READING(T, T)                                                                        \
  RHODES_READING(const T, T)                                                                  \
  template report cholesky(const context&, input<T>, batch<T>, const cholesky_options&);      \
  template report lu(const context&, input<T>, batch<T>, view<int>, view<status>);            \
  template report inverse(const context&, input<T>, batch<T>, view<status>);                  \
  template report solve(const context&, input<T>, input<T>, batch<T>, view<status>);          \
  template report cholesky_solve(const context&, input<T>, input<T>, batch<T>, view<status>); \
  template report lu_solve(const context&, input<T>, view<const int>, input<T>, batch<T>,     \
                           view<status>);                                                     \
  template report triangular_solve(const context&, input<T>, triangle, input<T>, batch<T>,    \
                                   view<status>);
// NOLINTEND(bugprone-macro-parentheses)
RHODES_LINALG(float)
RHODES_LINALG(double)

}  // namespace linalg
}  // namespace rhodes
