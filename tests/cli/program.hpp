// Runs the program, which the build puts beside the tests.
#pragma once

#include "support/files.hpp"

#include <sys/wait.h>

#include <vector>

namespace rhodes::test {

using table = std::vector<std::vector<double>>;

struct outcome {
  int status;
  std::string out;
  std::string messages;
};

inline std::string command_line(const scratch_folder& folder, const std::string& arguments,
                                const char* name = "rhodes", const std::string& launcher = "") {
  const std::string program =
      std::filesystem::read_symlink("/proc/self/exe").replace_filename(name);
  return "cd '" + folder / "" + "' && exec >stdout 2>stderr " + launcher + " '" + program + "' " +
         arguments;
}

inline outcome call(const scratch_folder& folder, const std::string& arguments,
                    const char* name = "rhodes", const std::string& launcher = "") {
  // NOLINTNEXTLINE(bugprone-command-processor)
  const int status = std::system(command_line(folder, arguments, name, launcher).c_str());
  return {WEXITSTATUS(status), folder.read("stdout"), folder.read("stderr")};
}

inline table rows_of(const std::string& csv) {
  table rows;
  std::istringstream lines(csv.substr(csv.find('\n') + 1));
  for (std::string line; std::getline(lines, line);) {
    std::istringstream fields(line);
    rows.emplace_back();
    for (std::string field; std::getline(fields, field, ',');)
      rows.back().push_back(std::stod(field));
  }
  return rows;
}

}  // namespace rhodes::test
