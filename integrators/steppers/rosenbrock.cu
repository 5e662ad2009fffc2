// One Rosenbrock step for each member of a batch, with dense Jacobians and the batched LU.
#include <rhodes/integrators/steppers/special_stepping.hpp>

#include <rhodes/core/device/buffer.hpp>
#include <rhodes/integrators/vectors/vector_ops.hpp>
#include <rhodes/methods/rosenbrock.hpp>

#include <rhodes/linalg/linalg.hpp>

#include <tuple>

namespace rhodes::detail {
namespace {

constexpr int stages = rosenbrock_tableau::stages;

constexpr int vector_count = stages + 4;

/// A step's vectors, member after member.
template <class T>
struct rosenbrock_vectors {
  T* increments[stages];
  T* end_dxdt;
  T* error;
};

// The time at which df/dt is probed.
template <class T>
RHODES_INLINE double probing_time(const time_grid& step) {
  return step.dt == 0 ? step.origin : step.at(0, time_probe<T>(step.origin, step.dt));
}

template <class T>
struct timing_probes {
  step_clocks steps;
  step_run* probes;

  RHODES_FN void operator()(index_t member) const {
    const double t = probing_time<T>(steps[member].grid);
    probes[member] = {one_step(t, t)};
  }
};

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
  step_clocks steps;
  T* matrices;

