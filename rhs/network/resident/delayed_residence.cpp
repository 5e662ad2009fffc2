#include <rhodes/rhs/network/resident/delayed_residence.hpp>

#include <algorithm>

namespace rhodes::detail {
namespace {

constexpr const char* fits = "the network and its delays fit one thread block";

// A window gives a link's source at the two ends of a whole step, by straight lines.
template <class T>
bool suits_windows(const history_rings<T>& past, const step_run& steps) {
  return past.derivatives == nullptr && steps.grid.dt == past.dt && past.fractions[0] == 0 &&
         (past.last_stage == 0 || past.fractions[1] == 1) &&
         past.first_step + steps.first >= past.smooth_from;
}

}  // namespace

template <real T>
delayed_residence<T>::delayed_residence(const network_problem& problem,
                                        const coupling_kernels<T>& kernels,
                                        const incoming_links& links,
                                        std::span<const double> lengths)
    : context_(problem.ctx),
      kernel_(kernels.fixed.block),
      why_not_(bar_to_residence(problem, kernel_)),
      node_threads_(whole_warps(problem.graph.nodes)) {
  if (!why_not_.empty()) return;
  why_not_ = text("with delays, only up to ", tuning::max_delayed_nodes, " nodes and ",
                  tuning::max_delayed_links, " links run resident");
  if (problem.graph.nodes > tuning::max_delayed_nodes ||
      problem.graph.links > tuning::max_delayed_links)
    return;

  std::vector<link_piece> pieces;
  std::vector<int> first_pieces{0};
  for (int node = 0; node < links.nodes(); ++node) {
    const int end = links.offsets[node + 1];
    for (int slot = links.offsets[node]; slot < end; slot += tuning::links_per_piece)
      pieces.push_back({node, slot, std::min(tuning::links_per_piece, end - slot),
                        static_cast<int>(pieces.size())});
    first_pieces.push_back(static_cast<int>(pieces.size()));
  }
  // Short delays take more instructions, which should fall to few warps.
  std::ranges::sort(pieces, {}, [lengths](const link_piece& piece) {
    return std::pair(std::ranges::min(lengths.subspan(piece.first_slot, piece.links)),
                     piece.first_slot);
  });
  shape_ = {
      .threads = std::min(max_delayed_threads, node_threads_ + whole_warps(std::ssize(pieces))),
      .shared_bytes = sizeof(T) * (std::size_t{1} * node_threads_ * kernels.shown_width +
                                   pieces.size() * kernels.term_width)};
  members_at_once_ = gpu_of(context_).resident_blocks(kernel_, shape_);
  why_not_ = members_at_once_ > 0 ? "" : "the kernel with delays does not fit the GPU";
  pieces_ = {context_, pieces};
  first_pieces_ = {context_, first_pieces};
}

template <real T>
resident_plan delayed_residence<T>::plan(const tableau& method) const {
  if (!why_not_.empty()) return {.reason = why_not_};
  const index_t nanoseconds_per_stage = 1000 + 4 * pieces_.size();
  return {.possible = true,
          .reason = fits,
          .longest_run = max(tuning::max_steps_per_run / slowness(context_, sizeof(T)), 1),
          .fills_taps = true,
          .members = {.possible = true,
                      .reason = fits,
                      .max_members = 64 * members_at_once_,
                      .side_by_side = members_at_once_,
                      .attempt_work = nanoseconds_per_stage * method.stages}};
}

template <real T>
void delayed_residence<T>::run(const forced_arguments<T>& given, const link_delays& delays,
                               index_t members) const {
  const auto count = static_cast<int>(pieces_.size());
  const bool slides = count > 0 && node_threads_ + count <= shape_.threads &&
                      suits_windows(given.forced.past, given.subdiagonal.steps);
  launch_shape shape = shape_;
  shape.blocks = members;
  gpu_of(context_).launch(kernel_, shape,
                          delayed_arguments<T>{given, delays, pieces_.data(), first_pieces_.data(),
                                               count, node_threads_, slides});
}

template class delayed_residence<float>;
template class delayed_residence<double>;

}  // namespace rhodes::detail
