// The ways in which a network's coupling can be summed. docs/formulations.md compares them.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace rhodes {

/// All agree to rounding.
enum class formulation {
  automatic,   ///< Chosen from the model, the graph and the device.
  gather,      ///< A thread for each node.
  balanced,    ///< The same number of edges for each thread.
  blocked,     ///< A gather from a copy that is laid out for the cache.
  cusparse,    ///< A sparse matrix product.
  dense,       ///< A dense matrix product: cuBLAS on the GPU.
  pairwise,    ///< The edge function over tiles of a dense matrix.
  all_to_all,  ///< A complete graph, with nothing stored.
};

/// All but `automatic`.
inline constexpr std::array all_formulations{
    formulation::gather, formulation::balanced, formulation::blocked,   formulation::cusparse,
    formulation::dense,  formulation::pairwise, formulation::all_to_all};

/// The name on the command line, such as "all-to-all".
[[nodiscard]] std::string_view name_of(formulation which);

/// How a network is built.
struct network_options {
  /// Forcing one that cannot apply throws `input_error`, with the reason.
  rhodes::formulation formulation = formulation::automatic;
  /// Whether to use the equations' `send` and `receive`. By default they are used where they pay.
  std::optional<bool> separate{};
  /// Whether `solve` works on a copy whose neighbours have nearby numbers. By default it does for a
  /// large mesh in scattered order, if the solve is long enough to repay the copy.
  std::optional<bool> renumber{};
  /// One for each listed edge, or one for all. An edge then sees its source as it was that long
  /// ago, over `signal_speed`; so these may be lengths.
  std::vector<double> delays{};
  /// It becomes a parameter of that name, if there are delays.
  double signal_speed = 1;
};

/// What a network was built with.
struct formulation_report {
  rhodes::formulation formulation = formulation::automatic;
  bool separated = false;  ///< Whether an evaluation uses `send` and `receive` in place of `edge`.
  bool separated_when_resident = false;  ///< The same for steps on the resident path.
  std::string reason{};
  std::size_t bytes = 0;  ///< The context's memory that the graph and the workspace take.
};

}  // namespace rhodes
