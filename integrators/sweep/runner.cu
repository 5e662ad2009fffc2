#include <rhodes/integrators/sweep/runner.hpp>

#include <rhodes/integrators/checkpoint/identity.hpp>
#include <rhodes/integrators/drivers/solver.hpp>
#include <rhodes/integrators/steppers/special_stepping.hpp>
#include <rhodes/integrators/sweep/closing.hpp>
#include <rhodes/integrators/sweep/event_order.hpp>
#include <rhodes/integrators/sweep/kept_saves.hpp>
#include <rhodes/integrators/sweep/variation.hpp>
#include <rhodes/rhs/forced.hpp>

#include <algorithm>
#include <tuple>
#include <utility>

namespace rhodes::detail {

template <real T>
class sweep_runner {
 public:
  sweep_runner(rhs<T>& model, const members& all, index_range some, view<const T> starts,
               time_span span, const solve_options& options, const sweep_options<T>& kept)
      : model_(model),
        context_(model.context()),
        first_(some.first),
        count_(some.count),
        starts_(starts),
        span_(span),
        options_(options),
        kept_(kept),
        variation_(model, all, starts),
        plan_(plan<T>(model, options, nullptr, variation_.shape())),
        method_(*plan_.method),  // NOLINT(bugprone-unchecked-optional-access)
        saves_(checked(span), options,
               !kept.summaries.empty() || kept.on_save || kept.on_window ||
                   kept.saves_into.size() > 0),
        kept_saves_(context_, result_, count_, all.size(), model.size(), saves_,
                    options.save_every || !options.save_at.empty(), kept),
        checkpoints_(make_checkpointer(model, span, options, plan_, true)) {
    result_.values_ = model.size();
    result_.states_.keep(context_, {});
    result_.is_explicit_ = method_.which != method::rosenbrock;
    result_.path = plan_.steps_by.path;
    result_.reason = plan_.members.reason;
    if (plan_.batching != batching::in_turn) result_.formulation = plan_.members.formulation;
    for (const summary<T>& each : kept.summaries) {
      require(static_cast<bool>(each.update), "the summary ", in_quotes(each.name), " is empty");
      require(result_.summaries_.try_emplace(each.name).second, "two summaries are named ",
              in_quotes(each.name));
    }
    if (checkpoints_)
      checkpoints_->add_constant("problem", [&](const archive& ar) { serialize(ar, all); });
  }

  sweep_result<T> finish() {
    variation_.require_cover(span_);
    variation_.try_extremes([this] { check_model(); });
    if (plan_.acting.any()) {
      forced_.emplace(model_, *method_.runge_kutta, options_, plan_.acting, longest_delay_);
      forced_->check_stops(span_);
    }
    const bool is_batched = plan_.batching != batching::in_turn;
    const auto part = checkpointer::add(checkpoints_.get(), "sweep", [&](const archive& ar) {
      ar.same("batching", is_batched ? "side by side" : "in turn");
      result_.serialize(ar);
      kept_saves_.serialize(ar);
    });
    require(result_.size_ == 0 || !checkpoints_->has_new_end(),
            "a sweep can go on to a later end only if all its members run side by side");
    then_always([&] { is_batched ? run_batches() : run_in_turn(); },
                [this] { variation_.put_model_back(); });
    kept_saves_.close({result_.size_, count_ - result_.size_});
    order_events(result_.events, {first_, count_}, direction_of(span_));
    context_.synchronize();
    return std::move(result_);
  }

 private:
  [[nodiscard]] time_span checked(time_span span) const {
    check_span(span, options_, plan_);
    return span;
  }

  [[nodiscard]] index_t next_member() const { return first_ + result_.size_; }

  void serialize(const archive& ar, const members& all) {
    serialize_parameters(ar, model_);
    serialize_response(ar, model_, starts_.part(0, model_.size()), span_.start, options_);
    ar.same("members", std::vector<std::int64_t>{all.size(), kept_.keep_final_states ? 1 : 0});
    ar.same("save_every", std::vector{options_.save_every.value_or(0)});
    ar.same("save_at", options_.save_at);
    ar.same("summarise_from", std::vector{kept_.summarise_from.value_or(span_.start)});
    for (const sweep_axis& each : all.axes()) {
      const axis_values& values = each.values();
      std::vector<double> listed(values.length);
      for (index_t k = 0; k < values.length; ++k) listed[k] = values.of(k * values.repeat);
      ar.in("axes").same(each.name(), std::move(listed));
    }
  }

