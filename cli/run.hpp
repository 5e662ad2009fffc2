// The commands that run a model.
#pragma once

#include <rhodes/run/description.hpp>

namespace rhodes::cli {

using run::description;

inline constexpr const char* fitted_model = "gp";

/// On standard error. `label` is as for `run::supervisor`.
void report(const std::string& message, const char* label = "");

/// Sets `job.found`, but for gp. A resumed run has the text that it began with.
void find_model(description& job);
[[nodiscard]] inline family family_of(const description& job) {
  return job.found ? job.found->family() : family::covariance;
}

/// Solves and writes the result, and then throws `solve_error` if the solve or a member failed.
/// SIGINT, SIGTERM and SIGHUP become an `interruption`. What cannot be split runs on rank 0.
void run_and_write(const description& job);

/// The part of that which fits a Gaussian process. It writes the result, and then throws
/// `solve_error` if the best start ran out of steps.
void run_fit(const description& job);

/// Times every formulation of the model on the graph, and returns a table or JSON.
std::string compare_formulations(const description& job, bool as_json);

/// To come before "on the" and the device; empty for one process.
std::string on_ranks(const description& job);

}  // namespace rhodes::cli
