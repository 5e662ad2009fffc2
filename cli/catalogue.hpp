// The built-in models, by name.
#pragma once

#include <rhodes/rhs/network/network.hpp>
#include <rhodes/rhs/stencil/stencil.hpp>
#include <rhodes/rhs/system/system.hpp>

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

template <real T>
using system_maker = std::unique_ptr<ode_system<T>> (*)(const context&);

/// Where a model's phases are, for its order parameter.
enum class phases { none, first_field, x_and_y };

struct catalogue_entry {
  std::string_view name;
  std::string_view equation;
  std::vector<std::string_view> default_start;  ///< For each field.
  cli::phases phases = phases::none;
  /// Those of the other families are null.
  std::tuple<network_maker<float>, network_maker<double>, stencil_maker<float>,
             stencil_maker<double>, system_maker<float>, system_maker<double>>
      makers{};

  [[nodiscard]] bool is_stencil() const {
    return std::get<stencil_maker<double>>(makers) != nullptr;
  }
  [[nodiscard]] bool is_system() const { return std::get<system_maker<double>>(makers) != nullptr; }

  template <real T>
  [[nodiscard]] std::unique_ptr<ode_system<T>> make(const context& ctx) const {
    return std::get<system_maker<T>>(makers)(ctx);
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
