#include <rhodes/integrators/sweep.hpp>

#include <rhodes/integrators/member_engines.hpp>
#include <rhodes/integrators/solver.hpp>
#include <rhodes/integrators/special_stepping.hpp>
#include <rhodes/integrators/sweep/variation.hpp>
#include <rhodes/integrators/vector_ops.hpp>

#include <algorithm>
#include <limits>
#include <tuple>

namespace rhodes::detail {
namespace {

// Writes a member's report, and counts it if it has failed.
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

struct tidying_summaries {
  member_summary* summaries;
  bool opens;

  RHODES_FN void operator()(index_t member) const {
    if (opens)
      summaries[member] = {};
    else
      summaries[member].mean /= static_cast<double>(summaries[member].samples);
  }
};

}  // namespace

template <real T>
class sweep_runner {
 public:
  sweep_runner(rhs<T>& model, const members& all, view<const T> starts, time_span span,
               const solve_options& options, const sweep_options<T>& kept)
      : model_(model),
        context_(model.context()),
        count_(all.size()),
        starts_(starts),
        span_(span),
        options_(options),
        kept_(kept),
        route_(choose_route<T>(model, options, nullptr)),
        method_(*route_.method),  // NOLINT(bugprone-unchecked-optional-access)
        variation_(model, all, starts),
        keeps_saves_(kept.keep_saves.value_or(kept.summaries.empty()) &&
                     (options.save_every || !options.save_at.empty())) {
    check_span(span, options, route_.fixed);
    saves_ = save_schedule(span, options, !kept.summaries.empty());
    result_.values_ = model.size();
    result_.is_explicit_ = method_.which != method::rosenbrock;
    result_.path = route_.way.path;
    for (const summary<T>& each : kept.summaries) {
      require(static_cast<bool>(each.update), "the summary ", in_quotes(each.name), " is empty");
      require(result_.summaries_.try_emplace(each.name).second, "two summaries are named ",
              in_quotes(each.name));
    }
    make_room_on_host();
  }

  sweep_result<T> finish() {
    parameter_store<T>* store = store_of(model_);
    restore_ = store != nullptr ? store->keep() : [] {};
    then_always([this] { variation_.try_extremes([this] { check_model(); }); }, restore_);
    const std::unique_ptr<steps_members<T>> own = special_engine();
    steps_members<T>* engine = own ? own.get() : route_.kernel;
    if (engine != nullptr && variation_.suits_batch())
      run_batches(*engine);
    else
      then_always([this] { run_in_turn(); }, [this] { put_model_back(); });
    order_events();
    context_.synchronize();
    return std::move(result_);
  }

 private:
  void make_room_on_host() {
    const double state_bytes = static_cast<double>(model_.size()) * sizeof(T);
    const double saves = !keeps_saves_ ? 0
                         : options_.save_every
                             ? abs(span_.end - span_.start) / *options_.save_every + 2
                             : static_cast<double>(options_.save_at.size());
    const double bytes =
        static_cast<double>(count_) *
        ((saves + (kept_.keep_final_states ? 1 : 0)) * state_bytes + sizeof(member_report) +
         static_cast<double>(kept_.summaries.size() * sizeof(member_summary)));
    if (bytes > host_room()) {
      throw memory_error(text("the results of ", count_, " members would take ", bytes_text(bytes),
                              " on the host: keep summaries in place of saves, or sweep fewer"));
    }
    if (!keeps_saves_) return;
    for (save_schedule all = saves_; const auto t = all.due_by(span_.end); all.pop())
      result_.times.push_back(*t);
    result_.saves_.assign(count_ * result_.times.size() * model_.size(),
                          std::numeric_limits<T>::quiet_NaN());
  }

  void check_model() {
    if (method_.symplectic != nullptr)
      require_separable(model_, starts_.part(0, model_.size()), span_.start, method_.name);
  }

  std::unique_ptr<steps_members<T>> special_engine() {
    const auto* kernel = dynamic_cast<steps_members<T>*>(&model_);
    const auto* functions = dynamic_cast<evaluates_members<T>*>(&model_);
    if (kernel == nullptr || !options_.events.empty() || listener_of(&model_) != nullptr) return {};
    if (route_.kernel == nullptr && method_.which == method::rosenbrock && functions != nullptr &&
        functions->can_evaluate_members()) {
      return rosenbrock_engine(model_);
    }
    const bool is_resident = route_.way.path == path::resident && route_.kernel == nullptr;
    return is_resident && kernel->plan_members(method_).prefers_lockstep ? lockstep_engine(model_)
                                                                         : nullptr;
  }

