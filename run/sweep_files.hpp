#pragma once

#include <rhodes/core/state.hpp>
#include <rhodes/integrators/drivers/schedule.hpp>
#include <rhodes/run/columns.hpp>
#include <rhodes/run/save_spool.hpp>
#include <rhodes/run/sweep.hpp>

namespace rhodes::run {

/// The result file and the picture of a sweep: each member's saves, or else its summaries.
template <real T>
class sweep_files {
 public:
  /// Throws `input_error` if they could not be written. All references must outlive this.
  sweep_files(any_model& any, rhs<T>& model, const description& job, const members& all,
              const std::vector<summary<T>>& summaries, supervisor& front);

  /// Of a sweep that `outcome` calls interrupted, it leaves the members that were begun in a draft.
  void write(const sweep_result<T>& result, save_spool* spool, file_outcome& outcome);

 private:
  [[nodiscard]] bool summarises() const { return !job_.summaries.empty(); }
  /// Without a checkpoint, to stop would lose what has been solved.
  [[nodiscard]] bool must_stop() const {
    return front_.is_interrupted() && !job_.checkpoint.empty();
  }
  [[nodiscard]] bool is_field(const std::string& name) const;
  [[nodiscard]] std::string name_of_summary(const std::string& name) const;
  void plan_summaries();
  void describe_members(const sweep_result<T>& result);
  void describe_arrays(index_t count);
  void with_row(index_t member, double t, std::span<const T> values, const auto& use);
  void write_saves(result_writer& out, index_t member, const sweep_result<T>& result,
                   save_spool& spool);
  void write_summaries(result_writer& out, index_t member, const sweep_result<T>& result) const;
  void write_rows(const sweep_result<T>& result, save_spool* spool, file_outcome& outcome);

  any_model& any_;
  rhs<T>& model_;
  const description& job_;
  const members& all_;
  const std::vector<summary<T>>& summaries_;
  supervisor& front_;
  columns<T> written_;
  result_layout layout_;
  std::vector<std::string> site_axes_;
  detail::save_schedule saves_;
  bool is_rectangular_;
  state<T> scratch_;
};

}  // namespace rhodes::run
