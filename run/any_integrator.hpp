#pragma once

#include <rhodes/run/any_model.hpp>

namespace rhodes::run {

/// An `integrator` of either precision, with a state of its own. What its events do to parameters
/// holds for it alone. The pointers may be the host's or the context's.
class any_integrator {
 public:
  /// The model must outlive it. Throws as `integrator` does.
  static std::unique_ptr<any_integrator> make(any_model& model, const void* start, double time,
                                              const solve_options& options);
  virtual ~any_integrator() = default;

  virtual void advance_to(double t) = 0;
  virtual void read(void* state) const = 0;
  virtual void write(const void* state) = 0;
  /// What events have set.
  [[nodiscard]] virtual const std::vector<changed_parameter>& changes() const = 0;
  [[nodiscard]] virtual const solve_statistics& statistics() const = 0;
};

}  // namespace rhodes::run
