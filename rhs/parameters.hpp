// A model's named parameters: finding them in a struct of equations, checking them, and keeping a
// copy of the struct in the context's memory.
#pragma once

#include <rhodes/core/device/buffer.hpp>
#include <rhodes/rhs/series_data.hpp>
#include <rhodes/rhs/site_values.hpp>

#include <cstddef>
#include <cstring>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace rhodes {

/// What a parameter may have a value for each of.
enum class parameter_kind { number, per_node, per_edge, per_cell, series };

/// One parameter, as it is now.
struct parameter_info {
  std::string name;
  parameter_kind kind = parameter_kind::number;
  index_t size = 1;                      ///< The values that an array for it must have.
  std::optional<double> value{};         ///< Empty while it is an array or a series.
  std::vector<std::string> choices{};    ///< If there are any, its values are places among these.
  series_per columns = series_per::all;  ///< Of a series.
};

namespace detail {

enum class member_type { f32, f64, i32, per_node, per_edge, per_cell, series };

/// Of a parameter or a pass that Rhodes has added to a model. No name of a user's starts so.
inline bool is_internal(std::string_view name) { return name.starts_with('('); }

struct named_member {
  std::string name;
  member_type type;
  std::size_t offset;
  std::vector<std::string> choices{};
  series_use use{};
};

/// A struct of equations with its type erased.
struct equations_image {
  std::vector<std::byte> bytes;
  std::vector<named_member> members;
  /// As in `layout`.
  std::vector<std::string> angles;
  std::vector<std::string> populations;
  std::uint64_t text_hash = 0;  ///< Zero for equations in C++.

  /// A further parameter, behind the struct.
  void append(std::string name, double value);

  template <class Member>
  void name_member(std::string_view name, const void* equations, const Member& member) {
    const auto offset =
        reinterpret_cast<std::uintptr_t>(&member) - reinterpret_cast<std::uintptr_t>(equations);
    require(offset < bytes.size(), "the parameter ", in_quotes(name),
            " is not a member of the equations");
    members.push_back({std::string(name), type_of<Member>(), offset});
    if constexpr (std::is_same_v<Member, series>)
      members.back().use = {member.each == series_per::edge, true, true};
  }

 private:
  template <class Member>
  static constexpr member_type type_of() {
    if constexpr (std::is_same_v<Member, float>)
      return member_type::f32;
    else if constexpr (std::is_same_v<Member, double>)
      return member_type::f64;
    else if constexpr (std::is_same_v<Member, int>)
      return member_type::i32;
    else if constexpr (std::is_same_v<Member, per_node>)
      return member_type::per_node;
    else if constexpr (std::is_same_v<Member, per_edge>)
      return member_type::per_edge;
    else if constexpr (std::is_same_v<Member, per_cell>)
      return member_type::per_cell;
    else if constexpr (std::is_same_v<Member, series>)
      return member_type::series;
    else
      static_assert(!sizeof(Member),
                    "a parameter is a double, float, int, per_node, per_edge, per_cell or series");
  }
};

/// In a class template, nvcc knows such an array's length only once `sizeof` has asked for it.
template <std::size_t N>
std::vector<std::string> names_in(const char* const (&names)[N]) {
  return {names, names + N};
}

template <class Equations>
equations_image image_of(Equations equations) {
  static_assert(std::is_trivially_copyable_v<Equations>,
                "equations are copied to the GPU byte by byte: hold arrays as per_node, per_edge "
                "or per_cell, "
                "and have no virtual functions");
  equations_image image;
  image.bytes.resize(sizeof(Equations));
  if constexpr (!std::is_empty_v<Equations>) {
    std::memcpy(image.bytes.data(), &equations, sizeof(Equations));
  }
  if constexpr (requires { std::string(Equations::angles[0]); })
    image.angles = names_in(Equations::angles);
  if constexpr (requires { std::string(Equations::populations[0]); })
    image.populations = names_in(Equations::populations);
  auto visit = [&](std::string_view name, const auto& member) {
    image.name_member(name, &equations, member);
  };
  if constexpr (requires { equations.parameters(visit); }) {
    equations.parameters(visit);
  } else {
    static_assert(std::is_empty_v<Equations>,
                  "equations with members need `void parameters(auto& visit)` to name them");
  }
  return image;
}

/// How many members of this type hold an array and not one number.
int count_arrays(const equations_image& image, member_type type);

/// How many values each kind of array has, and where a model keeps them.
struct site_counts {
  index_t nodes = 0;
  index_t edges = 0;
  std::vector<int> edge_at_slot{};   ///< The user's number of each stored edge.
  std::vector<int> node_at_place{};  ///< The same for the nodes of a part.
  index_t cells = 0;
  /// From a `per_cell` array as the user gives it to the array as it is stored. Empty for a
  /// network.
  std::function<std::vector<double>(const std::vector<double>&)> lay_out_cells{};
  std::function<index_t(index_t)> place_of_cell{};  ///< In that stored array.
  bool is_part = false;  ///< Whether a rank stores only some of each array.
  std::uint64_t graph_hash = 0;
};

template <real T>
class parameter_store {
 public:
  parameter_store(const context& ctx, equations_image image, site_counts sites);
  /// A copy whose node i is `order[i]` of the original, which has no `per_edge` array.
  parameter_store(const parameter_store& original, const std::vector<int>& order);

