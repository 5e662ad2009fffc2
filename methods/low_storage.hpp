#pragma once

namespace rhodes::detail {

/// Carpenter and Kennedy's five-stage method of order 4 (1994). Stage s makes
/// change = keep[s] change + dt f(x), and then x += advance[s] change.
struct low_storage_method {
  static constexpr int stages = 5;
  static constexpr double keep[stages] = {
      0, -567301805773.0 / 1357537059087, -2404267990393.0 / 2016746695238,
      -3550918686646.0 / 2091501179385, -1275806237668.0 / 842570457699};
  static constexpr double advance[stages] = {
      1432997174477.0 / 9575080441755, 5161836677717.0 / 13612068292357,
      1720146321549.0 / 2090206949498, 3134564353537.0 / 4481467310338,
      2277821191437.0 / 14882151754819};
};

}  // namespace rhodes::detail
