#pragma once

#include <rhodes/core/jit/compiled_loop.hpp>
#include <rhodes/core/jit/compilers.hpp>

#include <map>
#include <mutex>

namespace rhodes::detail {

/// The functions of one source, of which each is compiled, or taken from the cache, when it is
/// first used. Any thread may use it.
class jit_module {
 public:
  /// `architecture` is 0 if there is no GPU.
  jit_module(std::string source, int architecture);
  ~jit_module();

  /// `header`, such as "rhs/system/jobs.hpp", declares `name`, and `scope` has declarations that
  /// the name uses. The result lives as long as this.
  const jit_code& find(bool on_gpu, const std::string& header, const std::string& name,
                       const std::string& scope = "");
  /// For a type whose `operator()` does one item.
  compiled_loop loop(const std::string& header, const std::string& body) {
    return {find(false, header, "for_each_in<" + body + ">"),
            find(true, header, "for_each_kernel<" + body + ">")};
  }

  /// All that have been named for one device, whether or not they have been used.
  [[nodiscard]] std::vector<code_request> requests(bool on_gpu) const;

 private:
  class entry;

  std::string source_;
  int architecture_;
  mutable std::mutex guard_;
  std::map<std::pair<bool, std::string>, std::unique_ptr<entry>> entries_;
};

/// The modules of one model, which all that are made from it share.
class jit_modules {
 public:
  /// Those of equations in C++. Like kernels that are compiled with the program, they stay loaded
  /// until it ends.
  static jit_modules& lasting();

  jit_module& of(const context& ctx, const std::string& source);

  [[nodiscard]] std::vector<code_request> requests(bool on_gpu) const;

 private:
  mutable std::mutex guard_;
  std::map<std::pair<int, std::string>, jit_module> modules_;
};

}  // namespace rhodes::detail
