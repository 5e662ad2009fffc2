// Writing a model's terms as the struct of equations that a user of C++ would write. None of the
// user's words reach the source: names become numbers, and numbers are written anew.
//
// The struct is `E`, and expressions/codegen.hpp writes the bodies of its functions.
#pragma once

#include <rhodes/expressions/codegen.hpp>
#include <rhodes/rhs/amplitude.hpp>
#include <rhodes/rhs/parameters.hpp>
#include <rhodes/rhs/symbolic/model.hpp>

namespace rhodes::detail::symbolic {

/// A model's struct in one precision, as it is being written.
class struct_source {
 public:
  struct_source(const written_model& model, bool in_float);

  /// A static array of `count` names, of which only the number matters.
  void add_names(const char* list, std::size_t count);
  void add(const std::string& declaration) { members_ += "  " + declaration + "\n"; }
  /// `template <class T> RESULT heading const`.
  void add_function(const std::string& heading, const spelling& names, std::span<const id> results);
  void add_function(const std::string& result, const std::string& heading,
                    const std::string& statements);
  /// With the state as `state` and the site as `site`.
  noise_kind add_noise(const spelling& names);
  /// What methods/series_ahead.cuh calls.
  void add_shared_series();

  /// A header that only some models need.
  void include(const char* header) { includes_ += text("#include <rhodes/", header, ">\n"); }

  [[nodiscard]] const written_model& model() const { return model_; }
  [[nodiscard]] bool in_float() const { return in_float_; }
  [[nodiscard]] function_body body(const spelling& names, std::span<const id> roots) const {
    return {model_.all, in_float_, names, roots};
  }

  /// `headers` are what the functions need, and `after` follows the struct.
  [[nodiscard]] std::string finish(std::initializer_list<const char*> headers,
                                   const std::string& after = "") const;

 private:
  const written_model& model_;
  bool in_float_;
  std::string includes_;
  std::string members_;
};

/// The struct's bytes. A parameter whose default is an array starts as 0.
equations_image image_of(const written_model& model, index_t nodes = 0);

std::vector<std::string> names_of(const std::vector<variable>& variables);
/// A stencil's variables, and then the fields that its passes fill.
std::vector<std::string> fields_of(const written_model& model);
/// All that its noise is made of.
std::vector<id> amplitudes_of(const written_model& model);
/// The variables that the model's own noise leaves out.
std::vector<std::string> quiet_in(const written_model& model);
std::vector<id> derivatives_of(const std::vector<variable>& variables);
/// About how many instructions these terms take, but for operators on a grid.
int count_operations(const terms& all, std::span<const id> roots);

}  // namespace rhodes::detail::symbolic
