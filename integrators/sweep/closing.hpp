// What is done to each member of a chunk when it has ended.
#pragma once

#include <rhodes/integrators/sweep/result.hpp>

namespace rhodes::detail {

/// Writes a member's report, and counts it if it has failed.
struct reporting {
  const member_state* states;
  double end;
  member_report* reports;
  index_t* failures;

  RHODES_FN void operator()(index_t member) const {
    const step_driver& driver = states[member].driver;
    const bool is_cut_short = driver.how == ending::reached && driver.t != end;
    reports[member] = {is_cut_short ? ending::cancelled : driver.how, driver.t, driver.steps,
                       driver.rejections, states[member].saves};
    if (is_failure(driver.how)) fetch_add(failures, 1);
  }
};

/// Empties the summaries, or with `reports` finishes them. A member that failed has none.
struct tidying_summaries {
  member_summary* summaries;
  const member_report* reports;
  bool has_saves = true;  ///< The two ends alone say nothing of what lies between.

  RHODES_FN void operator()(index_t member) const {
    if (reports == nullptr || is_failure(reports[member].ending))
      summaries[member] = {};
    else if (!has_saves)
      summaries[member] = {.last = summaries[member].last, .samples = summaries[member].samples};
    else
      summaries[member].mean /= static_cast<double>(summaries[member].samples);
  }
};

}  // namespace rhodes::detail
