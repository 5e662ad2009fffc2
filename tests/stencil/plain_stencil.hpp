// One lopsided equation in any shape, and a plain solver for it that shares no code with the
// library.
#pragma once

#include "support/checks.hpp"
#include "support/devices.hpp"

#include <rhodes/rhs/stencil.hpp>

#include <array>

namespace rhodes::test {

template <int Fields>
struct named;
template <>
struct named<1> {
  static constexpr const char* fields[] = {"u"};
};
template <>
struct named<2> {
  static constexpr const char* fields[] = {"u", "v"};
};
template <>
struct named<3> {
  static constexpr const char* fields[] = {"u", "v", "w"};
};

template <int Dimensions, int Fields, int Radius, bool Corners, bool Varies = true>
struct lopsided : named<Fields> {
  static constexpr int dimensions = Dimensions;
  static constexpr int count = Fields;
  static constexpr int radius = Radius;
  static constexpr int kinds_of_wall = Varies ? 5 : 3;
  static constexpr bool corners = Corners;
  per_cell source;

  void parameters(auto& visit) { visit("source", source); }

  /// Every neighbour has a weight of its own. The plain solver calls this with a host function.
#ifdef __CUDACC__
#pragma nv_exec_check_disable
#endif
  template <class T>
  RHODES_INLINE static T change(const auto& own, T partner, T push) {
    T sum = push - own(0, 0, 0) * (3 + T(0.1) * partner);
    RHODES_UNROLL
    for (int k = -Radius; k <= Radius; ++k) {
      if (k == 0) continue;
      sum += T(0.3 + 0.05 * k) * own(k, 0, 0);
      if constexpr (Dimensions > 1) sum += T(0.2 - 0.03 * k) * own(0, k, 0);
      if constexpr (Dimensions > 2) sum += T(0.1 + 0.02 * k) * own(0, 0, k);
      if constexpr (Corners)
        sum += T(0.01 * k) * (own(k, Radius, 0) + 2 * own(-1, k, Dimensions > 2 ? k : 0));
    }
    return sum;
  }

  RHODES_FN static double drift(double t, double x, double y, double z) {
    return 0.1 * t + 1e-4 * (x + 2 * y + 3 * z);
  }

  template <class T, class Field, class... Rest>
  RHODES_FN auto cell(Field u, Rest... rest) const {
    return derivative<T>(u, rest...);
  }
  template <class T>
  RHODES_FN T boundary_value(auto wall) const
    requires Varies
  {
    return T(wall.field() - drift(wall.time(), wall.x(), wall.y(), wall.z()));
  }

 private:
  template <class T>
  RHODES_INLINE T push(const auto& site) const {
    return site[source] + T(drift(site.time(), site.x(), site.y(), site.z()));
  }
  template <class T>
  RHODES_INLINE T derivative(auto u, auto site) const {
    return change(u, u(), push<T>(site));
  }
  template <class T>
  RHODES_INLINE vec<T, 2> derivative(auto u, auto v, auto site) const {
    return {change(u, v(), push<T>(site)), change(v, u(), push<T>(site))};
  }
  template <class T>
  RHODES_INLINE vec<T, 3> derivative(auto u, auto v, auto w, auto site) const {
    return {change(u, v(), push<T>(site)), change(v, w(), push<T>(site)),
            change(w, u(), push<T>(site))};
  }
};

using place = std::array<int, 3>;

template <class Equations>
struct plain_stencil {
  using values = std::vector<double>;

  // Each ghost and its mirror image meet the condition midway.
  // NOLINTNEXTLINE(misc-no-recursion)
  [[nodiscard]] double read(const values& x, double t, int field, place at) const {
    for (int a = 2; a >= 0; --a) {
      if (at[a] >= 0 && at[a] < size[a]) continue;
      const bool high = at[a] > 0;
      const condition& wall = walls[field][2 * a + (high ? 1 : 0)];
      place image = at;
      image[a] = wall.kind == condition::form::periodic ? (at[a] + size[a]) % size[a]
                                                        : (high ? 2 * size[a] : 0) - 1 - at[a];
      const double inside = read(x, t, field, image);
      if (wall.kind == condition::form::periodic) return inside;
      const auto position = [&](int b) {
        const bool wraps = walls[field][std::size_t{2} * b].kind == condition::form::periodic;
        if (b == a) return (cells.position(a, at[a]) + cells.position(a, image[a])) / 2;
        return cells.position(b, wraps ? (at[b] + size[b]) % size[b] : at[b]);
      };
      const double value =
          wall.value.value_or(field - Equations::drift(t, position(0), position(1), position(2)));
      const double by_slope = wall.of_slope / (std::abs(at[a] - image[a]) * cells.along(a).spacing);
      return (value - (wall.of_field / 2 - by_slope) * inside) / (wall.of_field / 2 + by_slope);
    }
    return x[((field * size[2] + at[2]) * size[1] + at[1]) * size[0] + at[0]];
  }

