#pragma once

#include <cmath>
#include <stdexcept>
#include <string>

inline void expect(const std::string& what, double found, double exact, double tolerance = 1e-6) {
  if (std::abs(found - exact) <= tolerance) return;
  throw std::runtime_error(what + " is " + std::to_string(found) + ", not " +
                           std::to_string(exact));
}
