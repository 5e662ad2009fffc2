// RHODES_FUZZ_TARGET names the target. Without it, the program lists the targets and their samples.
#include "targets.hpp"

#include <cstdint>
#include <cstdlib>
#include <iostream>

namespace {
const rhodes::test::fuzz_target* chosen = nullptr;
}

extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  const char* name = std::getenv("RHODES_FUZZ_TARGET");
  for (const rhodes::test::fuzz_target& each : rhodes::test::fuzz_targets()) {
    if (name != nullptr && each.name == name) chosen = &each;
  }
  if (chosen != nullptr) return 0;
  for (const rhodes::test::fuzz_target& each : rhodes::test::fuzz_targets()) {
    std::cout << each.name;
    for (const std::string& sample : each.samples) std::cout << ' ' << sample;
    std::cout << '\n';
  }
  std::exit(name == nullptr ? 0 : 2);
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  rhodes::test::try_content(*chosen, {reinterpret_cast<const char*>(data), size});
  return 0;
}
