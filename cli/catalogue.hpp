// The built-in models, by name.
#pragma once

#include <rhodes/rhs/network/network.hpp>
#include <rhodes/rhs/stencil/stencil.hpp>

#include <memory>
#include <span>
#include <string_view>
#include <tuple>

namespace rhodes::cli {

template <real T>
using network_maker = std::unique_ptr<network<T>> (*)(const context&, const graph&,
                                                      const network_options&);

template <real T>
using stencil_maker = std::unique_ptr<stencil<T>> (*)(const context&, const grid&,
                                                      const stencil_options&);

/// Where a model's phases are, for its order parameter.
enum class phases { none, first_field, x_and_y };

struct catalogue_entry {
  std::string_view name;
  std::string_view equation;
  std::vector<std::string_view> default_start;  ///< For each field.
  cli::phases phases = phases::none;
  /// Those of the other family are null.
  std::tuple<network_maker<float>, network_maker<double>, stencil_maker<float>,
             stencil_maker<double>>
      makers{};

  [[nodiscard]] bool is_stencil() const {
    return std::get<stencil_maker<double>>(makers) != nullptr;
  }

  template <real T>
  [[nodiscard]] std::unique_ptr<stencil<T>> make(const context& ctx, const grid& cells,
                                                 const stencil_options& options = {}) const {
    return std::get<stencil_maker<T>>(makers)(ctx, cells, options);
  }

  template <real T>
  [[nodiscard]] std::unique_ptr<network<T>> make(const context& ctx, const graph& topology,
                                                 const network_options& options = {}) const {
    return std::get<network_maker<T>>(makers)(ctx, topology, options);
  }
};

std::span<const catalogue_entry> catalogue();
/// Throws `input_error`, listing the names, if there is no such model.
const catalogue_entry& model_named(std::string_view name);

}  // namespace rhodes::cli
