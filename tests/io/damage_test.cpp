#include "fuzz/targets.hpp"
#include "support/checks.hpp"
#include "support/files.hpp"

namespace rhodes::test {
namespace {

TEST(Damage, EachParserReadsItOrRefusesItByName) {
  const random_sequence random{7};
  index_t drawn = 0;
  const auto below = [&](std::size_t bound) {
    return static_cast<std::size_t>(random.uniform(drawn++) * static_cast<double>(bound));
  };
  constexpr std::string_view marks = "\"#%,;\t\n -e.x9[]<>()\xff";
  for (const fuzz_target& target : fuzz_targets()) {
    for (const std::string& name : target.samples) {
      const std::string whole = content_of(sample(name));
      ASSERT_EQ(try_content(target, whole), "") << name;
      for (int trial = 0; trial < 500; ++trial) {
        std::string content = whole;
        for (std::size_t k = below(3); k < 3; ++k)
          content[below(content.size())] = marks[below(marks.size())];
        if (trial % 3 == 0) content.erase(below(content.size()), below(40));
        const std::string message = try_content(target, content);
        ASSERT_TRUE(message.empty() || message.find("/proc/self/fd/") != std::string::npos)
            << message;
      }
    }
  }
}

}  // namespace
}  // namespace rhodes::test