  struct around {
    double operator()(int dx, int dy, int dz) const {
      return plain->read(*x, t, field, {at[0] + dx, at[1] + dy, at[2] + dz});
    }

    const plain_stencil* plain;
    const values* x;
    double t;
    int field;
    place at;
  };

  [[nodiscard]] values slope(const values& x, double t) const {
    values k(x.size());
    const int count = size[0] * size[1] * size[2];
    for (int i = 0; i < std::ssize(x); ++i) {
      const int field = i / count;
      const place at{i % size[0], i / size[0] % size[1], i % count / size[0] / size[1]};
      const double push =
          source[i % count] + Equations::drift(t, cells.position(0, at[0]),
                                               cells.position(1, at[1]), cells.position(2, at[2]));
      k[i] = Equations::change(around{this, &x, t, field, at}, x[(i + count) % x.size()], push);
    }
    return k;
  }

  void step(values& x, method how, double t, double dt) const {
    const auto plus = [](values a, double factor, const values& b) {
      for (std::size_t i = 0; i < a.size(); ++i) a[i] += factor * b[i];
      return a;
    };
    const values k1 = slope(x, t);
    if (how == method::euler) {
      x = plus(x, dt, k1);
      return;
    }
    const values k2 = slope(plus(x, dt / 2, k1), t + dt / 2);
    const values k3 = slope(plus(x, dt / 2, k2), t + dt / 2);
    const values k4 = slope(plus(x, dt, k3), t + dt);
    x = plus(x, dt / 6, plus(plus(k1, 1, k4), 2, plus(k2, 1, k3)));
  }

  grid cells;
  place size;
  std::array<std::array<condition, 6>, Equations::count> walls{};
  values source{};
};

/// Solves with walls and a source that `seed` chooses, on every path that the device has.
template <class Equations, real T>
void expect_plain_result(const context& ctx, const place& size, int seed, method how, int steps,
                         bool resident) {
  SCOPED_TRACE(
      detail::text(size[0], " x ", size[1], " x ", size[2], ", seed ", seed, ", ", name_of(how)));
  constexpr int dimensions = Equations::dimensions;
  const grid cells{{size[0], 0.5, -1},
                   {dimensions > 1 ? size[1] : 0, 0.7, 2},
                   {dimensions > 2 ? size[2] : 0, 0.9}};
  plain_stencil<Equations> plain{cells, size};
  stencil_options options;
  const random_sequence random{2, static_cast<std::uint64_t>(seed)};
  const std::array kinds{dirichlet(0.3), neumann(-0.2), robin(1, 2, 0.5), dirichlet(varying),
                         robin(2, 1, varying)};
  for (int wall = 0; wall < 2 * dimensions; ++wall) {
    if ((seed >> (wall / 2) & 1) == 0) continue;
    for (int field = 0; field < Equations::count; ++field) {
      plain.walls[field][wall] =
          kinds[static_cast<int>(random.uniform(6 * field + wall) * Equations::kinds_of_wall)];
      options.boundaries.push_back(
          {plain.walls[field][wall], {static_cast<side>(wall)}, Equations::fields[field]});
    }
  }
  const bool has_array = seed % 3 == 2;
  plain.source = random_values(cells.cells(), 3, has_array ? 1 : 0);
  Equations equations{};
  if (has_array) equations.source = plain.source;
  stencil_rhs<Equations, dimensions, T> model(ctx, cells, equations, options);

  constexpr double dt = 1.0 / 32;
  const std::vector<T> start = random_values<T>(model.size(), seed);
  std::vector<double> expected(start.begin(), start.end());
  for (int step = 0; step < steps; ++step) plain.step(expected, how, 1 + step * dt, dt);
  for (const path way : {path::odeint, path::fused, path::automatic}) {
    state<T> x(ctx, start);
    const auto result =
        solve(model, x, {1, 1 + steps * dt}, {.method = how, .dt = dt, .path = way});
    if (way == path::automatic) {
      EXPECT_EQ(result.path == path::resident, resident && ctx.on_gpu()) << result.reason;
    }
    EXPECT_LT(largest_difference(x.to_host(), expected), sizeof(T) == 8 ? 1e-13 : 2e-5)
        << name_of(result.path);
  }
}

/// Every choice of walled axes, on each size.
template <class Equations, real T = double>
void expect_plain_results(const context& ctx, const std::vector<place>& sizes,
                          bool resident = true) {
  int seed = 0;
  for (const place& size : sizes) {
    for (int walled = 0; walled < 1 << Equations::dimensions; ++walled, ++seed) {
      const bool small = size[0] * size[1] * size[2] < 10'000;
      expect_plain_result<Equations, T>(ctx, size, seed, method::euler, small ? 101 : 11, resident);
      expect_plain_result<Equations, T>(ctx, size, seed, method::rk4, small ? 27 : 3, resident);
    }
  }
}

}  // namespace rhodes::test