  [[nodiscard]] const context& home() const { return context_; }
  [[nodiscard]] std::vector<parameter_info> list() const;
  [[nodiscard]] std::vector<double> get(std::string_view name) const;
  void set(std::string_view name, double value);
  void set(std::string_view name, std::span<const double> values);
  void set(std::string_view name, std::span<const float> values);

  /// Where a parameter is in the equations. Throws `input_error` for an unknown name.
  [[nodiscard]] const named_member& member(std::string_view name) const {
    return image_.members[find(name)];
  }
  /// Throws `input_error` unless the parameter can hold this number.
  void check_number(std::string_view name, double value) const { require_fit(find(name), value); }
  /// An array for it as kernels read it. Throws `input_error` as `set` does.
  [[nodiscard]] std::vector<T> lay_out(std::string_view name, std::span<const T> values) const {
    return laid_out(find(name), values);
  }

  /// The same for a series, from its packed data.
  [[nodiscard]] std::vector<double> lay_out_series(std::string_view name,
                                                   std::span<const double> packed) const;
  /// Throws `input_error` unless each series, but for those that are `swept`, serves this solve.
  void require_cover(double start, double end, std::span<const std::string> swept = {}) const;
  /// The same for other data of one.
  void require_cover(double start, double end, std::string_view name,
                     std::span<const double> packed) const;
  /// Of all its series.
  [[nodiscard]] std::vector<double> knots() const;
  /// Those of one.
  [[nodiscard]] std::span<const double> knots(std::string_view name) const;

  /// Returns what puts every parameter back as it is now.
  [[nodiscard]] std::function<void()> keep();
  /// Takes over a copy of `equations()` that a kernel has changed.
  void overwrite(const void* changed);

  /// `check` then sees each change in the context's memory, and undoes it by throwing.
  void check_changes_with(std::function<void()> check) { check_ = std::move(check); }

  /// The equations in the context's memory. The address never changes.
  [[nodiscard]] const void* equations() const { return block_.data(); }
  /// The same bytes on the host, to pass to a kernel by value.
  [[nodiscard]] const void* equations_on_host() const { return image_.bytes.data(); }
  [[nodiscard]] index_t bytes() const { return block_.size(); }
  [[nodiscard]] bool has_arrays() const;
  [[nodiscard]] std::uint64_t text_hash() const { return image_.text_hash; }
  [[nodiscard]] const site_counts& sites() const { return sites_; }
  [[nodiscard]] std::uint64_t graph_hash() const { return sites_.graph_hash; }
  /// Counts the changes.
  [[nodiscard]] index_t version() const { return version_; }
  /// The nodes at which the `per_node` arrays are least and greatest.
  [[nodiscard]] std::vector<int> extreme_nodes() const;
  /// Bit w is set if a `per_node` starts at the 8-byte word w of the equations, for w < 64.
  [[nodiscard]] std::uint64_t per_node_words() const;

