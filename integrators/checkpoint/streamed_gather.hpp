// Rank 0 gets a split model's checkpoint without its long arrays. While it uses the checkpoint, the
// other ranks hand it the pieces that it reads.
#pragma once

#include <rhodes/integrators/checkpoint.hpp>
#include <rhodes/rhs/parts.hpp>

namespace rhodes::detail {

/// Every rank makes the same calls.
class streamed_gather {
 public:
  explicit streamed_gather(communicator ranks) : desk_(std::make_shared<desk>(std::move(ranks))) {}

  /// The entry of which this rank has `part`.
  template <real T>
  [[nodiscard]] std::shared_ptr<const stored_entry> lend(std::vector<T> part, const numbering& own);

  /// Runs `use` on rank 0. What it has kept a copy of is then brought there whole.
  void serve(checkpoint made, const std::function<void(checkpoint&)>& use);

 private:
  struct request {
    int array = -1;  ///< Or none, to end.
    index_t first = 0;
    index_t end = 0;
  };

  struct desk {
    explicit desk(communicator all) : ranks(std::move(all)) {}
    /// Takes rank 0's request, and says whether there was one.
    bool answer(const request& own, void* to);

    communicator ranks;
    std::mutex mutex;
    std::vector<std::function<void(const request&, void*)>> arrays;
  };

  void close();

  std::shared_ptr<desk> desk_;
  std::vector<std::weak_ptr<const stored_entry>> lent_;
};

}  // namespace rhodes::detail
