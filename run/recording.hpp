// A run that keeps chosen quantities in place of its states, and its result file.
#pragma once

#include <rhodes/integrators/sweep/result.hpp>
#include <rhodes/io/result_layout.hpp>
#include <rhodes/run/solve.hpp>

namespace rhodes::run {

/// Null unless the description asks for one. It goes on from the options' checkpoint.
/// `all` is null for a solve.
template <real T>
std::unique_ptr<recorder<T>> recorder_for(const any_model& any, rhs<T>& model,
                                          const description& job, solve_options& options,
                                          const members* all, bool keeps_rows);

/// A file has a row for each save, or else one with the statistics: for each member, if there are
/// any. Throws `input_error` if it is to hold both.
template <real T>
result_layout layout_of_recorded(const any_model& any, rhs<T>& model, const description& job,
                                 const recorder<T>& kept, const members* all);

/// One member's statistics, or what it has of one save.
std::vector<double> row_of(const std::vector<recorded>& all, index_t member = 0, index_t save = 0,
                           index_t saves = 1);

/// The statistics of a member that failed, was cancelled or never began are NaN.
void blank_failures(std::vector<recorded>& all, std::span<const member_report> reports);

void write_recorded_sweep(const description& job, result_layout layout, const members& all,
                          const std::vector<recorded>& results, std::span<const double> times,
                          std::span<const member_report> reports, supervisor& front,
                          file_outcome& outcome);

}  // namespace rhodes::run
