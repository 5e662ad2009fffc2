// A model by its name or its text, from which one is made for any device, precision, graph or grid.
#pragma once

#include <rhodes/core/notes.hpp>
#include <rhodes/integrators/sweep/members.hpp>
#include <rhodes/rhs/family.hpp>
#include <rhodes/rhs/gaussian/process.hpp>
#include <rhodes/rhs/network/network.hpp>
#include <rhodes/rhs/stencil/stencil.hpp>
#include <rhodes/rhs/system/system.hpp>

#include <filesystem>

namespace rhodes {

namespace detail {
struct definition_parts;
}

/// Cheap to copy, and any thread may use it. What is made from it may outlive it.
///
/// A text model's kernels are compiled when they are first used, so an evaluation or a solve may
/// throw `device_error` if the compiler cannot be run. docs/equations.md describes the text.
class model_definition {
 public:
  /// Throws `input_error`, listing the names, if there is no such model.
  static model_definition built_in(std::string_view name);
  static std::vector<model_definition> all_built_in();

  /// These throw `input_error`, showing the line. `name` stands for the text in messages.
  /// `on_note` is also told of what `make` finds odd, so it must stay callable.
  static model_definition parse(std::string_view text, const std::string& name = "the model",
                                const note_taker& on_note = {});
  static model_definition read(const std::filesystem::path& file, const note_taker& on_note = {});

  /// Any of the three: text has a `=`, and a path a `.` or a `/`.
  static model_definition from(const std::string& given, const note_taker& on_note = {});

  [[nodiscard]] const std::string& name() const;
  [[nodiscard]] rhodes::family family() const;
  [[nodiscard]] bool is_built_in() const;
  /// How many the text has.
  [[nodiscard]] int events() const;
  /// The TOML, or a built-in model's equations in words.
  [[nodiscard]] const std::string& text() const;

  // One for each family. They throw what its constructor throws, and `input_error` for a model of
  // another family. `seed` is for parameters whose default is a distribution.

  template <real T = double>
  [[nodiscard]] std::unique_ptr<ode_system<T>> make(const context& ctx,
                                                    std::uint64_t seed = 0) const;
  template <real T = double>
  [[nodiscard]] std::unique_ptr<network<T>> make(const context& ctx, const graph& topology,
                                                 const network_options& options = {},
                                                 std::uint64_t seed = 0) const;
  /// The boundaries of `options` follow those of the text, and so override them.
  template <real T = double>
  [[nodiscard]] std::unique_ptr<stencil<T>> make(const context& ctx, const grid& cells,
                                                 const stencil_options& options = {},
                                                 std::uint64_t seed = 0) const;
  template <real T = double>
  [[nodiscard]] std::unique_ptr<gaussian_process<T>> make(const context& ctx,
                                                          const gaussian_data& data,
                                                          index_t members = 1) const;

  /// The usual start of a model that was made from this, with its parameters as they are now.
  /// If the model is split, it is this rank's part.
  template <real T>
  [[nodiscard]] std::vector<double> start(const rhs<T>& model, std::uint64_t seed = 0) const;
  /// The same for one field.
  template <real T>
  [[nodiscard]] std::vector<double> start(const rhs<T>& model, std::string_view field,
                                          std::uint64_t seed = 0) const;

  /// Gives each member its own draw of each start and each parameter that is a distribution, but
  /// for the names `except` and those that `all` varies. Member 0 has the draw that `make` and
  /// `start` have with this seed. It says whether there was any. Call `vary_starts` after it.
  template <real T>
  bool vary_draws(members& all, const rhs<T>& model, std::uint64_t seed = 0,
                  const std::vector<std::string>& except = {}) const;

  /// For a sweep from the usual start: where that depends on a parameter which `all` varies, each
  /// member gets its own. The fields `except` are left alone.
  template <real T>
  void vary_starts(members& all, const rhs<T>& model,
                   const std::vector<std::string>& except = {}) const;

  [[nodiscard]] const detail::definition_parts& parts() const { return *parts_; }

  /// Internal, as is `parts`.
  explicit model_definition(std::shared_ptr<const detail::definition_parts> parts)
      : parts_(std::move(parts)) {}

 private:
  std::shared_ptr<const detail::definition_parts> parts_;
};

}  // namespace rhodes
