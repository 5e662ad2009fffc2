#pragma once

#include <rhodes/core/compiler.hpp>

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace rhodes {
namespace detail {
struct model_part;
}

/// Where one field lies in a state.
struct field_range {
  index_t first = 0;
  index_t count = 0;
};

/// How a state is laid out: field after field, each with a value per site; and then, for a network
/// whose edges have state, the fields that have a value per link. If the model is split across
/// ranks, this is one rank's part of it.
struct layout {
  index_t sites = 0;
  std::vector<std::string> fields = std::vector<std::string>(1, "x");
  index_t links = 0;
  std::vector<std::string> link_fields{};
  /// The fields that are angles in radians, whose tolerance does not grow with their turns.
  std::vector<std::string> angles{};
  /// Those whose derivative is a multiple of their own value. With the default atol, each value is
  /// followed in proportion far below that, so that it regrows rightly.
  std::vector<std::string> populations{};
  /// The fields that the equations' own noise leaves out, as far as that is known.
  std::vector<std::string> quiet{};
  /// Those that are data, such as a river's bed, and take no noise unless it is given by field.
  std::vector<std::string> constants{};
  /// The volume of a grid's cell. Noise is divided by its root, so that it is white in space.
  double site_volume = 1;
  bool has_even_volumes = true;  ///< Otherwise only the equations' own noise allows for them.
  std::shared_ptr<const detail::model_part> part{};  ///< Null unless it is split.

  [[nodiscard]] index_t size() const {
    return sites * std::ssize(fields) + links * std::ssize(link_fields);
  }
  /// In the order of the state.
  [[nodiscard]] std::vector<std::string> all_fields() const;
  /// Throws `input_error`, listing the fields, if there is none of this name.
  [[nodiscard]] field_range find(std::string_view field) const;

  [[nodiscard]] bool is_split() const { return part != nullptr; }
  /// The layout that the model has in one process.
  [[nodiscard]] layout whole() const;
  /// The number in that layout of one of these sites. Throws `input_error` if it is out of range.
  [[nodiscard]] index_t site_number(index_t site) const;
};

}  // namespace rhodes
