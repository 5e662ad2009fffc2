// For tests that stop the program, and compare what it writes with an unbroken run.
#pragma once

#include "program.hpp"

#include <rhodes/core/context.hpp>
#include <rhodes/io/input/array_file.hpp>

#include <spawn.h>

#include <csignal>
#include <thread>
#include <utility>

namespace rhodes::test {

class running_program {
 public:
  running_program(const scratch_folder& folder, const std::string& arguments,
                  const std::string& launcher = "") {
    const std::string command = command_line(folder, arguments, "rhodes", launcher);
    const char* words[] = {"sh", "-c", command.c_str(), nullptr};
    posix_spawnp(&id_, "sh", nullptr, nullptr, const_cast<char**>(words), environ);
  }
  ~running_program() { stop(SIGKILL); }

  bool has_ended() {
    if (id_ != 0 && waitpid(id_, &status_, WNOHANG) == id_) id_ = 0;
    return id_ == 0;
  }
  /// Until it has made a checkpoint later than `since`.
  void await(const std::string& checkpoint,
             std::filesystem::file_time_type since = std::filesystem::file_time_type::min()) {
    for (std::error_code absent;
         !has_ended() && std::filesystem::last_write_time(checkpoint, absent) <= since;)
      std::this_thread::sleep_for(std::chrono::microseconds(200));
  }
  [[nodiscard]] pid_t id() const { return id_; }
  /// Gives the exit status, or -1 if the signal ended it.
  int stop(int signal) {
    if (!has_ended() && kill(id_, signal) == 0) waitpid(std::exchange(id_, 0), &status_, 0);
    return WIFEXITED(status_) ? WEXITSTATUS(status_) : -1;
  }

 private:
  pid_t id_ = 0;
  int status_ = 0;
};

/// Its bytes; but of HDF5, which holds the command too, those of each dataset.
inline std::string result_in(const std::string& path) {
  if (!path.ends_with(".h5")) return content_of(path);
  detail::byte_source source(path);
  const auto file = detail::open_hdf5(source);
  std::string all;
  for (const std::string& name : file->names()) {
    const std::vector<double> values = file->read(name).numbers;
    all += name + std::string(reinterpret_cast<const char*>(values.data()),
                              values.size() * sizeof(double));
  }
  return all;
}

inline std::string on(const context& ctx) {
  return ctx.on_gpu() ? " --device gpu" : " --device cpu --threads 1";
}

}  // namespace rhodes::test
