// Brings a rank the values of the sites that it reads but does not hold: its ghosts.
#pragma once

#include <rhodes/core/device/buffer.hpp>

namespace rhodes::detail {

struct halo_plan {
  /// The same `count` sites leave one rank and are ghosts of the other.
  struct border {
    int rank;
    index_t count;
  };

  std::vector<border> sends;
  std::vector<int> sent;         ///< The own sites for each of `sends`, one list after another.
  std::vector<border> receives;  ///< In the order of the ghosts.
  index_t ghosts = 0;
};

template <real T>
class halo {
 public:
  halo(const context& ctx, const halo_plan& plan, int fields);

  /// Sends the others their ghosts from `vectors`, which share the fields evenly and have them
  /// `stride` apart. It waits for the work that is queued, and what is queued after it overlaps
  /// with the messages. Every rank calls it.
  void begin(const std::vector<const T*>& vectors, index_t stride);
  /// Waits for the messages, and queues their copy to `ghosts`, whose fields are `stride` apart.
  void finish(T* ghosts, index_t stride);

 private:
  context context_;
  int fields_;
  index_t ghosts_;
  buffer<int> sent_;
  /// What MPI reads, and then what it writes; each field after field.
  T* wire_ = nullptr;
  transfer parcels_;
  /// On the GPU, unless the wire is there.
  buffer<T> packed_;
};

}  // namespace rhodes::detail
