// A system's fixed steps with noise, on the CPU.
#pragma once

#include <rhodes/core/device/vectorise.hpp>
#include <rhodes/rhs/system/jobs.hpp>

#ifdef RHODES_JIT_VECTOR_WIDTH
#include <rhodes/methods/cpu_noise.hpp>
#endif

namespace rhodes::detail {

/// Steps `Lanes` members at once. The normal numbers always fill a vector, so a lone member draws
/// them for several steps.
template <class Equations, class T, int Lanes>
class cpu_noisy_steps {
 public:
  /// Takes the members in [first, last).
  static void run(const fixed_arguments<T>& given, index_t first, index_t last) {
    for (; first < last; first += Lanes) {
      cpu_noisy_steps some(given, first, min(last, first + Lanes),
                           stl::make_integer_sequence<int, Lanes>());
      if constexpr (Lanes > 1)
        vectorised<false>([&some] { some.advance(); });
      else
        some.advance();
    }
  }

 private:
  using value = system_value<Equations, T>;
  static constexpr int n = width<value>;
  using values = vec<T, n * Lanes>;
  static constexpr int drawn = lane_normals::lanes;
  static constexpr int steps_per_draw = drawn / Lanes;

  // nvcc lets no lambda of the host's into code that the GPU shares.
  struct slope_of_turn {
    RHODES_FN values operator()(const values& input, double t, int stage) const {
      return all.slope(input, t, stage, turn * Lanes);
    }

    const cpu_noisy_steps& all;
    int turn;
  };

  // Lanes that are left over repeat the last member.
  template <int... Lane>
  cpu_noisy_steps(const fixed_arguments<T>& given, index_t first, index_t last,
                  stl::integer_sequence<int, Lane...> /*all*/)
      : given_(given),
        members_{min(first + Lane, last - 1)...},
        problems_{problem_of<Equations, T>(given.equations, members_[Lane])...} {
    for (int i = 0; i < n * Lanes; ++i)
      factors_[i] = given.noise.factor(i / Lanes, members_[i % Lanes]);
  }

  void advance() {
    values x;
    for (int i = 0; i < n * Lanes; ++i) x[i] = given_.from[members_[i % Lanes] * n + i / Lanes];
    for (int number = 0; number < given_.subdiagonal.count(); ++number) {
      const int turn = number % steps_per_draw;
      if (turn == 0) draw(given_.subdiagonal.steps.first + number);
      x = given_.subdiagonal.step(number, x, slope_of_turn{*this, turn});
    }
    for (int i = 0; i < n * Lanes; ++i) given_.to[members_[i % Lanes] * n + i / Lanes] = x[i];
  }

  void draw(index_t step) {
    lane_normals wanted{.steps = {}, .members = {}, .values = n, .xi = xi_, .eta = eta_};
    for (int l = 0; l < drawn; ++l) {
      wanted.steps[l] = step + l / Lanes;
      wanted.members[l] = members_[l % Lanes];
    }
    wanted.draw(given_.noise);
  }

  [[nodiscard]] RHODES_FN values slope(const values& input, double t, int stage,
                                       int first_drawn) const {
    values dxdt;
    values amplitude;
#pragma GCC unroll 1
    for (int l = 0; l < Lanes; ++l) {
      const auto own = load_fields<value>(input.items, Lanes, l);
      store_fields(dxdt.items, Lanes, l, problems_[l].f(own, t));
      store_fields(amplitude.items, Lanes, l, problems_[l].amplitude(own, t));
    }
    for (int k = 0; k < n; ++k) {
#pragma GCC unroll 1
      for (int l = 0; l < Lanes; ++l) {
        const int i = k * Lanes + l;
        const int at = k * drawn + first_drawn + l;
        dxdt[i] +=
            amplitude[i] * (factors_[i] * given_.noise.increment(stage, {xi_[at], eta_[at]}));
      }
    }
    return dxdt;
  }

  const fixed_arguments<T>& given_;
  index_t members_[Lanes];
  system_problem<Equations, T> problems_[Lanes];
  values factors_{};
  float xi_[(n + normals_per_block) * drawn] = {};
  float eta_[(n + normals_per_block) * drawn] = {};
};

}  // namespace rhodes::detail