  void serialize_summaries(const archive& ar) const {
    for (std::size_t k = 0; k < summaries_.size(); ++k)
      ar.in("summaries").records(kept_.summaries[k].name, summaries_[k].values(), summary_fields);
  }

  void check_model() {
    longest_delay_ = max(longest_delay_, variation_.longest_delay());
    if (method_.symplectic != nullptr)
      require_separable(model_, starts_.part(0, model_.size()), span_.start, method_.name);
  }

  [[nodiscard]] index_t chunk_size(const tolerance& allowed) const {
    const member_plan& plan = plan_.members;
    const index_t bytes = member_batch<T>::bytes_per_member(model_, allowed) + plan.workspace +
                          variation_.bytes_per_member() +
                          (forced_ ? forced_->bytes_per_member() : 0) +
                          2 * model_.size() * index_t{sizeof(T)} + index_t{sizeof(member_report)} +
                          std::ssize(kept_.summaries) * index_t{sizeof(member_summary)};
    index_t most = min(plan.max_members, static_cast<index_t>(spare_memory(context_) / 2) / bytes);
    if (plan_.batching == batching::lockstep) {
      const index_t run = lockstep_run(context_, sizeof(T), plan) * plan.attempt_work;
      const index_t waves = nanoseconds_per_launch / slowness(context_, sizeof(T)) / run;
      most = min(most, max(waves, 1) * plan.side_by_side);
    }
    return max(1, std::min({count_, most, kept_.chunk > 0 ? kept_.chunk : count_}));
  }

  void run_batches() {
    const tolerances scales =
        plan_.fixed ? tolerances()
                    : tolerances(context_, model_.layout(), options_, has_sites(model_));
    const bool is_begun = options_.resume && options_.resume->has("chunk/size");
    auto begun = static_cast<index_t>(is_begun ? options_.resume->number("chunk/size") : 0);
    is_under_way_ = is_begun;
    // Others may take the memory that was free.
    for (index_t most = chunk_size(scales.allowed());; most /= 2) {
      try {
        run_chunks(scales.allowed(), most, std::exchange(begun, 0));
        break;
      } catch (const memory_error&) {
        if (most == 1 || is_under_way_) throw;
        x_ = {};
        summaries_.clear();
      }
    }
    if (result_.failures_ > 0 && has_kernel_events() &&
        std::ranges::count(result_.reports(), ending::overdue, &member_report::ending) > 0)
      refuse_overdue(time_use_of(model_), span_.start);
  }

  // The first has `begun` members, unless that is zero.
  void run_chunks(const tolerance& allowed, index_t most, index_t begun) {
    const buffer<index_t> failures(context_, std::vector{result_.failures_});
    for (index_t size = begun > 0 ? begun : most; result_.size_ < count_ && !is_cancelled_;
         size = most) {
      open_chunk(min(size, count_ - result_.size_));
      auto reports = zeroed_buffer<member_report>(context_, chunk_);
      const member_axis members{
          chunk_, model_.size(),
          variation_.open(next_member(), chunk_, result_.path == path::resident)};
      if (forced_) {
        forced_->open(chunk_, next_member(), variation_.noise(next_member(), chunk_),
                      plan_.members.interleaves_history);
      }
      member_batch<T> batch(model_, plan_, options_, allowed, chunk_, driver_for(members, allowed));
      run_chunk(batch, members.equations);
      context_.for_each(
          chunk_, reporting{batch.states().data(), span_.end, reports.data(), failures.data()});
      close_chunk(std::move(reports));
      result_.failures_ = context_.to_host(failures.values()).front();
      is_under_way_ = false;
    }
  }

  [[nodiscard]] bool has_kernel_events() const { return traits_of(model_).event_bytes > 0; }

  std::unique_ptr<batch_driver<T>> driver_for(const member_axis& members,
                                              const tolerance& allowed) {
    if (plan_.batching == batching::in_kernel) return {};
    const batch_problem<T> problem{model_,
                                   plan_,
                                   options_,
                                   members,
                                   x_.data(),
                                   saves_,
                                   forced_ ? &*forced_ : nullptr,
                                   allowed,
                                   std::bind_front(&variation<T>::as_member, &variation_),
                                   result_.events,
                                   [this](index_t member, const std::string& message) {
                                     result_.messages_[result_.size_ + member] = message;
                                   }};
    return plan_.batching == batching::lockstep ? lockstep_driver(problem)
                                                : own_steps_driver(problem);
  }

