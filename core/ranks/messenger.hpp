// What a communicator needs of MPI. Every call to MPI is behind this, in mpi/, so that the library
// is the same code with and without it.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace rhodes::detail {

struct rank_placement {
  int rank = 0;
  int size = 1;
  int local_rank = 0;  ///< Among the ranks of this host.
  int local_size = 1;
  int core_sharers = 1;  ///< The ranks that may run on this one's cores, itself included.
  /// The one GPU whose memory MPI may be given, if there is any.
  std::optional<int> direct_device;
};

/// Bytes to or from one rank. Those between two ranks are matched in order.
struct parcel {
  int rank;
  void* data;
  std::size_t bytes;
};

struct transfer {
  std::vector<parcel> sends;
  std::vector<parcel> receives;
  /// Keeps their memory, which MPI may touch after an error has ended the transfer.
  std::shared_ptr<void> owner;
};

struct message {
  int from;
  std::string content;
};

/// Whatever waits here throws once another rank has failed, in place of waiting for it.
class messenger {
 public:
  messenger() = default;
  messenger(const messenger&) = delete;
  messenger& operator=(const messenger&) = delete;
  virtual ~messenger() = default;

  [[nodiscard]] virtual const rank_placement& placement() const = 0;

  // All ranks make these calls in the same order.
  virtual void gather_all(const void* own, std::size_t bytes, void* all) = 0;
  virtual void begin(const transfer& parcels) = 0;
  virtual void finish() = 0;
  virtual void together(const std::function<void()>& work) = 0;

  /// At any time within `together`, by whose end it must have been fetched. This and `fetch` wait
  /// for the receiver if much is still on its way, or has been for seconds.
  virtual void post(int to, std::string content) = 0;
  virtual std::optional<message> fetch(bool waits) = 0;
};

}  // namespace rhodes::detail
