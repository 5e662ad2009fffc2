// One member's steps up a gradient flow x' = g. Each is linearly implicit Euler,
// (1 / dt + B) step = g, where B is the BFGS estimate of -dg/dx. So it follows the flow while dt is
// small, and becomes Newton's method as dt grows. dt answers to how well B foretold the gain.
#pragma once

#include <rhodes/integrators/fit.hpp>
#include <rhodes/linalg/dense/jobs.hpp>

namespace rhodes::detail {

struct optimiser {
  fitted_member result;
  bool moving;
  double dt;
  double mark;  ///< The height at the last real gain.
  int idle;     ///< Attempts since then.
};

template <real T>
struct ascent {
  int n;
  double tolerance;
  const vec<T, 2>* limits;
  const index_t* listed;
  optimiser* optimisers;
  // A column for each member.
  batch<T> x;
  batch<T> dxdt;
  batch<T> trial;
  batch<T> trial_dxdt;
  const T* trial_heights;
  batch<double> curvature;
  // For each slot of `listed`.
  batch<double> system;
  batch<double> step;

  [[nodiscard]] RHODES_INLINE T clamp(int p, double value) const {
    return min(max(static_cast<T>(value), limits[p][0]), limits[p][1]);
  }

  [[nodiscard]] RHODES_INLINE bool is_held(const batch<T>& at, const batch<T>& g, index_t m,
                                           int p) const {
    return g(m, p) == 0 && (at(m, p) <= limits[p][0] || at(m, p) >= limits[p][1]);
  }

  /// NaN if the trial failed.
  [[nodiscard]] RHODES_INLINE double steepness_of_trial(index_t m) const {
    double largest = trial_heights[m] * 0;
    for (int p = 0; p < n; ++p) largest = max(largest, abs(trial_dxdt(m, p)));
    return largest;
  }

  RHODES_INLINE void accept(index_t m) const {
    for (int p = 0; p < n; ++p) {
      x(m, p) = trial(m, p);
      dxdt(m, p) = trial_dxdt(m, p);
    }
    optimisers[m].result.height = trial_heights[m];
    if (steepness_of_trial(m) <= tolerance) end(m, fit_status::converged);
  }

  RHODES_INLINE void end(index_t m, fit_status why) const {
    optimisers[m].result.status = why;
    optimisers[m].moving = false;
  }

