#include "support/devices.hpp"

#include <cstdlib>

namespace rhodes::test {

void with_context::open(device wanted) {
  try {
    context_.emplace(wanted);
  } catch (const device_error& absent) {
    const char* required = std::getenv("RHODES_REQUIRE_GPU");
    if (required != nullptr && std::string(required) == "1") FAIL() << absent.what();
    GTEST_SKIP() << absent.what();
  }
}

std::vector<route> routes(bool with_resident) {
  std::vector<route> all{{device::cpu, path::odeint},
                         {device::cpu, path::fused},
                         {device::gpu, path::odeint},
                         {device::gpu, path::fused}};
  if (with_resident) all.push_back({device::gpu, path::resident});
  return all;
}

std::vector<route> all_routes() {
  std::vector<route> all = routes(true);
  all.insert(all.end(), {{device::cpu, path::resident, true}, {device::gpu, path::resident, true}});
  return all;
}

bool on_each_route::has(method which) {
  using enum method;
  if (which == euler || which == rk4 || which == dopri5) return true;
  const route way = GetParam();
  const bool only_odeint = which == adams_bashforth_moulton || which == bulirsch_stoer;
  if (way.path == path::odeint) return only_odeint || which == cash_karp || which == fehlberg78;
  if (way.path == path::fused) return !only_odeint;
  if (way.in_thread) return !only_odeint && which != fehlberg78;
  return which == bs3 || which == tsit5;
}

std::string name_device(const ::testing::TestParamInfo<device>& info) {
  return info.param == device::gpu ? "gpu" : "cpu";
}

std::ostream& operator<<(std::ostream& out, const route& way) {
  return out << (way.device == device::gpu ? "gpu_" : "cpu_")
             << (way.in_thread ? "thread" : name_of(way.path));
}

std::string name_route(const ::testing::TestParamInfo<route>& info) {
  return ::testing::PrintToString(info.param);
}

std::vector<summing> summings(bool separable) {
  using enum formulation;
  std::vector<summing> all{{device::cpu, {gather, false}}};
  for (const formulation which : {gather, balanced, blocked, pairwise}) {
    all.push_back({device::gpu, {which, false}});
  }
  if (!separable) return all;
  for (const formulation which : {gather, dense}) all.push_back({device::cpu, {which, true}});
  for (const formulation which : {gather, balanced, cusparse, dense, pairwise}) {
    all.push_back({device::gpu, {which, true}});
  }
  return all;
}

std::ostream& operator<<(std::ostream& out, const summing& way) {
  return out << (way.device == device::gpu ? "gpu_" : "cpu_") << name_of(way.options.formulation)
             << (way.options.separate == true ? "_separated" : "");
}

std::string name_summing(const ::testing::TestParamInfo<summing>& info) {
  return ::testing::PrintToString(info.param);
}

}  // namespace rhodes::test
