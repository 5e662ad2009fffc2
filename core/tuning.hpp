// The tuning constants, but for those that a family or linalg/ keeps in a tuning.hpp of its own.
// GPU values were measured on an H200, CPU values on an AMD EPYC.
// They change speed and rounding, never what is computed.
#pragma once

#include <rhodes/core/compiler.hpp>

namespace rhodes::detail::tuning {

/// Threads in a block of a kernel that has a thread per item.
inline constexpr int block_threads = 256;

/// Items that a CPU thread takes at a time; a shorter loop stays on one thread.
inline constexpr index_t cpu_grain = 16384;
/// A smaller share of a model's stage does not repay a thread, in values and edges.
inline constexpr index_t cpu_least_share = 4096;
/// Those that a thread takes for one member of a batch, which meanwhile stays in its cache.
inline constexpr index_t cpu_stages_together = 64;
inline constexpr index_t max_cpu_network_ranges = 256;
/// Items that a CPU loop holds in the first-level cache between passes.
inline constexpr int cpu_tile = 256;

/// The members of a sweep that a CPU thread steps at once, if there are so many.
inline constexpr int cpu_lanes = 16;

/// Edges whose ends a GPU thread loads before it uses any, and that a resident thread keeps in
/// registers.
inline constexpr int edges_in_flight = 4;
/// Above this many edges, one multiprocessor is slower than the whole GPU with its barrier.
inline constexpr index_t max_edges_in_one_block = 8192;

/// A block whose threads each hold several nodes of one member: its threads, and the bytes of
/// variables that each holds. Small nodes take all the threads that a block can have, with so many
/// to each.
inline constexpr int several_nodes_threads = 512;
inline constexpr int several_nodes_bytes = 160;
inline constexpr int max_several_nodes = 6;
/// It pays up to these degrees, and if there is a member for each so many multiprocessors.
inline constexpr double max_several_nodes_mean_degree = 8;
inline constexpr int max_several_nodes_degree = 32;
inline constexpr int multiprocessors_per_member = 4;

/// A team's blocks have all the threads that a block can have, for nodes of up to so many bytes.
inline constexpr int max_bytes_in_full_block = 32;
/// The most tiles of a dense matrix's rows that one block keeps.
inline constexpr int max_product_row_tiles = 4;
/// The instructions that a function such as `exp` is taken to need, and a division.
inline constexpr int function_operations = 35;
inline constexpr int division_operations = 10;

/// The links of one node that a thread of a small network with delays takes.
inline constexpr int links_per_piece = 4;
/// Such a network leaves at least half of a block to its links.
inline constexpr int max_delayed_nodes = 320;
inline constexpr int max_delayed_links = 16384;

/// The members of a sweep that lie innermost in what a gather reads.
inline constexpr int members_in_group = 8;
/// Of a block whose warps each take one node of many members with delays.
inline constexpr int across_members_threads = 128;
/// Such blocks on a multiprocessor, and the widest term whose row several of their warps may share.
inline constexpr int across_members_blocks = 7;
inline constexpr int max_shared_term_width = 16;

/// A one-block network is spread over the banks of shared memory within these bounds.
inline constexpr index_t min_nodes_to_spread = 256;
inline constexpr int max_degree_to_spread = 8;
inline constexpr int bank_sweeps = 2;
inline constexpr index_t min_evaluations_to_spread = 2048;
/// A network across the GPU is placed anew if that brings this share of its links within blocks.
inline constexpr double least_share_to_gather = 1.0 / 3;
/// Its blocks keep a copy of what their nodes show in shared memory, if that takes at most this.
inline constexpr index_t max_bytes_shown_in_block = 40 << 10;
/// Bounds on the ring through which its blocks show them to each other.
inline constexpr double ring_share_of_cache = 0.4;
inline constexpr int longest_half_ring = 16;
inline constexpr int max_polled_bytes = 16;

/// Renumbering is considered from this many nodes, and repays its set-up in this many evaluations.
inline constexpr index_t min_nodes_to_renumber = 1 << 18;
inline constexpr index_t evaluations_to_renumber_on_gpu = 8000;
inline constexpr index_t evaluations_to_renumber_on_cpu = 100;
/// What an adaptive solve, whose length is not known, is taken to need.
inline constexpr index_t adaptive_evaluations = 500;

/// A balanced tile ends before one lane would add up more terms than this.
inline constexpr int max_terms_per_lane = 64;
/// A longer row is shared between blocks.
inline constexpr int links_per_part = 4096;
/// Rows that a block of the pairwise kernel owns.
inline constexpr int pairwise_rows = 4;
/// The blocked formulation's window of sources, its threads, and the most that one block posts.
inline constexpr index_t window_bytes = 49152;
inline constexpr int window_threads = 512;
inline constexpr int max_posts_per_source = 8;
/// The threads and the nodes of a block that gathers from the posts.
inline constexpr int run_threads = 512;
inline constexpr int nodes_per_run = 2048;
inline constexpr index_t cublas_workspace_bytes = index_t{4} << 20;
/// One product on the GPU takes the messages of this many values, or else this many columns.
inline constexpr index_t max_values_in_product = 1 << 20;
inline constexpr index_t least_columns_in_product = 256;
/// The members that a CPU thread takes through a stage together.
inline constexpr index_t cpu_members_in_product = 8;
/// A graph with fewer links is laid out by one thread.
inline constexpr index_t min_links_for_threads = 1 << 18;

// The rule that chooses a formulation, fitted to bench/sweep.cpp on an H200.

/// The highest degree at which a resident gather beats a balanced kernel for each stage.
inline constexpr int max_degree_in_block = 40;
inline constexpr int max_degree_in_grid = 20;
/// The same for a coupling that is not separable, and so computes a function at every edge.
inline constexpr int max_degree_in_block_by_edge = 14;
inline constexpr int max_degree_in_grid_by_edge = 10;
/// A gather hides a degree of `least_hidden_degree`, one more for each `links_to_hide_a_degree` in
/// the graph, and never more than `max_gather_degree`.
inline constexpr index_t least_hidden_degree = 8;
inline constexpr index_t links_to_hide_a_degree = 40'000;
inline constexpr index_t max_gather_degree = 64;
/// Above this mean degree a gather keeps up only if nearly all links stay within `local_reach`.
inline constexpr double max_scattered_degree = 24;
inline constexpr int local_reach = 1024;
inline constexpr double least_local_fraction = 0.9;
/// Blocking pays if this many links reach past this fraction of the second-level cache.
inline constexpr double least_far_fraction = 0.45;
inline constexpr double near_fraction_of_cache = 0.25;
/// The densities from which all pairs cost less than the links.
inline constexpr index_t min_links_for_pairwise = 500'000;
inline constexpr double least_density_of_one_tile = 0.09;
inline constexpr double least_separable_density_with_weights = 0.45;
inline constexpr double least_separable_density = 0.6;
inline constexpr double least_density_by_edge = 0.9;
inline constexpr double least_density_on_cpu = 0.8;
/// Where separating pays.
inline constexpr index_t min_terms_to_separate = 1'700'000;
inline constexpr double least_separated_degree_on_cpu = 5;
inline constexpr double least_separated_degree_on_cpu_for_state = 12;
/// Putting a sweep's members innermost pays from this degree for each value that a node shows, and
/// one more, and from so many links in all. Each so many of those hide one link of a long row.
inline constexpr double least_degree_to_group = 3;
inline constexpr index_t min_links_to_group = 1'000'000;
inline constexpr index_t grouped_links_to_hide_a_degree = 100'000;
/// A dense product over a sweep's members takes as long for so many pairs of nodes as a list takes
/// for one link. With fewer columns it waits for the matrix, and on the GPU its launches cost as
/// much as so many links.
inline constexpr double pairs_per_link = 64;
inline constexpr double cpu_pairs_per_link = 16;
inline constexpr double columns_to_read = 48;
inline constexpr double cpu_columns_to_read = 4;
inline constexpr double links_per_product_launch = 1e6;
inline constexpr index_t max_nodes_for_product = 12'000;
/// A faster formulation must leave room for this many states.
inline constexpr index_t states_to_leave_room_for = 10;

/// A solve with fixed steps looks at its stability once a value is this many times the start's
/// largest, and again at each such further growth.
inline constexpr double first_growth_to_check = 4;
inline constexpr double further_growth_to_check = 16;
/// Calls that take fewer steps than this share a look at their end.
inline constexpr index_t min_steps_between_checks = 64;
/// With few evaluations of many values, a sample of the result decides whether to look there.
inline constexpr index_t min_evaluations_to_check = 1000;
inline constexpr index_t max_values_to_check_always = index_t{1} << 21;

/// Steps in one CUDA graph.
inline constexpr index_t steps_per_graph = 16;
/// A run of fewer steps than this does not repay recording a graph.
inline constexpr index_t min_steps_for_graph = 96;
/// A state larger than this hides the cost of its launches without a graph.
inline constexpr index_t max_values_for_graph = index_t{1} << 21;

/// Bounds on the work between two looks at the state, which keep each well under a second on a GPU
/// of this size whose doubles take twice as long as floats. Others divide them by their `slowness`.
inline constexpr int usual_multiprocessors = 132;
inline constexpr index_t max_steps_per_run = 4096;
/// Of the saves that a run sets aside.
inline constexpr index_t max_tapped_values = index_t{1} << 22;
/// A larger model's steps hide the host's wait for each save.
inline constexpr index_t max_values_to_tap = index_t{1} << 25;
inline constexpr index_t max_values_per_run = index_t{1} << 28;
inline constexpr index_t max_values_per_cpu_run = index_t{1} << 25;
/// A network's links count as this many to a value.
inline constexpr index_t links_per_value = 16;
inline constexpr index_t max_pairs_per_launch = index_t{1} << 34;
/// The same for a resident network, in edges that its busiest thread visits per stage.
inline constexpr index_t max_serial_edges_per_run = index_t{1} << 18;

}  // namespace rhodes::detail::tuning