  void run_chunk(member_batch<T>& batch, member_equations own) {
    batch_task<T> task{chunk_, own, x_.data(), span_, saves_};
    const member_axis members{chunk_, model_.size(), own};
    enforce_bounds(model_, x_.data(), members);
    // A checkpoint holds every member's derivative, and one that ends in its first launch stores
    // none.
    if (checkpoints_)
      clear_bytes(context_, batch.derivatives().data(), batch.derivatives().size() * sizeof(T));
    std::optional<changed_equations> equations;
    if (checkpoints_ && (has_kernel_events() || !options_.events.empty()))
      equations.emplace(context_, task.equations, chunk_, store_of(model_)->bytes());
    const auto part = checkpointer::add(checkpoints_.get(), "chunk", [&](const archive& ar) {
      batch_place place = batch.place();
      ar("size", chunk_);
      ar.values("x", x_.values());
      batch.serialize(ar, chunk_, place);
      serialize_summaries(ar);
      if (equations) equations->serialize(ar);
      if (forced_) forced_->serialize(ar);
      if (ar.reads()) task.from = place;
    });
    double passed = span_.start;
    task.take_saves = [&](const saved_window<T>& window, auto times) {
      is_under_way_ = true;
      for (int slot = 0; slot < window.slots && traits_of(model_).actions.has_bounds; ++slot)
        enforce_bounds(model_, window.state(slot, 0).data(), members);
      take_saves(window, times);
    };
    task.between = [&](double time) {
      passed = time;
      return !options_.on_progress || report(time, batch.typical_time());
    };
    task.pause = [&](bool ends) {
      is_paused_ = ends && checkpoints_ && checkpoints_->makes_any();
      is_under_way_ = is_under_way_ || checkpoints_;
      if (checkpoints_ && (ends || checkpoints_->is_due()))
        checkpoints_->make(passed, passed, false);
    };
    task.log = &result_.events;
    task.checks_members = true;
    if (options_.resume) task.earlier_end = options_.resume->number("end");
    task.wants_small_window = checkpoints_ || kept_.on_save;
    const std::size_t logged = result_.events.size();
    then_always([&] { batch.run(task); },
                [&] { is_under_way_ = is_under_way_ || result_.events.size() > logged; });
    is_under_way_ = true;
    if (checkpoints_ && !is_cancelled_ && result_.size_ + chunk_ == count_)
      checkpoints_->make(span_.end, span_.end, true);
    enforce_bounds(model_, x_.data(), members);
    summarise_ends(batch.states().data());
  }

  void run_in_turn() {
    solve_options options = options_;
    options.on_progress = [this](const progress& now) { return report(now.time, now.time); };
    while (result_.size_ < count_ && !is_cancelled_) {
      variation_.open_alone(next_member());
      const member_noise noise = variation_.noise(next_member(), 1);
      options.member = noise.seeds.empty() ? noise.first_member : 0;
      for (const double strength : noise.factors) options.noise = strength;
      for (const double seed : noise.seeds) options.seed = static_cast<std::uint64_t>(seed);
      open_chunk(1);
      close_chunk({context_, std::vector{solve_one(options)}});
      // A member that was cancelled has made the last checkpoint.
      const bool is_last = result_.size_ == count_;
      if (checkpoints_ && (is_cancelled_ || is_last || checkpoints_->is_due()) &&
          result_.reports().back().ending != ending::cancelled) {
        checkpoints_->make(is_last ? span_.end : span_.start, span_.end, is_last);
      }
    }
  }

  member_report solve_one(const solve_options& options) {
    save_schedule due = saves_;
    const auto part = checkpointer::add(checkpoints_.get(), "member", [&](const archive& ar) {
      index_t made = due.made();
      ar("saves", made);
      due.seek(made);
      serialize_summaries(ar);
    });
    const observer<T> observe = [&](const snapshot<T>& saved) {
      const std::vector times{saved.time()};
      // A solve that ends early saves its end, which is not one of the sweep's times.
      if (due.due_by(saved.time()) != saved.time()) return;
      const buffer<double> placed(context_, times);
      take_saves({1, model_.size(), due.made(), 1, placed.data(), saved.values().data()}, times);
      due.pop();
    };
    solve_statistics counts;
    try {
      solve_on(plan_, model_, x_.values(), span_, options,
               saves_.due_by(span_.end) ? observe : observer<T>(), counts, checkpoints_.get(),
               next_member());
    } catch (const solve_error& failed) {
      counts.ending = failed.cause();
      result_.messages_[result_.size_] = failed.what();
      ++result_.failures_;
    }
    result_.events.insert(result_.events.end(), counts.events.begin(), counts.events.end());
    const std::vector ended{member_state{{.t = counts.time, .how = counts.ending}}};
    summarise_ends(buffer<member_state>(context_, ended).data());
    return {counts.ending, counts.time, counts.steps, counts.rejections, due.made()};
  }

