#pragma once

#include "support/checks.hpp"
#include "support/files.hpp"

#include <rhodes/io/read_graph.hpp>

namespace rhodes::test {

/// A list that does not give its direction is taken as it is listed.
inline graph read(const std::string& content, graph_file_options options = {}) {
  options.needs_direction = false;
  if (!options.on_note) options.on_note = [](const std::string& /*note*/) {};
  return read_graph(scratch_folder().write("graph", content), options);
}

/// Every link as "source>target:weight", by node name.
inline std::string links(const graph& topology) {
  std::string listed;
  topology.for_each_link([&](int /*number*/, int source, int target, double weight) {
    listed +=
        detail::text(topology.node_name(source), ">", topology.node_name(target), ":", weight, " ");
  });
  return listed;
}

}  // namespace rhodes::test
