// Messages between ranks that are busy with other work. Over a network, a long message moves only
// while both ends are within MPI. So a sender whose messages are many or old stays there until they
// have gone, and tells the receiver, who then stays for them too.
#pragma once

#include <rhodes/core/ranks/messenger.hpp>

#include <mpi.h>

#include <chrono>
#include <list>
#include <map>

namespace rhodes::detail {

/// MPI counts bytes in an int.
inline constexpr std::size_t piece_bytes = std::size_t{1} << 30;

inline bool are_done(std::vector<MPI_Request>& requests) {
  int done = 0;
  MPI_Testall(static_cast<int>(requests.size()), requests.data(), &done, MPI_STATUSES_IGNORE);
  return done != 0;
}

/// Where one kind of message travels.
struct lane {
  MPI_Comm comm;
  int tag;

  [[nodiscard]] std::optional<MPI_Status> look() const {
    int found = 0;
    MPI_Status status;
    MPI_Iprobe(MPI_ANY_SOURCE, tag, comm, &found, &status);
    return found != 0 ? std::optional(status) : std::nullopt;
  }
};

/// One rank's messages, in and out. Only `abandon` waits.
class message_queue {
 public:
  message_queue(lane messages, lane reminders) : messages_(messages), reminders_(reminders) {}

  void send(int to, std::string content);
  void forget_delivered();
  /// Whether any message has yet to go.
  bool is_sending();
  /// Whether the messages that have yet to go are many or old.
  bool is_behind();
  /// Tells their receivers that this rank stays within MPI while it `is_sending`.
  void remind();

  /// A sender goes on only when its reminder has been taken.
  void take_reminders();
  void begin_arrivals();
  std::optional<message> receive();
  /// Whether a sender stays for a message that `receive` has not yet given.
  [[nodiscard]] bool is_awaited() const;

  /// Every rank must be within MPI. A send cannot be cancelled, so this object must then stay.
  void abandon();

 private:
  using clock = std::chrono::steady_clock;

  struct posting {
    int to;
    long long number;  ///< Among the messages to that rank, from 1.
    std::string content;
    clock::time_point sent_at = clock::now();
    std::vector<MPI_Request> requests{};
  };

  struct arrival {
    int from;
    std::string content;
    std::vector<MPI_Request> requests{};
  };

  struct correspondent {
    long long sent = 0;
    long long received = 0;
    long long awaited = 0;
    std::string unfinished;  ///< A message that lacks its last piece.
  };

  lane messages_;
  lane reminders_;
  std::map<int, correspondent> ranks_;
  std::list<posting> posted_;
  std::size_t posted_bytes_ = 0;
  std::list<arrival> arriving_;  ///< Pieces of messages, in the order in which each rank sent them.
  std::size_t arriving_bytes_ = 0;
};

}  // namespace rhodes::detail
