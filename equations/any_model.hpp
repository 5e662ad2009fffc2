// A model of either precision, on memory whose type is not known: what other languages call.
#pragma once

#include <rhodes/equations/definition.hpp>
#include <rhodes/integrators/options.hpp>

#include <variant>

namespace rhodes::detail {

/// All that a model is made from, beside its definition.
struct model_setting {
  bool in_float = false;
  std::shared_ptr<const graph> topology{};
  network_options summing{};
  std::optional<grid> cells{};
  stencil_options walls{};
  std::uint64_t seed = 0;
};

/// Writes f(t, x) to dxdt, both in the context's memory. What it throws ends the solve.
using rhs_function = std::function<void(double t, const void* x, void* dxdt)>;

/// Each may be the host's or the context's.
struct solve_memory {
  const void* start = nullptr;
  void* end = nullptr;        ///< It may be `start`.
  bool works_in_end = false;  ///< Which must then be the context's.
  void* saves = nullptr;      ///< If null, there are none.
  index_t room = 0;           ///< For so many saves.
};

struct solve_outcome : solve_statistics {
  std::vector<double> times{};
  std::vector<std::string> observed_names{};
  std::vector<double> observed{};  ///< Save after save.
  /// If there is one, the counts are unknown.
  std::string failure{};
};

class any_model {
 public:
  /// Throws `input_error` for a graph or a grid that the family lacks or does not take.
  any_model(const context& ctx, const model_definition& definition, model_setting setting);
  any_model(const context& ctx, bool in_float, index_t size, rhs_function function,
            bool reads_time = true);

  /// Calls `work` with the `rhs<float>` or `rhs<double>`.
  template <class Work>
  decltype(auto) visit(const Work& work) const {
    return std::visit([&work](const auto& model) -> decltype(auto) { return work(*model); },
                      model_);
  }

  [[nodiscard]] const rhodes::context& context() const;
  [[nodiscard]] const rhodes::layout& layout() const;
  [[nodiscard]] const model_setting& setting() const { return setting_; }
  /// Throws `input_error` for a function, as do `get`, `set` and `start`.
  [[nodiscard]] const model_definition& definition() const;

  [[nodiscard]] std::vector<parameter_info> parameters() const;
  [[nodiscard]] std::vector<double> get(std::string_view name) const;
  /// One number, or an array.
  void set(std::string_view name, std::span<const double> values);
  [[nodiscard]] std::vector<double> start(std::uint64_t seed) const;

  /// It leaves the parameters as they were, whatever events do to them. `observed` names
  /// quantities to measure at each save.
  solve_outcome solve(const solve_memory& memory, time_span span, const solve_options& options,
                      const std::vector<std::string>& observed = {});

 private:
  std::optional<model_definition> definition_;
  model_setting setting_;
  std::variant<std::unique_ptr<rhs<float>>, std::unique_ptr<rhs<double>>> model_;
};

}  // namespace rhodes::detail
