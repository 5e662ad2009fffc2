#include <rhodes/integrators/steppers/rosenbrock_stages.hpp>

#include <rhodes/linalg/linalg.hpp>

#include <tuple>

namespace rhodes::detail {
namespace {

constexpr int stages = rosenbrock_tableau::stages;

// x, moved far enough for a difference to stand clear of rounding.
template <class T>
RHODES_INLINE T nudged(T x) {
  const double size = abs(x);
  return x + static_cast<T>(difference_size<T> * max(size, sqrt(max(size, 1e-5))));
}

// Stores the column before `column`, and makes the input for this one.
template <class T>
struct differencing {
  index_t size;
  index_t column;
  const T* x;
  const T* dxdt;
  const T* nudged_dxdt;
  T* input;
  T* matrices;

  RHODES_FN void operator()(index_t i) const {
    const index_t row = i % size;
    const index_t first = i - row;
    input[i] = row == column ? nudged(x[i]) : x[i];
    if (column == 0) return;
    const T moved = x[first + column - 1];
    matrices[(first + column - 1) * size + row] =
        (nudged_dxdt[i] - dxdt[i]) / (nudged(moved) - moved);
  }
};

template <class T>
struct shifting {
  index_t size;
  double gamma;
  const time_grid* steps;
  T* matrices;

  RHODES_FN void operator()(index_t i) const {
    const index_t place = i % (size * size);
    const bool on_diagonal = place % (size + 1) == 0;
    const double shift = on_diagonal ? 1 / (gamma * steps[i / (size * size)].dt) : 0;
    matrices[i] = static_cast<T>(shift) - matrices[i];
  }
};

template <class T>
struct stage_sums {
  rosenbrock_tableau method;
  rosenbrock_vectors<T> vectors;
  int stage;

  RHODES_INLINE T sum(const double* row, index_t i) const {
    T total = 0;
    for (int j = 0; j < stage; ++j) total += static_cast<T>(row[j]) * vectors.increments[j][i];
    return total;
  }
};

template <class T>
struct making_input : stage_sums<T> {
  const T* x;
  T* input;

  RHODES_FN void operator()(index_t i) const {
    input[i] = x[i] + this->sum(this->method.a[this->stage], i);
  }
};

template <class T>
struct making_right_side : stage_sums<T> {
  index_t size;
  const time_grid* steps;
  const T* dxdt;
  const T* later_dxdt;
  const T* f;

  RHODES_FN void operator()(index_t i) const {
    const int s = this->stage;
    const time_grid step = steps[i / size];
    const double probe = rosenbrock_time<T>(step, probing_fraction) - step.origin;
    const T drift = drift_factor<T>(step.dt, probe) * (later_dxdt[i] - dxdt[i]);
    this->vectors.increments[s][i] = f[i] +
                                     static_cast<T>(1 / step.dt) * this->sum(this->method.c[s], i) +
                                     static_cast<T>(this->method.of_rate[s]) * drift;
  }
};

// From f at the checkpoint, which `error` holds.
template <class T>
struct making_defect : stage_sums<T> {
  index_t size;
  const time_grid* steps;

  RHODES_FN void operator()(index_t i) const {
    double weights[stages];
    for (int j = 0; j < stages; ++j) weights[j] = this->method.checkpoint_dxdt_weight(j);
    this->vectors.error[i] -= static_cast<T>(1 / steps[i / size].dt) * this->sum(weights, i);
  }
};

template <class T>
struct making_error {
  rosenbrock_vectors<T> vectors;

  RHODES_FN void operator()(index_t i) const {
    vectors.error[i] =
        rosenbrock_error(vectors.increments[stages - 1][i], vectors.error[i], vectors.end_dxdt[i]);
  }
};

template <class T>
struct interpolating {
  rosenbrock_tableau method;
  rosenbrock_vectors<T> vectors;
  const T* x;
  double theta;
  T* out;

