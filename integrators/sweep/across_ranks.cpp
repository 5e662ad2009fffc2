// No rank waits for another while it has members to run. Each sends rank 0 messages, which that
// reads whenever its own work returns to the host, and gets one back when it is to stop.
#include <rhodes/integrators/checkpoint/entries.hpp>
#include <rhodes/integrators/drivers/trajectory.hpp>
#include <rhodes/integrators/sweep/rank_chunks.hpp>
#include <rhodes/integrators/sweep/runner.hpp>

#include <chrono>
#include <set>

namespace rhodes::detail {
namespace {

enum class subject { progress, cancellation, warning, save, checkpoint, result, farewell };

packer message_on(subject what) { return std::move(packer().put(what)); }

// Fewer would leave part of the device idle.
template <real T>
index_t enough_members(const rhs<T>& model) {
  const context& ctx = model.context();
  // A GPU wants about 2^18 threads, and gives one to each site.
  return ctx.on_gpu() ? divide_up(index_t{1} << 18, max(model.layout().sites, 1))
                      : index_t{16} * ctx.threads();
}

template <real T>
void require_same_problem(const sweep_problem<T>& problem) {
  const auto& [model, all, starts, span, options, kept] = problem;
  fingerprint seen;
  seen.add(packer()
               .put(all.size(), starts.size(), span, options.method, options.dt.value_or(0),
                    options.rtol, options.atol.value_or(-1), options.noise.value_or(0),
                    options.seed, options.save_every.value_or(0), options.save_at,
                    kept.summaries.size(), options.resume.has_value(),
                    options.resume ? options.resume->time() : 0)
               .take());
  seen.add(model.context().to_host(starts.part(0, model.size())));
  for (const sweep_axis& each : all.axes()) {
    const axis_values& values = each.values();
    seen.add(packer().put(each.name(), values.length, values.first, values.last).take());
    if (values.listed != nullptr) seen.add(std::span(values.listed, values.length));
  }
  if (const parameter_store<T>* store = store_of(model)) {
    for (const parameter_info& each : store->list()) seen.add(store->get(each.name));
  }
  seen.require_same(kept.ranks, "members, starts, parameters or options");
}

}  // namespace

template <real T>
class shared_sweep {
 public:
  explicit shared_sweep(const sweep_problem<T>& problem)
      : problem_(problem),
        ranks_(problem.kept.ranks),
        post_(ranks_.messenger()),
        first_(ranks_
                   .from_each(wishes{enough_members(problem.model),
                                     static_cast<bool>(problem.kept.on_save),
                                     static_cast<bool>(problem.options.on_checkpoint)})
                   .front()),
        rank_chunks_(
            deal_members(problem.all.size(), ranks_.size(), first_.enough, problem.options.resume)),
        results_(rank_chunks_.size()),
        others_(ranks_.size(), {.passed = problem.span.start}) {
    if (problem.options.resume) common_ = common_entries(*problem.options.resume);
  }

  sweep_result<T> finish() {
    for (std::size_t which = 0; which < rank_chunks_.size() && !is_cancelled_; ++which) {
      if (rank_chunks_[which].rank == ranks_.rank()) run(which);
    }
    send(message_on(subject::farewell));
    if (ranks_.rank() > 0) {
      while (!has_been_told_) read_messages(true);
      return {};
    }
    while (std::ranges::count(others_, false, &standing::has_ended) > 0) {
      read_messages(true);
      report_all();
    }
    const bool is_whole = !is_cancelled_;
    tell_all_to_stop();
    write_checkpoint(is_whole);
    return joined();
  }

 private:
  using clock = std::chrono::steady_clock;

  /// Those of rank 0 hold for all.
  struct wishes {
    index_t enough;
    bool saves;
    bool checkpoints;
  };

  /// What rank 0 knows of a rank.
  struct standing {
    double passed = 0;
    double done = 0;              ///< In members.
    bool has_checkpoint = false;  ///< That has not been written.
    bool has_ended = false;
  };

  void run(std::size_t which) {
    const index_range members = rank_chunks_[which].members;
    solve_options options = problem_.options;
    if (options.resume) {
      options.resume = common_entries(*options.resume);
      share_entries(rank_chunks_[which].so_far, "", *options.resume);
    }
    options.on_warning = [this](const std::string& warning) {
      send(message_on(subject::warning).put(warning));
    };
    options.on_progress = [this, members](const progress& now) {
      return report(now.time, done_ + now.fraction * static_cast<double>(members.count));
    };
    options.on_checkpoint = {};
    if (first_.checkpoints)
      options.on_checkpoint = [this, which](checkpoint& made) { send_checkpoint(which, made); };
    sweep_options<T> kept = problem_.kept;
    kept.on_save = {};
    if (first_.saves) {
      kept.on_save = [this, members](const sweep_save<T>& saved) {
        send(message_on(subject::save)
                 .put(saved.save, saved.time, members.first + saved.first_member,
                      std::vector(saved.states.begin(), saved.states.end())));
      };
    }
    const sweep_result<T> result = run_members<T>(
        {problem_.model, problem_.all, problem_.starts, problem_.span, options, kept}, members);
    packer packed;
    result.pack(packed);
    send(message_on(subject::result).put(which, packed.take()));
    done_ += static_cast<double>(members.count);
  }

  void send_checkpoint(std::size_t which, const checkpoint& made) {
    if (ranks_.rank() == 0) common_ = common_entries(made);
    packer content = message_on(subject::checkpoint);
    pack(content.put(which), own_entries(made));
    send(content);
  }

