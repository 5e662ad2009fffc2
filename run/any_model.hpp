// A model of either precision, from a definition or from a function of another language.
#pragma once

#include <rhodes/equations/definition.hpp>
#include <rhodes/integrators/options.hpp>

#include <map>
#include <variant>

namespace rhodes::run {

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

/// A parameter to which a run has given another value than the model's.
struct changed_parameter {
  std::string name;
  std::vector<double> of_model;
  std::vector<double> of_run;
  /// Which model it was, and how often that had been given the parameter.
  std::pair<std::uint64_t, index_t> given{};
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
  [[nodiscard]] bool is_function() const { return !definition_; }
  /// A function counts as a small system.
  [[nodiscard]] rhodes::family family() const;
  [[nodiscard]] std::string name() const;
  /// Null but for a network.
  [[nodiscard]] const formulation_report* formulation() const;
  [[nodiscard]] bool has_noise() const;
  [[nodiscard]] std::optional<double> longest_delay() const;
  /// Those of a state that a history holds.
  [[nodiscard]] index_t delayed_values() const;
  [[nodiscard]] bool events_set_parameters() const;
  /// Throws `input_error` for a function, as do `get`, `set` and `start`.
  [[nodiscard]] const model_definition& definition() const;

  [[nodiscard]] std::vector<parameter_info> parameters() const;
  [[nodiscard]] std::vector<double> get(std::string_view name) const;
  /// One number, or an array.
  void set(std::string_view name, std::span<const double> values);
  /// A user has set it, which overrides what runs have changed, even if its value is the same.
  void note_given(const std::string& name) { ++times_given_[name]; }
  [[nodiscard]] std::vector<double> start(std::uint64_t seed) const;

  /// As a `twin_maker` gives it. The last few are kept.
  [[nodiscard]] std::shared_ptr<const any_model> twin(const model_definition& definition,
                                                      bool needs_edges) const;

  /// Returns what puts every parameter back as it is now. It copies no array.
  [[nodiscard]] std::function<void()> keep_parameters() const;
  /// Does `work` with `changes` in force, but for parameters that the model has since been given
  /// anew. It then brings `changes` up to date and leaves the model as it was, whatever events have
  /// done, or a checkpoint if the work `resumes` one.
  void with_changes(std::vector<changed_parameter>& changes, bool resumes,
                    const std::function<void()>& work);

 private:
  static std::uint64_t new_identity();

  std::optional<model_definition> definition_;
  model_setting setting_;
  std::variant<std::unique_ptr<rhs<float>>, std::unique_ptr<rhs<double>>> model_;
  std::uint64_t identity_ = new_identity();  ///< It differs between processes too.
  std::map<std::string, index_t> times_given_;
  mutable std::vector<std::shared_ptr<const any_model>> twins_;
};

}  // namespace rhodes::run
