#pragma once

#include "scratch_folder.hpp"

namespace rhodes::test {

/// One of the small files that tests/io/write_samples.py makes.
inline std::filesystem::path sample(const std::string& name) {
  const char* folder = std::getenv("RHODES_TEST_SAMPLES");
  return std::filesystem::path(folder != nullptr ? folder : RHODES_DEFAULT_TEST_SAMPLES) / name;
}

/// Other people's data, which is not part of the project. RHODES_TEST_DATA names its folder.
inline std::filesystem::path public_data(const std::string& name) {
  const char* folder = std::getenv("RHODES_TEST_DATA");
  return std::filesystem::path(folder != nullptr ? folder : RHODES_DEFAULT_TEST_DATA) / name;
}

inline std::filesystem::path public_graph(const std::string& name) {
  return public_data("graphs/" + name);
}

}  // namespace rhodes::test
