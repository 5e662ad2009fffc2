// The built-in models' headers must stay fit for NVRTC. This needs no GPU.
#include <rhodes/core/jit/jit_module.hpp>
#include <rhodes/equations.hpp>
#include <rhodes/equations/definition_parts.hpp>
#include <rhodes/models/covariances.hpp>
#include <rhodes/rhs/network/generators.hpp>

#include <gtest/gtest.h>

#include <set>

namespace rhodes::test {
namespace {

TEST(BuiltInModels, HaveAKernelThatNvrtcCompiles) {
  const context ctx(device::cpu);
  const std::vector<model_definition> all = model_definition::all_built_in();
  for (const model_definition& each : all) {
    const family kind = each.parts().family;
    if (kind == family::system) static_cast<void>(each.make<double>(ctx));
    if (kind == family::network) static_cast<void>(each.make(ctx, complete_graph(3)));
    if (kind == family::stencil) static_cast<void>(each.make(ctx, grid{{8}}));
  }
  const models::gp<double> process(ctx, gaussian_data{{1, 2}, {3, 4}}, models::matern32());

  std::set<std::string> headers;
  for (const detail::code_request& each : detail::jit_modules::lasting().requests(true)) {
    const std::size_t first = each.source.find("rhodes/models/");
    if (first == std::string::npos ||
        !headers.insert(each.source.substr(first, each.source.find('>', first) - first)).second)
      continue;
    EXPECT_NE(detail::compile_for_gpu(each, 90).find("ELF"), std::string::npos) << each.source;
  }
  EXPECT_EQ(headers.size(), all.size() + 1);
}

}  // namespace
}  // namespace rhodes::test