  [[nodiscard]] index_t chunk_size(const steps_members<T>& engine, const member_plan& plan) const {
    const index_t bytes = member_batch<T>::bytes_per_member(model_, engine) + plan.workspace +
                          variation_.bytes_per_member() + model_.size() * index_t{sizeof(T)} +
                          index_t{sizeof(member_report)} +
                          std::ssize(kept_.summaries) * index_t{sizeof(member_summary)};
    const index_t fitting = static_cast<index_t>(spare_memory(context_) / 2) / bytes;
    return max(
        1, std::min({count_, plan.most_members, fitting, kept_.chunk > 0 ? kept_.chunk : count_}));
  }

  void run_batches(steps_members<T>& engine) {
    const member_plan plan = engine.plan_members(method_);
    result_.reason = plan.reason;
    const tolerances scales =
        route_.fixed ? tolerances() : tolerances(context_, model_.layout(), options_);
    const index_t most = chunk_size(engine, plan);
    member_batch<T> batch(model_, engine, method_, options_, scales.allowed(), most);
    const buffer<index_t> failures(context_, std::vector<index_t>(1));
    while (result_.size_ < count_ && !is_cancelled_) {
      open_chunk(min(most, count_ - result_.size_));
      batch_task<T> task{chunk_, variation_.write_equations(result_.size_, chunk_), x_.data(),
                         span_, saves_};
      task.take_saves = [this](const saved_window<T>& window, auto times) {
        take_saves(window, times);
      };
      task.between = [this](double passed) { return report(passed); };
      task.log = &result_.events;
      batch.run(task);
      summarise_ends(batch.states().data());
      if (result_.chunks == 0) check_resolution(task.equations);
      buffer<member_report> reports(context_, chunk_);
      context_.for_each(
          chunk_, reporting{batch.states().data(), span_.end, reports.data(), failures.data()});
      close_chunk(std::move(reports));
    }
    result_.failures_ = context_.to_host(failures.values()).front();
  }

  // The first members' final states stand for all.
  void check_resolution(const member_equations& equations) {
    auto& functions = dynamic_cast<evaluates_members<T>&>(model_);
    const double dt = options_.dt.value_or(0);
    if (!route_.fixed || !functions.can_evaluate_members()) return;
    const auto steps = static_cast<index_t>(abs((span_.end - span_.start) / dt));
    if (!may_lose_steps<T>(steps)) return;
    const index_t count = min(chunk_, 1024);
    const buffer<double> times(context_, std::vector(count, span_.end));
    const buffer<T> slopes(context_, count * model_.size());
    functions.evaluate_members({count, equations, x_.data(), times.data(), slopes.data()});
    warn_if_unresolved<T>(context_, options_, x_.values().part(0, slopes.size()), slopes.data(),
                          {span_.end, dt, steps});
  }

  void run_in_turn() {
    result_.reason = "the members run one after another: " + route_.way.reason;
    solve_options options = options_;
    options.on_progress = [this](const progress& now) { return report(now.time); };
    while (result_.size_ < count_ && !is_cancelled_) {
      restore_();
      variation_.set_model(result_.size_);
      if (auto* numbered = dynamic_cast<evaluates_members<T>*>(&model_))
        numbered->number_member(result_.size_);
      open_chunk(1);
      close_chunk({context_, std::vector{solve_one(options)}});
    }
  }

  member_report solve_one(const solve_options& options) {
    index_t made = 0;
    save_schedule due = saves_;
    const observer<T> observe = [&](const snapshot<T>& saved) {
      const std::vector times{saved.time()};
      // A solve that ends early saves its end, which is not one of the sweep's times.
      if (due.due_by(saved.time()) != saved.time()) return;
      due.pop();
      const buffer<double> placed(context_, times);
      take_saves({1, model_.size(), made++, 1, placed.data(), saved.values().data()}, times);
    };
    solve_statistics counts;
    try {
      solve_on(route_, model_, x_.values(), span_, options,
               saves_.due_by(span_.end) ? observe : observer<T>(), counts, result_.size_);
    } catch (const solve_error& failed) {
      counts.ending = ending_of(failed.cause());
      result_.messages_[result_.size_] = failed.what();
      ++result_.failures_;
    }
    result_.events.insert(result_.events.end(), counts.events.begin(), counts.events.end());
    const std::vector ended{member_state{{.t = counts.time, .how = counts.ending}}};
    summarise_ends(buffer<member_state>(context_, ended).data());
    return {counts.ending, counts.time, counts.steps, counts.rejections, made};
  }

