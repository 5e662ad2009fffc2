#pragma once

#include <rhodes/linalg/report.hpp>
#include <rhodes/rhs/gaussian/hyperparameter.hpp>
#include <rhodes/rhs/objective.hpp>
#include <rhodes/rhs/rhs.hpp>

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

namespace rhodes {
namespace detail {
template <real T>
struct covariance_program;
}

/// Observations y of an unknown function.
struct gaussian_data {
  std::vector<double> inputs;  ///< The same number for each observation, one after another.
  std::vector<double> y;
  double mean = 0;  ///< Of the process.

  /// Throws `input_error` for no observations, too many, ragged inputs or a value that is not
  /// finite.
  [[nodiscard]] int dimensions() const;
  /// Of y about the mean.
  [[nodiscard]] double mean_square() const;

  /// A copy of values in the context's memory.
  template <class T>
  static gaussian_data from(const context& ctx, view<T> inputs, view<T> y, double mean = 0) {
    const auto copy = [&ctx](view<const T> values, const char* what) {
      detail::require_memory(ctx, values, what);
      const auto on_host = ctx.to_host(values);
      return std::vector<double>(on_host.begin(), on_host.end());
    };
    return {copy(inputs, "the view of inputs"), copy(y, "y"), mean};
  }
};

/// The posterior, with a value for each input.
struct prediction {
  std::vector<double> mean;
  std::vector<double> variance;           ///< Of the function.
  std::vector<double> observed_variance;  ///< Of a new observation, with its noise.
};

/// The flow theta' = grad log p(y | theta) + grad log prior, in the logarithms of a Gaussian
/// process's hyperparameters, for many members at once: see `gaussian_process_rhs`. Each
/// hyperparameter is a field, with a value for each member. It keeps its own copy of the data.
template <real T>
class gaussian_process : public rhs<T>, public detail::objective<T> {
 public:
  ~gaussian_process() override;

  /// Of this rank, if the context has several.
  [[nodiscard]] index_t members() const { return this->layout().sites; }
  [[nodiscard]] const std::vector<hyperparameter>& hyperparameters() const;
  /// Whether K stays in registers. Otherwise members go through memory, a chunk at a time.
  [[nodiscard]] bool in_registers() const;

  // These take the values themselves, not their logarithms. They throw `input_error`, and change
  // nothing, for an unknown name or a value that is not positive and finite.

  /// Sets the start, which must be within the bounds. A fixed hyperparameter moves with it.
  void set(std::string_view name, double start);
  /// Moves the start inside, if need be.
  void bound(std::string_view name, double low, double high);
  void fix(std::string_view name, double value) { bound(name, value, value); }
  void set_prior(std::string_view name, std::optional<log_normal> prior);

  /// Member 0 is at the starts. The others draw from a hyperparameter's `likely` values until it is
  /// `set`; else their logarithms are normal around the start. A deviation of 0 makes all alike.
  [[nodiscard]] state<T> starts(std::uint64_t seed = 0, double deviation = 1.5) const;
  /// One member's hyperparameters. Every rank calls it, with the member's number in the whole.
  [[nodiscard]] std::vector<double> values(view<const T> theta, index_t member) const;

  /// Queues each member's log p(y | theta), without the prior. A member that fails gets NaN.
  linalg::report log_likelihood(view<const T> theta, view<T> out);

  /// The posterior at new inputs, for one set of `values`. It waits, and throws
  /// `linalg::member_error` if K is not positive definite.
  [[nodiscard]] prediction predict(std::span<const double> values, std::span<const double> inputs);
  /// The same in the context's memory. An output that is not wanted may be empty.
  void predict(std::span<const double> values, view<const T> inputs, view<T> mean, view<T> variance,
               view<T> observed_variance = {});

  /// A member whose K is not positive definite gets NaN, so that an adaptive step is rejected.
  void evaluate(view<const T> x, view<T> dxdt, stage_time t) final;
  [[nodiscard]] bool capturable() const final { return in_registers(); }
  [[nodiscard]] bool reads_time() const final { return false; }

 protected:
  gaussian_process(const context& ctx, const gaussian_data& data,
                   const detail::covariance_program<T>& program, index_t members);

 private:
  struct machinery;

  [[nodiscard]] std::vector<vec<T, 2>> limits() const final;
  void value_and_gradient(view<const T> x, view<const index_t> listed, view<T> heights,
                          view<T> derivatives) final;

  std::unique_ptr<machinery> parts_;
};

extern template class gaussian_process<float>;
extern template class gaussian_process<double>;

}  // namespace rhodes
