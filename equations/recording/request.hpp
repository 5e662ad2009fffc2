// From the words of a `recording` to what an accumulator is to do.
#pragma once

#include <rhodes/equations/recording/twins.hpp>
#include <rhodes/integrators/recorder/accumulator.hpp>

namespace rhodes::detail {

/// Where one of the results is in the accumulator.
struct recorded_output {
  int quantity = -1;  ///< -1 for the loss.
  std::optional<statistic> kept{};
};

struct recording_request {
  recording_plan plan;  ///< Source 0 is the state, and the others are the twins.
  std::shared_ptr<const twin_plan> twins;
  std::vector<recorded> outline;
  std::vector<recorded_output> outputs;
};

/// For so many saves. Throws `input_error` for what cannot be saved.
template <real T>
recording_request request_of(const rhs<T>& model, const recording& what,
                             const model_definition* definition, index_t rows, bool keeps_rows);

}  // namespace rhodes::detail
