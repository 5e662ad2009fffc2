#pragma once

#include <rhodes/core/device/buffer.hpp>
#include <rhodes/integrators/checkpoint/archive.hpp>
#include <rhodes/integrators/options.hpp>
#include <rhodes/methods/history.hpp>
#include <rhodes/rhs/rhs.hpp>

namespace rhodes::detail {

/// The values of a batch's states that have rings.
template <class T>
struct delayed_values {
  const T* states;
  index_t state_size;
  index_t sites;
  const int* fields;

  RHODES_FN T operator()(index_t member, index_t ring) const {
    return states[member * state_size + fields[ring / sites] * sites + ring % sites];
  }
};

/// The host's side of `history_rings`, for a solve or a batch.
template <real T>
class history {
 public:
  /// `options` must outlive this. Throws `memory_error`, with the figure, if not even one member's
  /// rings fit.
  history(const rhs<T>& model, const tableau& method, const solve_options& options,
          double longest_delay);

  [[nodiscard]] index_t bytes_per_member() const;
  /// The next steps are the first of so many new members.
  void open(index_t members, bool interleaves);

  /// Whether steps can go on from `t`.
  [[nodiscard]] bool is_on_grid(double t, double start) const;
  /// Throws `input_error` if not.
  void require_on_grid(double t, double start) const;
  /// Throws `input_error` unless the rings reach back so far.
  void require_reach(double delay) const;
  /// Readies the rings for steps from these states. Throws `input_error` if they cannot follow
  /// on from the earlier ones.
  history_rings<T> on(const step_part& part, const step_run& steps, const T* states);
  void serialize(const archive& ar);

 private:
  void size_rings(double lag);
  void begin(double start, const delayed_values<T>& from);
  [[nodiscard]] std::vector<T> tabulate_past(double start) const;
  void read_rings_of(const archive& ar, const std::vector<double>& stored_fields);

  const rhs<T>& model_;
  context context_;
  const rhodes::past& given_;
  std::vector<int> fields_;  ///< Those that have rings.
  buffer<int> fields_on_device_;
  bool has_derivatives_;
  double fractions_[max_subdiagonal_stages] = {};
  history_rings<T> rings_;
  index_t members_ = 0;
  bool is_begun_ = false;
  double start_ = 0;
  index_t written_ = 0;  ///< The last step whose end is in the rings.
  buffer<T> memory_;
};

}  // namespace rhodes::detail
