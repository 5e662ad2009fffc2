// A target for each parser. libFuzzer drives them, and so does a seeded test.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace rhodes::test {

struct fuzz_target {
  std::string_view name;
  /// It may throw `input_error`, and nothing else.
  void (*read)(const std::string& path);
  std::vector<std::string> samples;  ///< In tests/io/samples.
};

const std::vector<fuzz_target>& fuzz_targets();
/// Gives the message if the content is refused.
std::string try_content(const fuzz_target& target, std::string_view content);

}  // namespace rhodes::test
