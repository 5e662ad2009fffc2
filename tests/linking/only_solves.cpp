// A program that solves a built-in model and a text from a file loads none of io's libraries.
#include <rhodes/equations.hpp>
#include <rhodes/integrators/solve.hpp>

#include <fstream>
#include <iostream>

int main(int /*count*/, char** words) try {
  const rhodes::context ctx(rhodes::device::cpu);
  for (const char* name : {"lorenz", static_cast<const char*>(words[1])}) {
    const auto definition = rhodes::model_definition::from(name);
    const auto model = definition.make<double>(ctx);
    rhodes::state<double> x(ctx, definition.start(*model));
    rhodes::solve(*model, x, {0, 1});
  }
  std::ifstream loaded("/proc/self/maps");
  int lines = 0;
  for (std::string line; std::getline(loaded, line); ++lines) {
    for (const char* library : {"/libhdf5", "/libcairo", "/libarchive", "/libmatio", "/libzip",
                                "/libmagic", "/libpugixml", "/libutf8proc", "/liblzf"}) {
      if (line.find(library) != std::string::npos) throw std::runtime_error("loaded: " + line);
    }
  }
  return lines > 0 ? 0 : 1;
} catch (const std::exception& failed) {
  std::cerr << failed.what() << '\n';
  return 1;
}
