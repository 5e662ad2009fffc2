// The fields of each struct that a checkpoint holds. Their names are part of the file format, as
// are the numbers of the endings.
#pragma once

#include <rhodes/methods/crossing.hpp>
#include <rhodes/methods/member_run.hpp>

namespace rhodes::detail {

inline constexpr auto driver_fields = [](step_driver& driver, const auto& visit) {
  visit("t", driver.t);
  visit("size", driver.size);
  visit("steps", driver.steps);
  visit("rejections", driver.rejections);
  visit("origin", driver.origin);
  visit("origin_step", driver.origin_step);
  driver.controller.fields(visit);
  visit("ending", driver.how);
  visit("strain", driver.strain);
};

inline constexpr auto member_fields = [](member_state& member, const auto& visit) {
  driver_fields(member.driver, visit);
  visit("saves", member.saves);
  visit("knows_slope", member.knows_dxdt);
};

inline constexpr auto input_clock_fields = [](input_clock& clock, const auto& visit) {
  visit("until", clock.window.until);
  visit("resume", clock.window.resume);
  visit("step", clock.window.step);
  visit("switches", clock.switches);
  visit("is_crowded", clock.is_crowded);
};

inline constexpr auto scale_review_fields = [](scale_review& review, const auto& visit) {
  visit("next", review.next);
  visit("period", review.period);
  visit("t", review.t);
  visit("steps", review.steps);
  visit("rejections", review.rejections);
  visit("is_tight", review.is_tight);
  visit("is_relaxed", review.is_relaxed);
  visit("has_lost", review.has_lost);
  visit("has_climber", review.has_regrowth);
};

inline constexpr auto field_scale_fields = [](field_scale& scale, const auto& visit) {
  visit("peak", scale.peak);
  visit("floor", scale.floor);
  visit("is_lost", scale.is_lost);
  visit("deepest", scale.deepest);
};

inline constexpr auto event_fields = [](event_record& event, const auto& visit) {
  visit("member", event.member);
  visit("event", event.event);
  visit("index", event.index);
  visit("time", event.time);
};

inline constexpr auto watch_fields = [](watch& seen, const auto& visit) {
  visit("time", seen.time);
  visit("value", seen.value);
  visit("rate", seen.rate);
  visit("residual", seen.residual);
  visit("side", seen.side);
};

inline constexpr auto pace_fields = [](auto& pace, const auto& visit) {
  visit("last", pace.last);
  visit("longest", pace.longest);
  visit("largest", pace.largest);
  visit("hurried", pace.hurried);
};

}  // namespace rhodes::detail
