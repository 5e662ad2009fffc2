#pragma once

#include <rhodes/expressions/graph.hpp>

#include <functional>

namespace rhodes::detail::symbolic {

/// An expression without operators, to work out on the host.
class formula {
 public:
  /// It takes the terms that are `known` as numbers.
  formula(const terms& all, id root, const std::map<id, double>& known = {});

  double operator()(const std::function<double(symbol)>& value_of) const;

 private:
  std::vector<term> steps_;
};

}  // namespace rhodes::detail::symbolic