  RHODES_FN void operator()(index_t i) const {
    const index_t place = i % (size * size);
    const bool on_diagonal = place % (size + 1) == 0;
    const double shift = on_diagonal ? 1 / (gamma * steps[i / (size * size)].grid.dt) : 0;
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
  step_clocks steps;
  const T* dxdt;
  const T* later_dxdt;
  const T* f;

  RHODES_FN void operator()(index_t i) const {
    const int s = this->stage;
    const time_grid step = steps[i / size].grid;
    const double probe = probing_time<T>(step) - step.origin;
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
  step_clocks steps;

  RHODES_FN void operator()(index_t i) const {
    double weights[stages];
    for (int j = 0; j < stages; ++j) weights[j] = this->method.checkpoint_dxdt_weight(j);
    this->vectors.error[i] -= static_cast<T>(1 / steps[i / size].grid.dt) * this->sum(weights, i);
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

template <real T>
class rosenbrock_pair final : public adaptive_stepper<T> {
 public:
  explicit rosenbrock_pair(counted_rhs<T> f)
      : f_(f),
        size_(f.model->size()),
        matrices_(f.context(), f.size() * size_),
        rows_(f.context(), f.size()),
        probes_(f.context(), f.count()),
        memory_(f.context(), vector_count * f.size()),
        dxdt_(memory_.data()),
        input_(dxdt_ + f.size()),
        later_dxdt_(input_ + f.size()) {
    vectors_.error = later_dxdt_;
    vectors_.end_dxdt = later_dxdt_ + f.size();
    for (int s = 0; s < stages; ++s)
      vectors_.increments[s] = vectors_.end_dxdt + (s + 1) * f.size();
  }

  // No member is idle here: one that has left the loop repeats its attempt.
  error_estimate<T> attempt(view<const T> from, view<T> to, const member_steps& steps) override {
    if (size_ == 0) return {};
    const context& ctx = f_.context();
    const rosenbrock_tableau method;
    const index_t values = f_.size();
    const T* const x = from.data();
    evaluate(x, steps.at(0), dxdt_);
    factor(x, steps);
    ctx.for_each(f_.count(), timing_probes<T>{steps.clocks, probes_.data()});
    evaluate(x,
             steps.known ? stage_time(probing_time<T>(*steps.known))
                         : stage_time({probes_.data(), sizeof(step_run)}, 0, 0),
             later_dxdt_);
    for (int s = 0; s < stages; ++s) {
      const stage_sums<T> sums{method, vectors_, s};
      T* const increment = vectors_.increments[s];
      if (s > 0) {
        ctx.for_each(values, making_input<T>{sums, x, input_});
        evaluate(input_, steps.at(method.times[s]), increment);
      }
      ctx.for_each(values, making_right_side<T>{sums, size_, steps.clocks, dxdt_, later_dxdt_,
                                                s > 0 ? increment : dxdt_});
      solve_in_place(increment);
    }
    const stage_sums<T> all{method, vectors_, stages};
    ctx.for_each(values, making_input<T>{all, x, to.data()});
    evaluate(to.data(), steps.at(1), vectors_.end_dxdt);
    combination<T> midway = at_fraction(x, rosenbrock_tableau::checkpoint);
    midway.out = input_;
    vector_ops<T>::combine(ctx, values, midway);
    evaluate(input_, steps.at(rosenbrock_tableau::checkpoint), vectors_.error);
    ctx.for_each(values, making_defect<T>{all, size_, steps.clocks});
    solve_in_place(vectors_.error);
    ctx.for_each(values, making_error<T>{vectors_});
    return {vectors_.error};
  }

  std::optional<combination<T>> dense_output(view<const T> from, view<const T> /*to*/,
                                             const time_grid& step, double t) override {
    return at_fraction(from.data(), (t - step.origin) / step.dt);
  }

  [[nodiscard]] std::optional<const T*> end_dxdt() const override { return vectors_.end_dxdt; }

 private:
  [[nodiscard]] view<T> whole(T* values) const {
    return {values, f_.size(), space_of(f_.context())};
  }

  void evaluate(const T* x, stage_time t, T* out) const {
    f_.evaluate({x, f_.size(), space_of(f_.context())}, whole(out), t);
  }

  [[nodiscard]] combination<T> at_fraction(const T* x, double theta) const {
    const rosenbrock_tableau method;
    combination<T> sum{.base = x};
    for (int j = 0; j < stages; ++j)
      sum.add(method.interpolant_weight(j, theta), vectors_.increments[j]);
    return sum;
  }

  [[nodiscard]] linalg::batch<T> factors() const {
    const auto n = static_cast<int>(size_);
    return gapless(matrices_.values(), f_.count(), n, n);
  }

  // A singular matrix gives NaN, which rejects that member's step.
  void factor(const T* x, const member_steps& steps) {
    const context& ctx = f_.context();
    stage<T> exact = evaluation_stage(x, matrices_.data(), steps.at(0));
    exact.members = f_.axis();
    const bool is_exact = kernels_of(*f_.model).differentiate(exact);
    for (index_t column = 0; !is_exact && column <= size_; ++column) {
      ctx.for_each(f_.size(),
                   differencing<T>{size_, column, x, dxdt_, later_dxdt_, input_, matrices_.data()});
      if (column < size_) evaluate(input_, steps.at(0), later_dxdt_);
    }
    ctx.for_each(matrices_.size(),
                 shifting<T>{size_, rosenbrock_tableau().gamma, steps.clocks, matrices_.data()});
    std::ignore = linalg::lu<T>(ctx, factors(), factors(), rows_.values());
  }

  void solve_in_place(T* vector) const {
    const linalg::batch<T> sides =
        gapless<T>(whole(vector), f_.count(), static_cast<int>(size_), 1);
    std::ignore = linalg::lu_solve<T>(f_.context(), factors(), rows_.values(), sides, sides);
  }

  counted_rhs<T> f_;
  index_t size_;
  buffer<T> matrices_;
  buffer<int> rows_;
  buffer<step_run> probes_;
  buffer<T> memory_;
  rosenbrock_vectors<T> vectors_{};
  T* dxdt_;
  T* input_;
  T* later_dxdt_;
};

}  // namespace

template <real T>
adaptive_maker<T> rosenbrock_maker() {
  return [](counted_rhs<T> f, const tolerance& /*allowed*/) {
    return std::make_unique<rosenbrock_pair<T>>(f);
  };
}

template adaptive_maker<float> rosenbrock_maker();
template adaptive_maker<double> rosenbrock_maker();

}  // namespace rhodes::detail
