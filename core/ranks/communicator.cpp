#include <rhodes/core/communicator.hpp>

#include <rhodes/core/errors.hpp>

#include <charconv>
#include <cstdlib>
#include <cstring>

namespace rhodes {

index_range communicator::share_of(index_t count) const {
  detail::require(count >= 0, "the ranks cannot share ", count, " items");
  return detail::even_share(count, rank(), size());
}

namespace detail {
namespace {

int number_in(const char* variable) {
  const char* given = std::getenv(variable);
  int number = -1;
  if (given != nullptr) std::from_chars(given, given + std::strlen(given), number);
  return number;
}

}  // namespace

index_range even_share(index_t count, index_t which, index_t shares) {
  const index_t each = count / shares;
  const index_t left = count % shares;
  return {which * each + std::min(which, left), each + (which < left ? 1 : 0)};
}

int launched_processes() {
  if (number_in("RHODES_ALONE") == 1) return 1;
  for (const char* variable : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    if (const int count = number_in(variable); count > 0) return count;
  }
  return 1;
}

std::optional<int> launched_local_rank() {
  for (const char* variable : {"OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "SLURM_LOCALID"}) {
    if (const int rank = number_in(variable); rank >= 0) return rank;
  }
  return {};
}

void fingerprint::add_bytes(const void* data, std::size_t bytes) {
  sum_ = 31 * sum_ + std::hash<std::string_view>()({static_cast<const char*>(data), bytes});
}

void fingerprint::require_same(const communicator& ranks, const char* what) const {
  const std::vector<std::size_t> sums = ranks.from_each(sum_);
  const auto other = std::ranges::find_if(sums, [&sums](auto sum) { return sum != sums[0]; });
  require(other == sums.end(), "ranks 0 and ", other - sums.begin(), " were given different ", what,
          ": every rank needs the same");
}

}  // namespace detail
}  // namespace rhodes
