// Fixtures that run a test on the CPU and on the GPU.
#pragma once

#include "support/problems.hpp"

#include <rhodes/integrators/solve.hpp>
#include <rhodes/rhs/network/formulation.hpp>

#include <gtest/gtest.h>

#include <optional>
#include <ostream>
#include <string>
#include <vector>

namespace rhodes::test {

/// Skips where there is no GPU, or fails there if RHODES_REQUIRE_GPU is 1.
class with_context : public ::testing::Test {
 protected:
  void open(device wanted);
  [[nodiscard]] const context& ctx() const {
    return *context_;  // NOLINT(bugprone-unchecked-optional-access)
  }

 private:
  std::optional<context> context_;
};

class on_gpu : public with_context {
  void SetUp() override { open(device::gpu); }
};

class on_each_device : public with_context, public ::testing::WithParamInterface<device> {
  void SetUp() override { open(GetParam()); }
};

struct route {
  rhodes::device device;
  rhodes::path path;
  bool in_thread = false;  ///< The resident path of a small system.
};

/// Every device with every path that it has.
class on_each_route : public with_context, public ::testing::WithParamInterface<route> {
 protected:
  [[nodiscard]] static solve_options routed(solve_options options) {
    options.path = GetParam().path;
    return options;
  }

  template <real T = double>
  [[nodiscard]] any_scalar<T> scalar(problem which) const {
    if (GetParam().in_thread) return {scalar_system<T>(ctx(), which)};
    return {scalar_problem<T>(ctx(), which)};
  }
  /// Whether `scalar` takes a method that is neither symplectic nor stiff on this route.
  [[nodiscard]] static bool has(method which);

 private:
  void SetUp() override { open(GetParam().device); }
};

struct summing {
  rhodes::device device;
  network_options options;
};

/// Every device with every formulation that it has for any graph, by edge and separated.
class in_each_formulation : public with_context, public ::testing::WithParamInterface<summing> {
 protected:
  [[nodiscard]] static network_options forced() { return GetParam().options; }

 private:
  void SetUp() override { open(GetParam().device); }
};

std::vector<summing> summings(bool separable);
std::string name_summing(const ::testing::TestParamInfo<summing>& info);
std::ostream& operator<<(std::ostream& out, const summing& way);

std::vector<route> routes(bool with_resident);
/// Those, and a small system's thread on each device.
std::vector<route> all_routes();
std::string name_device(const ::testing::TestParamInfo<device>& info);
std::string name_route(const ::testing::TestParamInfo<route>& info);
std::ostream& operator<<(std::ostream& out, const route& way);

// NOLINTBEGIN(bugprone-macro-parentheses)
#define RHODES_DEVICE_SUITE(name)                                               \
  using name = ::rhodes::test::on_each_device;                                  \
  INSTANTIATE_TEST_SUITE_P(, name, ::testing::Values(device::cpu, device::gpu), \
                           ::rhodes::test::name_device)

#define RHODES_ROUTE_SUITE(name, with_resident)                                                \
  using name = ::rhodes::test::on_each_route;                                                  \
  INSTANTIATE_TEST_SUITE_P(, name, ::testing::ValuesIn(::rhodes::test::routes(with_resident)), \
                           ::rhodes::test::name_route)

#define RHODES_ALL_ROUTES_SUITE(name)                                                 \
  using name = ::rhodes::test::on_each_route;                                         \
  INSTANTIATE_TEST_SUITE_P(, name, ::testing::ValuesIn(::rhodes::test::all_routes()), \
                           ::rhodes::test::name_route)

#define RHODES_FORMULATION_SUITE(name, separable)                                            \
  using name = ::rhodes::test::in_each_formulation;                                          \
  INSTANTIATE_TEST_SUITE_P(, name, ::testing::ValuesIn(::rhodes::test::summings(separable)), \
                           ::rhodes::test::name_summing)
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace rhodes::test
