#pragma once

#include <rhodes/equations/definition.hpp>

#include <tuple>

namespace rhodes::detail {

namespace symbolic {
struct compiled_text;
struct written_model;
}  // namespace symbolic

/// Only that of the model's family is set.
template <real T>
struct model_makers {
  std::function<std::unique_ptr<ode_system<T>>(const context&)> system{};
  std::function<std::unique_ptr<rhodes::network<T>>(const context&, const graph&,
                                                    const network_options&)>
      network{};
  std::function<std::unique_ptr<rhodes::stencil<T>>(const context&, const grid&,
                                                    const stencil_options&)>
      stencil{};
  std::function<std::unique_ptr<gaussian_process<T>>(const context&, const gaussian_data&, index_t)>
      process{};
};

/// A field's start, or an array parameter's default.
struct usual_values {
  std::string words{};  ///< A number or a distribution.
  int expression = -1;  ///< In its place, a term of the text.
};

/// Where a model's phases are, for its order parameter.
enum class phases { none, first_field, x_and_y };

struct definition_parts {
  std::string name;
  std::string text;
  rhodes::family family = family::system;
  detail::phases phases = phases::none;
  std::vector<usual_values> starts{};  ///< For each field.
  std::vector<std::pair<std::string, usual_values>> arrays{};
  std::tuple<model_makers<float>, model_makers<double>> makers{};
  std::shared_ptr<symbolic::compiled_text> written{};  ///< Null for a built-in model.
  bool events_set_parameters = false;
};

/// `content` is the text that `model` was read from.
model_definition definition_of(symbolic::written_model model, const std::string& name,
                               const std::string& content, const note_taker& on_note);

/// For the text in a checkpoint, whose run is under way whether or not it says `weighted = false`.
void allow_unused_weights(const model_definition& definition);

}  // namespace rhodes::detail