  RHODES_FN void operator()(index_t i) const { out[i] = x[i] + vectors.change(method, theta, i); }
};

}  // namespace

template <real T>
rosenbrock_stages<T>::rosenbrock_stages(const context& ctx, index_t members, index_t size)
    : context_(ctx),
      size_(size),
      matrices_(ctx, members * size * size),
      rows_(ctx, members * size),
      memory_(ctx, vector_count * members * size),
      input_(memory_.data()),
      later_dxdt_(input_ + members * size) {
  vectors_.error = later_dxdt_;
  vectors_.end_dxdt = later_dxdt_ + members * size;
  for (int s = 0; s < stages; ++s)
    vectors_.increments[s] = vectors_.end_dxdt + (s + 1) * members * size;
}

template <real T>
index_t rosenbrock_stages<T>::bytes_per_member(index_t size) {
  // The factorisation may take a second copy of the matrix.
  return (2 * size + vector_count + 1) * size * index_t{sizeof(T)};
}

template <real T>
void rosenbrock_stages<T>::take_differences(const batch_functions<T>& f, index_t members,
                                            const T* x, const T* dxdt) {
  for (index_t column = 0; column <= size_; ++column) {
    context_.for_each(members * size_, differencing<T>{size_, column, x, dxdt, later_dxdt_, input_,
                                                       matrices_.data()});
    if (column < size_) f.evaluate(input_, 0, later_dxdt_);
  }
}

template <real T>
void rosenbrock_stages<T>::attempt(const batch_functions<T>& f, index_t members,
                                   const time_grid* steps, const T* x, const T* dxdt, T* result) {
  const rosenbrock_tableau method;
  const index_t values = members * size_;
  const auto n = static_cast<int>(size_);
  if (!f.differentiate(x, matrices_.data())) take_differences(f, members, x, dxdt);
  context_.for_each(values * size_, shifting<T>{size_, method.gamma, steps, matrices_.data()});
  // A singular matrix gives NaN, which rejects that member's step.
  const linalg::batch<T> factors = gapless(matrices_.values(), members, n, n);
  const view<int> rows = rows_.values().part(0, values);
  std::ignore = linalg::lu<T>(context_, factors, factors, rows);
  const auto solve_in_place = [&](T* vector) {
    const linalg::batch<T> sides = gapless<T>({vector, values, space_of(context_)}, members, n, 1);
    std::ignore = linalg::lu_solve<T>(context_, factors, rows, sides, sides);
  };

  f.evaluate(x, probing_fraction, later_dxdt_);
  for (int s = 0; s < stages; ++s) {
    const stage_sums<T> sums{method, vectors_, s};
    T* const increment = vectors_.increments[s];
    if (s > 0) {
      context_.for_each(values, making_input<T>{sums, x, input_});
      f.evaluate(input_, method.times[s], increment);
    }
    context_.for_each(values, making_right_side<T>{sums, size_, steps, dxdt, later_dxdt_,
                                                   s > 0 ? increment : dxdt});
    solve_in_place(increment);
  }
  const stage_sums<T> all{method, vectors_, stages};
  context_.for_each(values, making_input<T>{all, x, result});
  f.evaluate(result, 1, vectors_.end_dxdt);
  context_.for_each(values,
                    interpolating<T>{method, vectors_, x, rosenbrock_tableau::checkpoint, input_});
  f.evaluate(input_, rosenbrock_tableau::checkpoint, vectors_.error);
  context_.for_each(values, making_defect<T>{all, size_, steps});
  solve_in_place(vectors_.error);
  context_.for_each(values, making_error<T>{vectors_});
}

template <real T>
void rosenbrock_stages<T>::interpolate(const T* x, double theta, T* out) const {
  context_.for_each(size_, interpolating<T>{{}, vectors_, x, theta, out});
}

template class rosenbrock_stages<float>;
template class rosenbrock_stages<double>;

}  // namespace rhodes::detail
