// Times every formulation of one network.
#pragma once

#include <rhodes/integrators/options.hpp>
#include <rhodes/rhs/network/formulation.hpp>
#include <rhodes/rhs/rhs.hpp>

#include <memory>

namespace rhodes {

class graph;

/// How `compare` times.
struct compare_options {
  /// Where f is compared and timed; by default, random values between 0 and 1.
  std::vector<double> state{};
  /// As in `network_options`.
  std::optional<bool> separate{};
  /// About how long each of a row's two timings takes.
  double seconds = 0.1;
  /// Told of each formulation as its timing starts.
  std::function<void(const std::string&)> on_progress{};
  /// With more than one, a step is that of a sweep of so many.
  index_t members = 1;
};

/// What one formulation cost.
struct comparison_row {
  rhodes::formulation formulation = formulation::automatic;
  std::string obstacle{};  ///< Why it could not run. If it did, this is empty and the rest is set.
  bool separated = false;
  rhodes::path path = path::automatic;  ///< That the steps took.
  bool steps_separated = false;
  double evaluation_seconds = 0;
  double step_seconds = 0;    ///< Of RK4, for all members.
  double set_up_seconds = 0;  ///< To build the model.
  std::size_t bytes = 0;      ///< Of the graph and the workspace.
  /// The largest difference from the reference's f, over the largest magnitude in that.
  double difference = 0;
};

/// What `compare` gives.
struct comparison {
  std::string device;
  index_t members = 1;
  std::vector<comparison_row> rows;              ///< In the order of `all_formulations`.
  formulation fastest = formulation::automatic;  ///< Per step.
  formulation_report automatic;
  formulation_report reference;  ///< It uses the edge function, where that is affordable.

  [[nodiscard]] const comparison_row& row(formulation which) const;
  /// For a terminal.
  [[nodiscard]] std::string table() const;
};

namespace detail {

template <real T>
struct built_network {
  std::unique_ptr<rhs<T>> model;
  formulation_report report;
};

template <real T>
comparison compare(const std::function<built_network<T>(const network_options&)>& build,
                   const compare_options& options);

}  // namespace detail

/// `make(options)` returns a `std::unique_ptr` to a new network with those `network_options`. One
/// exists at a time. Throws what building or solving the automatic one throws.
template <std::invocable<const network_options&> Make>
comparison compare(const Make& make, const compare_options& options = {}) {
  using T = typename decltype(make(network_options{}))::element_type::value_type;
  const auto build = [&make](const network_options& forced) {
    auto model = make(forced);
    const formulation_report report = model->formulation();
    return detail::built_network<T>{std::move(model), report};
  };
  return detail::compare<T>(build, options);
}

/// The same for a `Model` that has the constructor of `network_rhs`.
template <class Model>
comparison compare(const context& ctx, const graph& topology,
                   const typename Model::equations_type& equations = {},
                   const compare_options& options = {}) {
  const auto make = [&](const network_options& forced) {
    return std::make_unique<Model>(ctx, topology, equations, forced);
  };
  return compare(make, options);
}

}  // namespace rhodes
