// Every rank runs each test. One that left early would leave the others waiting, so these tests
// use EXPECT and never ASSERT.
#pragma once

#include "support/checks.hpp"

#include <rhodes/core/context.hpp>
#include <rhodes/core/ranks/packing.hpp>
#include <rhodes/integrators/sweep/rank_chunks.hpp>

#include <cstdlib>

namespace rhodes::test {

const communicator& world();

class with_ranks : public ::testing::Test {
 protected:
  [[nodiscard]] const context& all() const { return contexts_.at(0); }
  [[nodiscard]] const context& alone() const { return contexts_.at(1); }
  [[nodiscard]] static bool is_first() { return world().rank() == 0; }
  [[nodiscard]] static bool is_last() { return world().rank() == world().size() - 1; }

  void open(device which) {
    try {
      contexts_.emplace_back(context_options{.device = which, .threads = 1, .ranks = world()});
      contexts_.push_back(all().alone());
    } catch (const device_error& absent) {
      const char* required = std::getenv("RHODES_REQUIRE_GPU");
      if (required != nullptr && std::string(required) == "1") FAIL() << absent.what();
      GTEST_SKIP() << absent.what();
    }
  }

 private:
  std::vector<context> contexts_;
};

class on_ranks : public with_ranks, public ::testing::WithParamInterface<device> {
  void SetUp() override { open(GetParam()); }
};

// NOLINTBEGIN(bugprone-macro-parentheses)
#define RHODES_RANKS_SUITE(name)                           \
  using name = ::rhodes::test::on_ranks;                   \
  INSTANTIATE_TEST_SUITE_P(                                \
      , name, ::testing::Values(device::cpu, device::gpu), \
      [](const auto& run) { return run.param == device::gpu ? "gpu" : "cpu"; })
// NOLINTEND(bugprone-macro-parentheses)

/// Rank 0's, as if the others had read its file.
inline checkpoint from_first(const checkpoint& made) {
  detail::packer packed;
  if (world().rank() == 0) detail::pack(packed, made);
  const std::string own = packed.take();
  const std::vector<char> bytes = world().join(std::vector(own.begin(), own.end()));
  detail::unpacker content({bytes.data(), bytes.size()});
  return detail::unpack_checkpoint(content);
}

}  // namespace rhodes::test
