// No rank waits for one that has failed. The ranks number their gathers and transfers alike, and
// one that fails sends all an alarm with how many it has begun. A rank that waits in a later one
// gives up, and so all meet in `settle`, where they learn the error and clear what was under way.
// A rank still completes the earlier ones, so an error that all find finds all at the same place.
#include <rhodes/mpi/messenger.hpp>

#include <rhodes/mpi/messages.hpp>
#include <rhodes/mpi/outcome.hpp>

#include <algorithm>
#include <chrono>
#include <cstring>
#include <limits>
#include <thread>
#include <utility>

namespace rhodes::detail {
namespace {

constexpr long long no_alarm = std::numeric_limits<long long>::max();

enum class channel { alarms, parcels, messages, reminders, count };

// A short wait spins. A long one leaves its core to the ranks that still work.
class patience {
 public:
  void pass() {
    if (++turns_ < spins) return;
    if (turns_ == spins) began_ = std::chrono::steady_clock::now();
    if (std::chrono::steady_clock::now() - began_ < std::chrono::milliseconds(20))
      std::this_thread::yield();
    else
      std::this_thread::sleep_for(std::chrono::microseconds(50));
  }

 private:
  static constexpr long long spins = 256;
  long long turns_ = 0;
  std::chrono::steady_clock::time_point began_;
};

class mpi_messenger final : public messenger {
 public:
  mpi_messenger(MPI_Comm comm, std::shared_ptr<void> life)
      : life_(std::move(life)), place_(placement_in(comm)), has_alarmed_(place_.size) {
    for (MPI_Comm* own : {&data_, &control_}) {
      MPI_Comm_dup(comm, own);
      MPI_Comm_set_errhandler(*own, MPI_ERRORS_ARE_FATAL);
    }
    open_office();
  }

  ~mpi_messenger() override {
    if (mpi_is_finalised()) return;
    const bool is_clean = epoch_ == 0;
    if (!agreed_) settle({outcome::form::left}, {});
    // A message that no one has taken could otherwise turn up in a later communicator.
    if (!is_clean) return;
    MPI_Comm_free(&data_);
    MPI_Comm_free(&control_);
  }

  [[nodiscard]] const rank_placement& placement() const override { return place_; }

  void gather_all(const void* own, std::size_t bytes, void* all) override {
    require(bytes <= piece_bytes, "a rank cannot give all others more than 1 GiB at once");
    rethrow_agreed();
    own_.assign(static_cast<const char*>(own), bytes);
    all_.resize(bytes * place_.size);
    ++begun_;
    begin_gather();
    wait_for(gather_);
    gather_.clear();
    std::memcpy(all, all_.data(), all_.size());
  }

  void begin(const transfer& parcels) override {
    rethrow_agreed();
    owner_ = parcels.owner;
    const auto start = [this](const std::vector<parcel>& list, auto call) {
      for (const auto& [rank, data, bytes] : list) {
        for (std::size_t at = 0; at < bytes; at += piece_bytes) {
          call(static_cast<char*>(data) + at, static_cast<int>(std::min(piece_bytes, bytes - at)),
               MPI_BYTE, rank, tag(channel::parcels), data_, &parcels_.emplace_back());
        }
      }
    };
    start(parcels.receives, MPI_Irecv);
    receives_ = parcels_.size();
    start(parcels.sends, MPI_Isend);
    ++begun_;
  }

  void finish() override {
    rethrow_agreed();
    wait_for(parcels_);
    parcels_.clear();
    owner_.reset();
  }

  void together(const std::function<void()>& work) override {
    rethrow_agreed();
    ++depth_;
    std::exception_ptr thrown;
    try {
      work();
    } catch (...) {
      thrown = std::current_exception();
    }
    std::string message;
    const outcome own = thrown ? outcome::of(thrown, message) : outcome();
    if (!agreed_) settle(own, message);
    if (!thrown) thrown = agreed_;
    // The rank that failed may have been in an outer call, which then has been settled too.
    if (depth_-- == settled_depth_) agreed_ = nullptr;
    if (thrown) std::rethrow_exception(thrown);
  }

  void post(int to, std::string content) override {
    rethrow_agreed();
    queue_->send(to, std::move(content));
    catch_up();
  }

  std::optional<message> fetch(bool waits) override {
    rethrow_agreed();
    for (patience waiting;; waiting.pass()) {
      give_up_past(no_alarm);
      catch_up();
      if (std::optional<message> got = queue_->receive()) return got;
      if (!waits && !queue_->is_awaited()) return {};
    }
  }

 private:
  struct standing {
    outcome ended;
    int depth;
    long long gathering;  ///< The bytes that it has put into an unfinished gather, or -1.
    int message_bytes;
  };

  // What was sent before an error never meets what is awaited after it.
  [[nodiscard]] int tag(channel which) const {
    constexpr int epochs = 8192;
    return epoch_ % epochs * static_cast<int>(channel::count) + static_cast<int>(which);
  }

  void rethrow_agreed() const {
    if (agreed_) std::rethrow_exception(agreed_);
  }

  void open_office() {
    queue_ = std::make_shared<message_queue>(lane{data_, tag(channel::messages)},
                                             lane{control_, tag(channel::reminders)});
  }

  void begin_gather() {
    const auto bytes = static_cast<int>(own_.size());
    MPI_Iallgather(own_.data(), bytes, MPI_BYTE, all_.data(), bytes, MPI_BYTE, data_,
                   &gather_.emplace_back());
  }

