// Writing the functions that bound a model's terms over an interval, as methods/range.hpp does it.
#pragma once

#include <rhodes/rhs/symbolic/source.hpp>
#include <rhodes/rhs/time_use.hpp>

namespace rhodes::detail::symbolic {

/// Statements that give `may_hide_crossing` for an event's function, or are empty if a cubic would
/// always notice. `at_first` and `at_last` spell its names at the interval's ends.
std::string bounds_on_event(const struct_source& source, id function, const spelling& at_first,
                            const spelling& at_last);

/// Gathers the inputs of f, and writes the functions that methods/inputs.hpp names.
class input_writer {
 public:
  /// `at_site` spells names at a node or a cell, with the state as `state`. The derivatives, the
  /// noise and the auxiliary fields are gathered at once.
  input_writer(const written_model& model, bool in_float, spelling at_site);

  void add_edges(const spelling& at_edge, bool is_delayed);
  /// The value on each wall whose `site` meets the condition `holds`.
  void add_boundary(const std::string& holds, id value);

  /// For a model of so many sites. The loop is left for the family to name.
  [[nodiscard]] time_program write(struct_source& source, index_t sites) const;

 private:
  void add(id input);
  [[nodiscard]] std::string window_of(const std::vector<id>& inputs, const spelling& names) const;

  const written_model& model_;
  bool in_float_;
  spelling at_site_;
  terms all_;
  bool is_unseen_ = false;
  bool switches_move_ = false;
  std::vector<id> shared_;
  std::vector<id> at_sites_;
  std::string at_edges_;
  std::string at_boundaries_;
};

}  // namespace rhodes::detail::symbolic
