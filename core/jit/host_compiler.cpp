#include <rhodes/core/jit/compilers.hpp>

#include <rhodes/core/device/vectorise.hpp>
#include <rhodes/core/errors.hpp>
#include <rhodes/core/jit/cache.hpp>
#include <rhodes/core/jit/headers.hpp>

#include <dlfcn.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <fstream>
#include <iterator>
#include <sstream>
#include <vector>

namespace rhodes::detail {
namespace {

namespace fs = std::filesystem;

constexpr std::array options{"-std=c++20",
                             "-O3",
                             "-DNDEBUG",
                             "-fPIC",
                             "-shared",
                             "-fno-math-errno",
                             "-fno-trapping-math",
                             "-fvisibility=hidden",
                             "-w",
                             "-s"};

/// In the cache if there is one, since the temporary folder may not allow code to run.
class work_folder {
 public:
  work_folder() {
    std::error_code absent;
    for (const fs::path& parent : {cache_folder().value_or(""), fs::temp_directory_path(absent)}) {
      std::string pattern = parent / "rhodes-work-XXXXXX";
      if (parent.empty() || mkdtemp(pattern.data()) == nullptr) continue;
      path_ = pattern;
      return;
    }
    throw device_error("there is no folder to compile the model in: set RHODES_CACHE_DIR");
  }
  work_folder(const work_folder&) = delete;
  work_folder& operator=(const work_folder&) = delete;
  ~work_folder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  std::string operator/(const std::string& name) const { return path_ / name; }

  void write(const std::string& name, std::string_view content) const {
    std::error_code ignored;
    fs::create_directories((path_ / name).parent_path(), ignored);
    std::ofstream file(path_ / name, std::ios::binary);
    if (!(file << content).flush())
      throw device_error(text("cannot write ", *this / name, ": ", std::strerror(errno)));
  }

  [[nodiscard]] std::string read(const std::string& name) const {
    return (std::ostringstream() << std::ifstream(path_ / name, std::ios::binary).rdbuf()).str();
  }

 private:
  fs::path path_;
};

// CXX may have several words, as in "ccache g++".
std::vector<std::string> compiler_words() {
  const char* given = std::getenv("CXX");
  std::istringstream line(given != nullptr ? given : "");
  std::vector<std::string> words{std::istream_iterator<std::string>(line), {}};
  if (words.empty()) words.emplace_back("c++");
  return words;
}

/// Whether it did not report a failure.
bool run(std::vector<std::string> words, const std::string& log) {
  std::vector<char*> arguments(words.size() + 1);
  for (std::size_t k = 0; k < words.size(); ++k) arguments[k] = words[k].data();
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, log.c_str(), O_WRONLY | O_CREAT,
                                   S_IRUSR | S_IWUSR);
  posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
  pid_t child = 0;
  const int failure =
      posix_spawnp(&child, arguments[0], &files, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&files);
  if (failure != 0) {
    throw device_error(text("a text model on the CPU needs a C++20 compiler, but ",
                            in_quotes(words[0]), " cannot be run (", std::strerror(failure),
                            "): install g++, or set CXX"));
  }
  // A program that ignores SIGCHLD gets no status.
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  if (WIFSIGNALED(status))
    throw device_error(text("the compiler was stopped by signal ", WTERMSIG(status)));
  return status == 0;
}

}  // namespace

std::string cpu_target() {
  // Several machines may share one home folder.
  utsname system{};
  uname(&system);
  std::array<char, 64> library{};
  confstr(_CS_GNU_LIBC_VERSION, library.data(), library.size());
  std::string target =
      text(system.machine, " ", library.data(), " ", static_cast<int>(widest_vectors()));
  for (const std::string& each : compiler_words()) target += " " + each;
  for (const char* each : options) target += text(" ", each);
  return target;
}

bool has_cpu_compiler() {
  std::vector<std::string> words = compiler_words();
  words.insert(words.end(), {"-std=c++20", "-fsyntax-only", "-x", "c++", "/dev/null"});
  try {
    return run(words, "/dev/null");
  } catch (const device_error&) {
    return false;
  }
}

std::string compile_for_cpu(const code_request& wanted) {
  const work_folder folder;
  for (const embedded_header& each : embedded_headers()) folder.write(each.name, each.content);
  // With this macro, the headers define all that they would otherwise take from the library, which
  // a program that links Rhodes does not export.
  folder.write(
      "model.cpp",
      text("#define RHODES_JIT_VECTOR_WIDTH ", static_cast<int>(widest_vectors()), "\n",
           wanted.source,
           R"(extern "C" __attribute__((visibility("default"))) void* rhodes_function() {)",
           "\n  return reinterpret_cast<void*>(&", wanted.function, ");\n}\n"));
  std::vector<std::string> words = compiler_words();
  words.insert(words.end(), options.begin(), options.end());
  words.insert(words.end(),
               {"-I", folder / "", folder / "model.cpp", "-o", folder / "model.so", "-lm"});
  const bool succeeded = run(words, folder / "log");
  std::string library = folder.read("model.so");
  if (!succeeded || library.empty()) {
    throw device_error(text(in_quotes(words[0]),
                            " cannot compile the model. It must know C++20; CXX names another.\n",
                            folder.read("log").substr(0, 4000)));
  }
  return library;
}

std::shared_ptr<void> load_function(const std::string& library) {
  // A copy, since an entry may be replaced while it is in use.
  const work_folder folder;
  folder.write("model.so", library);
  void* handle = dlopen((folder / "model.so").c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) throw device_error(text("cannot load the compiled model: ", dlerror()));
  std::shared_ptr<void> loaded(handle, dlclose);
  const auto entry = reinterpret_cast<void* (*)()>(dlsym(handle, "rhodes_function"));
  if (entry == nullptr) throw device_error("the compiled model lacks its function");
  return {std::move(loaded), entry()};
}

}  // namespace rhodes::detail
