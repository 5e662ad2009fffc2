#include <rhodes/equations/language/reading.hpp>

namespace rhodes::detail::symbolic {
namespace {

constexpr setting in_noise{"noise", of_site | roles(role::variable, role::degree)};

std::vector<id> amplitudes_in(reading from, const entry& process, std::vector<id> amplitudes) {
  for (const entry& each : process.entries) {
    const std::vector<symbol> parts =
        from.names.find_parts(each.key, roles(role::variable), "a variable");
    const std::vector<id> values = from.names.read_parts(value_in(each), in_noise, parts.size());
    for (std::size_t k = 0; k < parts.size(); ++k) amplitudes[parts[k].index] = values[k];
  }
  return amplitudes;
}

}  // namespace

void read_noise(reading from) {
  written_model& model = from.model;
  const std::vector<id> none(model.variables.size(), model.all.number(0));
  // Each part of a complex variable has a process of its own.
  for (const entry& each : from.parts["noise"]) {
    if (model.noise.empty()) model.noise = none;
    for (const symbol part : from.names.find_parts(each.key, roles(role::variable), "a variable"))
      model.noise[part.index] = from.names.read(value_in(each), in_noise);
  }
  for (const bool is_everywhere : {false, true}) {
    for (const entry& process : from.parts[is_everywhere ? "global_noise" : "shared_noise"]) {
      if (process.kind != entry::form::table) {
        process.key.refuse(text("each process has a heading of its own, such as [",
                                is_everywhere ? "global" : "shared", "_noise.common]"));
      }
      if (model.noise.empty()) model.noise = none;
      model.shared_noise.push_back({is_everywhere, amplitudes_in(from, process, none)});
    }
  }
}

}  // namespace rhodes::detail::symbolic