  bool report(double passed, double typical) {
    if (!options_.on_progress || span_.end == span_.start) return true;
    const double share = (typical - span_.start) / (span_.end - span_.start);
    const double done = static_cast<double>(result_.size_) + static_cast<double>(chunk_) * share;
    is_cancelled_ =
        is_cancelled_ || !options_.on_progress({passed, done / static_cast<double>(count_)});
    return !is_cancelled_;
  }

  void open_chunk(index_t count) {
    chunk_ = count;
    // The last chunk's results make way.
    std::ignore = result_.reports_.all();
    std::ignore = result_.states_.all();
    for (const auto& [name, gathered] : result_.summaries_) std::ignore = gathered.all();
    x_ = {};
    x_ = {context_, count * model_.size()};
    variation_.write_starts(next_member(), x_.values());
    summaries_.resize(kept_.summaries.size());
    for (buffer<member_summary>& each : summaries_) {
      each = {context_, count};
      context_.for_each(count, tidying_summaries{each.data(), nullptr});
    }
  }

  void close_chunk(buffer<member_report> reports) {
    if (kept_.keep_final_states) result_.states_.keep(context_, std::move(x_));
    for (std::size_t k = 0; k < summaries_.size(); ++k) {
      context_.for_each(chunk_,
                        tidying_summaries{summaries_[k].data(), reports.data(),
                                          options_.save_every || !options_.save_at.empty()});
      result_.summaries_[kept_.summaries[k].name].keep(context_, std::move(summaries_[k]));
    }
    result_.reports_.keep(context_, std::move(reports));
    kept_saves_.close({result_.size_, chunk_});
    result_.size_ += chunk_;
    ++result_.chunks;
  }

  void take_saves(const saved_window<T>& window, std::span<const double> times) {
    const double from = kept_.summarise_from.value_or(span_.start);
    const auto first_slot = static_cast<int>(std::ranges::count_if(times, [&](double t) {
      return direction_of(span_) * (from - t) > time_slack(span_.start, span_.end);
    }));
    for (std::size_t k = 0; k < summaries_.size() && first_slot < window.slots; ++k)
      kept_.summaries[k].update(context_, window, first_slot, summaries_[k].data());
    // The checkpoint holds an open window, whose gaps would be handed on as NaN.
    if (kept_.on_window && !is_paused_) kept_.on_window(window, times, next_member());
    kept_saves_.take(window, times, result_.size_, !is_paused_);
  }

  void summarise_ends(const member_state* states) {
    if (!saves_.saves_end()) return;
    const saved_window<T> ends{chunk_,
                               model_.size(),
                               0,
                               1,
                               nullptr,
                               x_.data(),
                               states,
                               static_cast<int>(direction_of(span_)),
                               kept_.summarise_from.value_or(span_.start)};
    for (std::size_t k = 0; k < summaries_.size(); ++k)
      kept_.summaries[k].update(context_, ends, 0, summaries_[k].data());
  }

  rhs<T>& model_;
  context context_;
  index_t first_;
  index_t count_;
  view<const T> starts_;
  time_span span_;
  const solve_options& options_;
  const sweep_options<T>& kept_;
  variation<T> variation_;
  run_plan<T> plan_;
  const method_spec& method_;
  save_schedule saves_;
  sweep_result<T> result_;
  kept_saves<T> kept_saves_;
  std::unique_ptr<checkpointer> checkpoints_;
  double longest_delay_ = 0;
  std::optional<noise_and_delays<T>> forced_;
  bool is_cancelled_ = false;
  bool is_paused_ = false;
  bool is_under_way_ = false;  ///< The chunk has shown results, and so cannot start again.

  index_t chunk_ = 0;
  buffer<T> x_;
  std::vector<buffer<member_summary>> summaries_;
};

template <real T>
sweep_result<T> run_members(const sweep_problem<T>& problem, index_range some) {
  const auto& [model, all, starts, span, options, kept] = problem;
  return sweep_runner<T>(model, all, some, starts, span, options, kept).finish();
}

template sweep_result<float> run_members(const sweep_problem<float>&, index_range);
template sweep_result<double> run_members(const sweep_problem<double>&, index_range);

}  // namespace rhodes::detail