  RHODES_INLINE void forget_curvature(index_t m) const {
    for (int e = 0; e < n * n; ++e) curvature(m, e % n, e / n) = e % n == e / n ? 1 : 0;
  }
};

template <real T>
struct try_starts : ascent<T> {
  RHODES_INLINE void operator()(index_t m) const {
    for (int p = 0; p < this->n; ++p) this->trial(m, p) = this->clamp(p, this->x(m, p));
  }
};

template <real T>
struct begin_ascent : ascent<T> {
  RHODES_INLINE void operator()(index_t m) const {
    const double steepness = this->steepness_of_trial(m);
    this->optimisers[m] = {{}, true, 0.5 / steepness, this->trial_heights[m], 0};
    this->forget_curvature(m);
    if (is_number(steepness)) return this->accept(m);
    this->optimisers[m].result.height = number_format<double>::nan;
    this->end(m, fit_status::bad_start);
  }
};

/// An item for each row of each slot's system.
template <real T>
struct pose_steps : ascent<T> {
  RHODES_INLINE void operator()(index_t item) const {
    const index_t slot = item / this->n;
    const auto i = static_cast<int>(item % this->n);
    const index_t m = this->listed[slot];
    const bool held = this->is_held(this->x, this->dxdt, m, i);
    for (int j = 0; j <= i; ++j) {
      const bool free = !held && !this->is_held(this->x, this->dxdt, m, j);
      this->system(slot, i, j) = free ? this->curvature(m, i, j) : 0;
    }
    this->system(slot, i, i) += 1 / this->optimisers[m].dt;
    this->step(slot, i) = this->dxdt(m, i);
  }
};

template <real T>
struct take_trials : ascent<T> {
  RHODES_INLINE void operator()(index_t slot) const {
    constexpr double longest = 2;  // In a logarithm, so a factor of 7.
    const index_t m = this->listed[slot];
    double length = 0;
    for (int p = 0; p < this->n; ++p) length = max(length, abs(this->step(slot, p)));
    // Rounding can make B indefinite. The trial then stays put, and is rejected.
    const bool found = is_number(length);
    if (!found) this->forget_curvature(m);
    for (int p = 0; p < this->n; ++p) {
      const double step = found ? this->step(slot, p) * min(1.0, longest / length) : 0;
      this->trial(m, p) = this->clamp(p, this->x(m, p) + step);
    }
  }
};

template <real T>
struct review_trials : ascent<T> {
  RHODES_INLINE void operator()(index_t slot) const {
    constexpr int patience = 30;
    const index_t m = this->listed[slot];
    optimiser& own = this->optimisers[m];
    const products along = measure(slot, m);
    const bool possible = is_number(this->steepness_of_trial(m));
    if (possible && along.curved > 0) learn(slot, m, along);

    // A gain that the heights cannot resolve is taken from the derivatives.
    const double noise = (number_format<T>::single ? 1e-5 : 1e-8) * (1 + abs(own.result.height));
    double gain = this->trial_heights[m] - own.result.height;
    if (abs(gain) <= noise) gain = along.rise - along.bend / 2;
    const double foretold = along.rise - along.curved / 2;
    const double ratio = possible && foretold > 0 ? gain / foretold : 0;
    if (ratio > 0.5) own.dt = min(4 * own.dt, 1e12);
    if (!(ratio > 0.1))
      own.dt = (along.rise > 0 ? min(own.dt, along.square / along.rise) : own.dt) / 4;
    ++(ratio > 1e-4 ? own.result.steps : own.result.rejections);
    if (ratio > 1e-4) this->accept(m);

    own.idle = own.result.height > own.mark + noise ? 0 : own.idle + 1;
    if (own.idle == 0) own.mark = own.result.height;
    if (own.moving && own.idle >= patience) this->end(m, fit_status::stalled);
  }

 private:
  /// Of the step s with g, itself, B s and the fall in g.
  struct products {
    double rise = 0;
    double square = 0;
    double curved = 0;
    double bend = 0;
  };

  [[nodiscard]] RHODES_INLINE double taken(index_t m, int p) const {
    return double{this->trial(m, p)} - this->x(m, p);
  }

  // A component that is held at either end shows nothing, so B stands in for it.
  [[nodiscard]] RHODES_INLINE double fall(index_t slot, index_t m, int p) const {
    const bool hidden = this->is_held(this->x, this->dxdt, m, p) ||
                        this->is_held(this->trial, this->trial_dxdt, m, p);
    return hidden ? this->step(slot, p) : double{this->dxdt(m, p)} - this->trial_dxdt(m, p);
  }

  // It leaves B s in `step`.
  [[nodiscard]] RHODES_INLINE products measure(index_t slot, index_t m) const {
    products along;
    for (int i = 0; i < this->n; ++i) {
      double sum = 0;
      for (int j = 0; j < this->n; ++j) sum += this->curvature(m, i, j) * taken(m, j);
      this->step(slot, i) = sum;
      along.rise += taken(m, i) * this->dxdt(m, i);
      along.square += taken(m, i) * taken(m, i);
      along.curved += taken(m, i) * sum;
      along.bend += taken(m, i) * fall(slot, m, i);
    }
    return along;
  }

  // BFGS with Powell's damping, which keeps B positive definite.
  RHODES_INLINE void learn(index_t slot, index_t m, const products& along) const {
    const double trust =
        along.bend >= 0.2 * along.curved ? 1 : 0.8 * along.curved / (along.curved - along.bend);
    const double bend = trust * along.bend + (1 - trust) * along.curved;
    const auto damped = [&](int p) {
      return trust * fall(slot, m, p) + (1 - trust) * this->step(slot, p);
    };
    for (int j = 0; j < this->n; ++j) {
      const double added = damped(j) / bend;
      const double removed = this->step(slot, j) / along.curved;
      for (int i = 0; i < this->n; ++i)
        this->curvature(m, i, j) += damped(i) * added - this->step(slot, i) * removed;
    }
  }
};

}  // namespace rhodes::detail