  void send(packer& content) { send(std::move(content)); }
  void send(packer&& content) {
    if (ranks_.rank() > 0) return post_->post(0, content.take());
    take({0, content.take()});
    read_messages(false);
  }

  bool report(double passed, double done) {
    read_messages(false);
    if (ranks_.rank() == 0) {
      others_[0].passed = passed;
      others_[0].done = done;
      report_all();
      return !is_cancelled_;
    }
    const auto& on_progress = problem_.options.on_progress;
    if (!is_cancelled_ && on_progress && !on_progress({passed, share_of(done)})) {
      is_cancelled_ = true;
      send(message_on(subject::cancellation));
    }
    if (clock::now() - reported_at_ >= std::chrono::milliseconds(200)) {
      reported_at_ = clock::now();
      send(message_on(subject::progress).put(passed, done));
    }
    return !is_cancelled_;
  }

  [[nodiscard]] double share_of(double done) const {
    return done / static_cast<double>(problem_.all.size());
  }

  void report_all() {
    if (!problem_.options.on_progress || is_cancelled_) return;
    progress now{problem_.span.end};
    for (const standing& each : others_) {
      if (!each.has_ended && direction_of(problem_.span) * (now.time - each.passed) > 0)
        now.time = each.passed;
      now.fraction += share_of(each.done);
    }
    if (!problem_.options.on_progress(now)) tell_all_to_stop();
  }

  void tell_all_to_stop() {
    is_cancelled_ = true;
    if (std::exchange(has_been_told_, true)) return;
    for (int rank = 1; rank < ranks_.size(); ++rank) post_->post(rank, {});
  }

  // Only so many, or ranks that save often would keep rank 0 from its own members and its caller.
  void read_messages(bool waits) {
    constexpr int max_at_once = 4096;
    for (int count = 0; post_ != nullptr && count < max_at_once; ++count) {
      const std::optional<message> got = post_->fetch(waits && count == 0);
      if (!got) return;
      if (ranks_.rank() == 0)
        take(*got);
      else
        is_cancelled_ = has_been_told_ = true;
    }
  }

  void take(const message& got) {
    unpacker content(got.content);
    standing& sender = others_[got.from];
    switch (content.get<subject>()) {
      case subject::progress:
        sender.passed = content.get<double>();
        sender.done = content.get<double>();
        return;
      case subject::cancellation:
        return tell_all_to_stop();
      case subject::warning:
        if (const auto [warning, is_new] = warnings_.insert(content.get<std::string>()); is_new)
          warn(problem_.options, *warning);
        return;
      case subject::save:
        return take_save(content);
      case subject::checkpoint:
        return take_checkpoint(sender, content);
      case subject::result:
        return content.append_to(results_[content.get<std::size_t>()]);
      case subject::farewell:
        sender.has_ended = true;
    }
  }

  void take_save(unpacker& content) const {
    sweep_save<T> saved{content.get<index_t>(), content.get<double>(), content.get<index_t>(), {}};
    const auto states = content.get<std::vector<T>>();
    saved.states = states;
    problem_.kept.on_save(saved);
  }

  // A checkpoint is written once each rank that still works has added to it.
  void take_checkpoint(standing& sender, unpacker& content) {
    rank_chunk& kept = rank_chunks_[content.get<std::size_t>()];
    kept.so_far = unpack_checkpoint(content);
    sender.has_checkpoint = true;
    const std::chrono::duration<double> waited = clock::now() - written_at_;
    const bool is_due = written_at_ == clock::time_point() ||
                        waited.count() >= problem_.options.checkpoint_every / 2;
    const auto has_added = [](const standing& each) {
      return each.has_checkpoint || each.has_ended;
    };
    if (is_due && std::ranges::all_of(others_, has_added)) write_checkpoint(false);
  }

  void write_checkpoint(bool finished) {
    if (!first_.checkpoints || !common_.has("end")) return;
    checkpoint made = compose(common_, rank_chunks_, problem_.span, finished);
    problem_.options.on_checkpoint(made);
    written_at_ = clock::now();
    for (standing& each : others_) each.has_checkpoint = false;
  }

  // After a cancellation it ends at the first member that was not begun.
  sweep_result<T> joined() {
    sweep_result<T> result;
    for (std::size_t which = 0; which < rank_chunks_.size(); ++which) {
      if (results_[which].empty() || result.size() < rank_chunks_[which].members.first) break;
      result.append(problem_.model.context(), unpacker(std::exchange(results_[which], {})));
    }
    if (ranks_.size() > 1) result.reason += text("; ", ranks_.size(), " ranks share them");
    return result;
  }

  const sweep_problem<T>& problem_;
  const communicator& ranks_;
  messenger* post_;
  wishes first_;
  std::vector<rank_chunk> rank_chunks_;
  double done_ = 0;  ///< The members of the chunks that this rank has finished.
  bool is_cancelled_ = false;
  bool has_been_told_ = false;  ///< By rank 0, to stop; it tells each rank once.
  clock::time_point reported_at_;

  // Rank 0's.
  std::vector<std::string> results_;
  std::vector<standing> others_;
  checkpoint common_;
  clock::time_point written_at_;
  std::set<std::string> warnings_;
};

template <real T>
sweep_result<T> run_across_ranks(const sweep_problem<T>& problem) {
  require_same_problem(problem);
  return shared_sweep<T>(problem).finish();
}

template sweep_result<float> run_across_ranks(const sweep_problem<float>&);
template sweep_result<double> run_across_ranks(const sweep_problem<double>&);

}  // namespace rhodes::detail
