#pragma once

#include <rhodes/core/errors.hpp>

#include <dlfcn.h>

namespace rhodes::detail {

/// One of the CUDA toolkit's libraries. It is never unloaded.
class shared_library {
 public:
  /// Looks where the loader does, and then in the toolkit that Rhodes was built with.
  shared_library(const char* stem, int version) : file_(text("lib", stem, ".so.", version)) {
    handle_ = dlopen(file_.c_str(), RTLD_LAZY);
    if (handle_ == nullptr)
      handle_ = dlopen((RHODES_TOOLKIT_FOLDER "/" + file_).c_str(), RTLD_LAZY);
    if (handle_ == nullptr) {
      throw device_error(text("cannot load ", file_, ": add its folder to LD_LIBRARY_PATH"));
    }
  }

  template <class Function>
  Function* find(const char* name) const {
    void* symbol = dlsym(handle_, name);
    if (symbol == nullptr) throw device_error(text(file_, " has no function ", name));
    return reinterpret_cast<Function*>(symbol);
  }

 private:
  std::string file_;
  void* handle_;
};

/// A member that points to the function `name` of the member `library`.
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define RHODES_IMPORT(member, name) decltype(name)* member = library.find<decltype(name)>(#name)

template <class Single, class Double>
struct in_both_precisions {
  Single* of_float;
  Double* of_double;

  template <class T>
  [[nodiscard]] auto in() const {
    if constexpr (std::is_same_v<T, float>)
      return of_float;
    else
      return of_double;
  }
};

/// The same for a function that comes in float and in double.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define RHODES_IMPORT_BOTH(member, of_float, of_double)                                        \
  in_both_precisions<decltype(of_float), decltype(of_double)> member {                         \
    library.find<decltype(of_float)>(#of_float), library.find<decltype(of_double)>(#of_double) \
  }
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace rhodes::detail
