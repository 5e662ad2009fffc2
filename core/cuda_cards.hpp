// Finding a card that this process can use, and saying why there is none.
#pragma once

#include <rhodes/core/backend.hpp>

namespace rhodes::detail {

/// Whether this is a forked child of a process that had used CUDA, which CUDA then cannot serve.
bool has_lost_cuda() noexcept;

/// Makes a card current for one scope, in case the caller has moved to another. Throws
/// `device_error` if `has_lost_cuda`.
class on_card {
 public:
  explicit on_card(int card);
  on_card(const on_card&) = delete;
  on_card& operator=(const on_card&) = delete;
  ~on_card();

 private:
  int card_;
  int previous_ = 0;
};

struct card_facts {
  std::string name;
  gpu_properties properties;
  std::size_t total_memory = 0;
  bool has_memory_pools = false;
  bool has_graph_loops = false;
};

/// Throws `device_error` if the build has no code for it.
card_facts facts_of(int card);

}  // namespace rhodes::detail
