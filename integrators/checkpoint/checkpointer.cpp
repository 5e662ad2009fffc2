#include <rhodes/integrators/checkpoint/checkpointer.hpp>

#include <rhodes/integrators/checkpoint/entries.hpp>
#include <rhodes/integrators/checkpoint/streamed_gather.hpp>
#include <rhodes/integrators/drivers/schedule.hpp>

#include <cmath>

namespace rhodes::detail {

checkpointer::checkpointer(const context& ctx, time_span span, const solve_options& options,
                           bool is_sweep)
    : context_(ctx),
      span_(span),
      options_(options),
      is_sweep_(is_sweep),
      makes_any_(ctx.ranks().any(static_cast<bool>(options.on_checkpoint))) {
  require(options.checkpoint_every >= 0, "checkpoint_every must not be negative, but is ",
          options.checkpoint_every);
  add_constant("run", [&](const archive& ar) {
    ar.same("kind", is_sweep ? "sweep" : "solve");
    ar.same("start", std::vector{span.start});
  });
  if (options.resume && has_new_end()) {
    const double furthest = options.resume->number(is_sweep ? "end" : "furthest");
    const double direction = direction_of({span.start, options.resume->number("end")});
    require(direction * (span.end - furthest) > 0, "the checkpoint ",
            is_sweep ? "is of a sweep up to" : "has reached", " t = ", furthest,
            ", so it cannot go on to ", span.end);
  }
  constants_.put("end", span.end);
  constants_.put("earlier_ends", earlier_ends(span, options));
}

bool checkpointer::restore(const std::string& name, const serializer& serialize) {
  if (!options_.resume || !restored_.insert(name).second) return false;
  checkpoint part;
  share_entries(*options_.resume, name + '/', part);
  if (part.names().empty()) return false;
  serialize(archive::reading(context_, *options_.resume).in(name));
  return true;
}

checkpointer::part checkpointer::add(checkpointer* checkpoints, const std::string& name,
                                     serializer serialize) {
  if (checkpoints == nullptr) return {nullptr, false};
  const bool restored = checkpoints->restore(name, serialize);
  checkpoints->parts_.emplace_back(name, std::move(serialize));
  return {checkpoints, restored};
}

void checkpointer::add_constant(const std::string& name, const serializer& serialize) {
  require(restore(name, serialize) || !options_.resume, "the checkpoint describes no ", name);
  if (makes_any()) serialize(archive::writing(context_, constants_).in(name));
}

bool checkpointer::has_new_end() const {
  return options_.resume && options_.resume->number("end") != span_.end;
}

bool checkpointer::had_ended_at(double t) const {
  return options_.resume && t != span_.end && options_.resume->number("end") == t;
}

bool checkpointer::is_due() const {
  if (!makes_any() || std::isinf(options_.checkpoint_every)) return false;
  const std::chrono::duration<double> waited = std::chrono::steady_clock::now() - made_at_;
  return context_.ranks().any(!has_made_ || waited.count() >= options_.checkpoint_every);
}

void checkpointer::make(double time, double furthest, bool finished) {
  if (!makes_any()) return;
  checkpoint made = constants_;
  made.put("time", time);
  made.put("furthest", furthest);
  made.put("finished", finished ? 1.0 : 0.0);
  streamed_gather parts(context_.ranks());
  for (const auto& [name, serialize] : parts_)
    serialize(archive::writing(context_, made, &parts).in(name));
  parts.serve(std::move(made), options_.on_checkpoint);
  has_made_ = true;
  made_at_ = std::chrono::steady_clock::now();
}

std::vector<double> earlier_ends(time_span span, const solve_options& options) {
  if (!options.resume) return {};
  std::vector<double> ends = options.resume->get<std::vector<double>>("earlier_ends");
  const double end = options.resume->number("end");
  const bool has_chunk = options.resume->has("chunk/has_arrivals");
  const bool was_reached =
      has_chunk ? options.resume->number("chunk/has_arrivals") != 0
                : options.resume->has("solve/time") && end == options.resume->number("furthest");
  if (end != span.end && was_reached) ends.push_back(end);
  return ends;
}

}  // namespace rhodes::detail
