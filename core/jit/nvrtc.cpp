#include <rhodes/core/jit/compilers.hpp>

#include <rhodes/core/device/shared_library.hpp>
#include <rhodes/core/jit/headers.hpp>

#include <cuda_runtime_api.h>
#include <nvrtc.h>

#include <filesystem>
#include <vector>

namespace rhodes::detail {
namespace {

namespace fs = std::filesystem;

// Only the first compile loads it, so that a cached start does not wait for it.
struct nvrtc_functions {
  shared_library library{"nvrtc", CUDART_VERSION / 1000};
  RHODES_IMPORT(create, nvrtcCreateProgram);
  RHODES_IMPORT(destroy, nvrtcDestroyProgram);
  RHODES_IMPORT(add_name, nvrtcAddNameExpression);
  RHODES_IMPORT(compile, nvrtcCompileProgram);
  RHODES_IMPORT(lowered_name, nvrtcGetLoweredName);
  RHODES_IMPORT(log_size, nvrtcGetProgramLogSize);
  RHODES_IMPORT(log, nvrtcGetProgramLog);
  RHODES_IMPORT(cubin_size, nvrtcGetCUBINSize);
  RHODES_IMPORT(cubin, nvrtcGetCUBIN);
  RHODES_IMPORT(describe, nvrtcGetErrorString);
};

const nvrtc_functions& nvrtc() {
  static const nvrtc_functions functions;
  return functions;
}

void check(nvrtcResult status) {
  if (status != NVRTC_SUCCESS) throw device_error(text("NVRTC failed: ", nvrtc().describe(status)));
}

// Those beside the NVRTC that was loaded, or else those that Rhodes was built with. PyTorch may
// have loaded its own NVRTC, which comes with only some of them.
std::string toolkit_headers() {
  const auto has = [](const fs::path& folder, const char* name) {
    std::error_code absent;
    return fs::exists(folder / name, absent);
  };
  const auto is_whole = [&has](const fs::path& folder) {
    return has(folder, "cooperative_groups.h") && has(folder, "crt") && has(folder, "nv/target");
  };
  const fs::path built_with = RHODES_TOOLKIT_HEADERS;
  Dl_info about{};
  if (dladdr(reinterpret_cast<void*>(nvrtc().create), &about) == 0) return built_with;
  std::error_code absent;
  const fs::path beside = fs::canonical(about.dli_fname, absent).parent_path() / "../include";
  return is_whole(beside) || !has(built_with, "cooperative_groups.h") ? beside : built_with;
}

std::vector<std::string> options_for(int architecture) {
  return {"-std=c++20", text("-arch=sm_", architecture), "-default-device",
          "-D_CG_LIMIT_INCLUDED_DEPENDENCIES"};
}

class program {
 public:
  explicit program(const code_request& wanted) : function_(wanted.function) {
    std::vector<const char*> names;
    std::vector<const char*> contents;
    for (const embedded_header& each : embedded_headers()) {
      names.push_back(each.name);
      contents.push_back(each.content);
    }
    check(nvrtc().create(&handle_, wanted.source.c_str(), "model.cu",
                         static_cast<int>(names.size()), contents.data(), names.data()));
  }
  program(const program&) = delete;
  program& operator=(const program&) = delete;
  ~program() { destroy_(&handle_); }

  nvrtcResult compile(const std::vector<std::string>& options) {
    check(nvrtc().add_name(handle_, function_.c_str()));
    std::vector<const char*> words;
    words.reserve(options.size());
    for (const std::string& each : options) words.push_back(each.c_str());
    return nvrtc().compile(handle_, static_cast<int>(words.size()), words.data());
  }

  [[nodiscard]] std::string log() const { return fetch(nvrtc().log_size, nvrtc().log); }

  [[nodiscard]] std::string result() const {
    const char* symbol = nullptr;
    check(nvrtc().lowered_name(handle_, function_.c_str(), &symbol));
    return text(symbol, "\n", fetch(nvrtc().cubin_size, nvrtc().cubin));
  }

 private:
  [[nodiscard]] std::string fetch(decltype(nvrtcGetCUBINSize)* size_of,
                                  decltype(nvrtcGetCUBIN)* copy) const {
    std::size_t size = 0;
    check(size_of(handle_, &size));
    std::string bytes(size, '\0');
    check(copy(handle_, bytes.data()));
    return bytes;
  }

  decltype(nvrtcDestroyProgram)* destroy_ = nvrtc().destroy;
  std::string function_;
  nvrtcProgram handle_ = nullptr;
};

}  // namespace

std::string gpu_target(int architecture) {
  std::string target = text("CUDA ", CUDART_VERSION);
  for (const std::string& each : options_for(architecture)) target += " " + each;
  return target;
}

std::string compile_for_gpu(const code_request& wanted, int architecture) {
  // At its default level the optimiser takes half a minute over a stencil's temporal blocks. The
  // first option is what nvcc is given for them, but NVRTC does not promise to know it.
  const bool is_hurried = wanted.source.find(hurry_mark) != std::string::npos;
  std::string log;
  for (const char* level :
       is_hurried ? std::vector{"-Xnvvm=-opt=2", "--Ofast-compile=min", "-w"} : std::vector{"-w"}) {
    std::vector<std::string> options = options_for(architecture);
    options.insert(options.end(), {"-I" + toolkit_headers(), level});
    program attempt(wanted);
    const nvrtcResult status = attempt.compile(options);
    if (status == NVRTC_SUCCESS) return attempt.result();
    log = text(nvrtc().describe(status), "\n", attempt.log().substr(0, 4000).c_str());
    if (status != NVRTC_ERROR_INVALID_OPTION) break;
  }
  throw device_error(
      text("NVRTC cannot compile the model. It needs the CUDA toolkit's headers, and looked in ",
           toolkit_headers(), ". ", log));
}

}  // namespace rhodes::detail