  void wait_for(std::vector<MPI_Request>& requests) {
    for (patience waiting; !are_done(requests); waiting.pass()) give_up_past(begun_);
  }

  void catch_up() {
    if (!queue_->is_behind()) return;
    queue_->remind();
    for (patience waiting; queue_->is_sending(); waiting.pass()) {
      give_up_past(no_alarm);
      queue_->begin_arrivals();
    }
  }

  void take_alarm(int from) {
    long long begun = 0;
    MPI_Recv(&begun, 1, MPI_LONG_LONG, from, tag(channel::alarms), control_, MPI_STATUS_IGNORE);
    has_alarmed_[from] = true;
    last_possible_ = std::min(last_possible_, begun);
  }

  // Throws if a rank has failed before it began that gather or transfer.
  void give_up_past(long long number) {
    const lane alarms{control_, tag(channel::alarms)};
    while (const auto found = alarms.look()) take_alarm(found->MPI_SOURCE);
    queue_->take_reminders();
    if (number <= last_possible_) return;
    settle({}, {});
    rethrow_agreed();
  }

  // Sets `agreed_` unless all ranks are sound.
  void settle(outcome own, std::string message) {
    std::vector<MPI_Request> alarms;
    for (int to = 0; own.kind != outcome::form::sound && to < place_.size; ++to) {
      MPI_Isend(&begun_, 1, MPI_LONG_LONG, to, tag(channel::alarms), control_,
                &alarms.emplace_back());
    }
    const std::vector<standing> all = meet(
        {own, depth_, gather_.empty() ? -1 : std::ssize(own_), static_cast<int>(message.size())});
    int first = -1;
    settled_depth_ = depth_;
    for (int rank = 0; rank < place_.size; ++rank) {
      const outcome::form kind = all[rank].ended.kind;
      settled_depth_ = std::min(settled_depth_, all[rank].depth);
      if (kind == outcome::form::sound) continue;
      if (!has_alarmed_[rank]) take_alarm(rank);
      if (first < 0 ||
          (all[first].ended.kind == outcome::form::left && kind != outcome::form::left))
        first = rank;
    }
    if (first < 0) return queue_->forget_delivered();
    MPI_Waitall(static_cast<int>(alarms.size()), alarms.data(), MPI_STATUSES_IGNORE);
    message.resize(all[first].message_bytes);
    MPI_Bcast(message.data(), all[first].message_bytes, MPI_BYTE, first, control_);
    clear_up(std::ranges::max(all, {}, &standing::gathering).gathering);
    agreed_ = all[first].ended.as_error(first, message);
  }

  [[nodiscard]] std::vector<standing> meet(const standing& own) const {
    std::vector<standing> all(place_.size);
    std::vector<MPI_Request> meeting(1);
    MPI_Iallgather(&own, sizeof own, MPI_BYTE, all.data(), sizeof own, MPI_BYTE, control_,
                   meeting.data());
    for (patience waiting; !are_done(meeting); waiting.pass()) queue_->take_reminders();
    return all;
  }

  void clear_up(long long gathering) {
    queue_->abandon();
    // A gather cannot be cancelled, so those who have not begun it join in.
    if (gathering >= 0 && gather_.empty()) {
      own_.resize(gathering);
      all_.resize(gathering * place_.size);
      begin_gather();
    }
    for (MPI_Request& each : gather_) MPI_Wait(&each, MPI_STATUS_IGNORE);
    for (std::size_t k = 0; k < std::min(receives_, parcels_.size()); ++k) {
      if (parcels_[k] != MPI_REQUEST_NULL) MPI_Cancel(&parcels_[k]);
      MPI_Wait(&parcels_[k], MPI_STATUS_IGNORE);
    }
    // Nor can a send, whose memory must therefore stay.
    for (MPI_Request& each : parcels_) {
      if (each != MPI_REQUEST_NULL) MPI_Request_free(&each);
    }
    abandoned_.push_back(std::move(owner_));
    abandoned_.push_back(queue_);
    MPI_Barrier(control_);
    gather_.clear();
    parcels_.clear();
    has_alarmed_.assign(place_.size, false);
    last_possible_ = no_alarm;
    begun_ = 0;
    ++epoch_;
    open_office();
  }

  std::vector<std::shared_ptr<void>> abandoned_;
  std::shared_ptr<void> life_;
  rank_placement place_;
  MPI_Comm data_ = MPI_COMM_NULL;
  MPI_Comm control_ = MPI_COMM_NULL;

  std::string own_;
  std::string all_;
  std::vector<MPI_Request> gather_;
  std::vector<MPI_Request> parcels_;  ///< The receives, and then the sends.
  std::size_t receives_ = 0;
  std::shared_ptr<void> owner_;
  std::shared_ptr<message_queue> queue_;

  long long begun_ = 0;
  long long last_possible_ = no_alarm;
  std::vector<bool> has_alarmed_;
  int epoch_ = 0;
  int depth_ = 0;  ///< Of calls to `together`.
  /// The error that every call throws, until the `together` at `settled_depth_` has ended.
  std::exception_ptr agreed_;
  int settled_depth_ = 0;
};

}  // namespace

std::shared_ptr<messenger> open_messenger(MPI_Comm comm, std::shared_ptr<void> life) {
  return std::make_shared<mpi_messenger>(comm, std::move(life));
}

}  // namespace rhodes::detail