  void put_model_back() {
    restore_();
    if (auto* numbered = dynamic_cast<evaluates_members<T>*>(&model_)) numbered->number_member(0);
  }

  bool report(double time) {
    if (!options_.on_progress || span_.end == span_.start) return true;
    const double done = static_cast<double>(result_.size_) + static_cast<double>(chunk_) *
                                                                 (time - span_.start) /
                                                                 (span_.end - span_.start);
    is_cancelled_ =
        is_cancelled_ || !options_.on_progress({time, done / static_cast<double>(count_)});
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
    variation_.write_starts(result_.size_, x_.values());
    summaries_.resize(kept_.summaries.size());
    for (buffer<member_summary>& each : summaries_) {
      each = {context_, count};
      context_.for_each(count, tidying_summaries{each.data(), true});
    }
  }

  void close_chunk(buffer<member_report> reports) {
    result_.reports_.keep(context_, std::move(reports));
    if (kept_.keep_final_states) result_.states_.keep(context_, std::move(x_));
    for (std::size_t k = 0; k < summaries_.size(); ++k) {
      context_.for_each(chunk_, tidying_summaries{summaries_[k].data(), false});
      result_.summaries_[kept_.summaries[k].name].keep(context_, std::move(summaries_[k]));
    }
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
    if (keeps_saves_) copy_saves(window);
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

  void copy_saves(saved_window<T> window) {
    const std::vector<T> values =
        context_.to_host(view(window.saved, window.slots * window.count * window.size));
    std::vector<member_state> states;
    if (window.states != nullptr) {
      states = context_.to_host(view(window.states, window.count));
      window.states = states.data();
    }
    window.saved = values.data();
    for (index_t member = 0; member < window.count; ++member) {
      const index_t first =
          (result_.size_ + member) * std::ssize(result_.times) + window.first_save;
      for (index_t slot = 0; slot < window.made_by(member); ++slot) {
        std::copy_n(window.state(slot, member).data(), window.size,
                    &result_.saves_[(first + slot) * window.size]);
      }
    }
  }

  void order_events() {
    std::ranges::sort(result_.events, {}, [this](const event_record& each) {
      return std::tuple(each.member, direction_of(span_) * each.time, each.event, each.index);
    });
  }

  rhs<T>& model_;
  context context_;
  index_t count_;
  view<const T> starts_;
  time_span span_;
  const solve_options& options_;
  const sweep_options<T>& kept_;
  route<T> route_;
  const recipe& method_;
  variation<T> variation_;
  bool keeps_saves_;
  save_schedule saves_;
  std::function<void()> restore_;
  sweep_result<T> result_;
  bool is_cancelled_ = false;

  index_t chunk_ = 0;
  buffer<T> x_;
  std::vector<buffer<member_summary>> summaries_;
};

template <real T>
sweep_result<T> sweep_view(rhs<T>& model, const members& all, view<const T> starts, time_span span,
                           const solve_options& options, const sweep_options<T>& kept) {
  const index_t size = model.size();
  require(size > 0, "the model's state is empty, so there is nothing to sweep");
  require(
      starts.size() == size || (starts.size() % size == 0 && starts.size() / size == all.size()),
      "the starts have ", starts.size(), " values: give the ", size,
      " of one state, or a state for each of the ", all.size(), " members");
  require_memory(model.context(), starts, "the starting state");
  require(vector_norms<T>::all_finite(model.context(), starts),
          "the starting state has a value that is not finite");
  require(kept.chunk >= 0, "a chunk cannot have ", kept.chunk, " members");
  const double from = kept.summarise_from.value_or(span.start);
  const double last = options.save_at.empty() ? span.end : options.save_at.back();
  require(!kept.summarise_from || (is_finite(from) && direction_of(span) * (last - from) >= 0),
          "the summaries start at ", from, ", which is after the last save at ", last);
  return sweep_runner<T>(model, all, starts, span, options, kept).finish();
}

template sweep_result<float> sweep_view(rhs<float>&, const members&, view<const float>, time_span,
                                        const solve_options&, const sweep_options<float>&);
template sweep_result<double> sweep_view(rhs<double>&, const members&, view<const double>,
                                         time_span, const solve_options&,
                                         const sweep_options<double>&);

}  // namespace rhodes::detail
