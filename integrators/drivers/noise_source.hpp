#pragma once

#include <rhodes/core/device/buffer.hpp>
#include <rhodes/integrators/options.hpp>
#include <rhodes/methods/noise.hpp>
#include <rhodes/rhs/rhs.hpp>

namespace rhodes::detail {

/// The factor of each field, or nothing if all are 1.
std::vector<double> noise_factors(const layout& shape, const solve_options& options);

/// How the members of a batch differ in their noise. A list has one for each member, or none.
struct member_noise {
  index_t first_member = 0;
  std::vector<double> factors{};
  std::vector<double> seeds{};
};

/// Gives steps their noise. That is a function of the seed, of dt and of the time at which a step
/// starts, so it has no state: a solve that goes on where another ended goes on with its noise.
template <real T>
class noise_source {
 public:
  /// For options that `check_noise_and_delays` has passed.
  noise_source(const rhs<T>& model, const solve_options& options);

  /// It is valid until the next call.
  [[nodiscard]] step_noise<T> on(const step_part& part);
  /// Of the next batch.
  void number_members(const member_noise& noise);

 private:
  context context_;
  std::uint64_t seed_;
  double dt_;
  double strength_;
  bool needs_area_;
  buffer<T> of_field_;
  buffer<T> of_member_;
  std::vector<double> seeds_;
  buffer<std::uint64_t> keys_;
  std::optional<std::uint64_t> keyed_for_;  ///< The key that `seed_` had then.
  buffer<index_t> numbers_;
  buffer<bridge_term> bridge_;
  step_noise<T> common_;
};

}  // namespace rhodes::detail