 private:
  [[nodiscard]] std::size_t find(std::string_view name) const;
  [[nodiscard]] parameter_info info(std::size_t which) const;
  template <class Member>
  [[nodiscard]] Member read(std::size_t which) const;
  template <class Member>
  void write(std::size_t which, const Member& value);
  void adopt(std::size_t which);
  void require_fit(std::size_t which, double value) const;
  void store_number(std::size_t which, double value);
  template <class Source>
  [[nodiscard]] std::vector<T> laid_out(std::size_t which, std::span<const Source> values) const;
  template <class Source>
  void store_array(std::size_t which, std::span<const Source> values);
  [[nodiscard]] checked_series checked(std::size_t which, std::span<const double> packed) const;
  [[nodiscard]] std::vector<double> block_of(std::size_t which, const checked_series& data) const;
  void store_series(std::size_t which, std::span<const double> packed);
  void change(std::string_view name, const std::function<void(std::size_t)>& store);
  void upload();

  context context_;
  equations_image image_;
  site_counts sites_;
  struct array {
    std::shared_ptr<buffer<T>> values;  ///< Null while the parameter is one number.
    std::vector<int> extremes;
    std::shared_ptr<const std::vector<T>> whole;  ///< Null unless `values` are a rank's part.
    std::shared_ptr<const checked_series> data;   ///< These two are for a series.
    std::shared_ptr<buffer<double>> block;
  };
  std::vector<array> arrays_;
  buffer<std::byte> block_;
  std::function<void()> check_;
  index_t version_ = 0;
};

struct parameter_access {
  template <class Model>
  static auto& store(const Model& model) {
    return model.store();
  }
};

}  // namespace detail

/// A model whose parameters have names.
template <real T>
class with_parameters {
 public:
  virtual ~with_parameters() = default;

  [[nodiscard]] std::vector<parameter_info> parameters() const {
    std::vector<parameter_info> all = store().list();
    std::erase_if(all, [](const parameter_info& each) { return detail::is_internal(each.name); });
    return all;
  }

  /// A parameter's one number, or its array in the user's order. Throws `input_error` for an
  /// unknown name.
  [[nodiscard]] std::vector<double> get(std::string_view name) const { return store().get(name); }

  /// Changes a parameter for all later evaluations. Throws `input_error`, and changes nothing, for
  /// an unknown name, an array of the wrong size, a value that is not finite, or one with which a
  /// network's `send` and `receive` disagree with its `edge`.
  void set(std::string_view name, double value) { store().set(name, value); }
  void set(std::string_view name, std::span<const double> values) { store().set(name, values); }
  void set(std::string_view name, std::span<const float> values) { store().set(name, values); }
  void set(std::string_view name, const series_data& data) { set(name, data.packed()); }
  /// From the context's memory. The values are checked on the host, so this waits.
  void set(std::string_view name, view<const T> values) {
    detail::require_memory(store().home(), values, "the array");
    set(name, store().home().to_host(values));
  }

 private:
  friend detail::parameter_access;
  [[nodiscard]] virtual detail::parameter_store<T>& store() const = 0;
};

namespace detail {

/// Null for a model without named parameters.
template <class Model, class T = typename Model::value_type>
parameter_store<T>* store_of(const Model& model) {
  const auto* named = dynamic_cast<const with_parameters<T>*>(&model);
  return named != nullptr ? &parameter_access::store(*named) : nullptr;
}

}  // namespace detail

}  // namespace rhodes
