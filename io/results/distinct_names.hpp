#pragma once

#include <rhodes/io/result_layout.hpp>

#include <set>

namespace rhodes::detail {

/// Adds `_` to each name until it is not `taken`, and then takes it. Those with `is_reserved`
/// choose first.
inline void make_distinct(const std::vector<result_variable*>& all, std::set<std::string>& taken) {
  for (const bool is_reserved : {true, false}) {
    for (result_variable* each : all) {
      if (each->is_reserved != is_reserved) continue;
      std::string& name = each->name;
      while (name.empty() || name == "." || !taken.insert(name).second) name += '_';
    }
  }
}

}  // namespace rhodes::detail
