// What a trip takes in one shape: its registers, its shared memory and its time.
#pragma once

#include <rhodes/rhs/stencil/trips/problem.hpp>
#include <rhodes/rhs/step_trips.hpp>

namespace rhodes::detail {

inline constexpr int schedulers = 4;  ///< Of a multiprocessor.

inline constexpr double spill_that_doubles_time = 600;  ///< Bytes for each thread.

/// A tile's threads and their patches, and how tiles cover the grid.
struct trip_shape {
  int summing_stage = 0;
  bool streams = false;
  triple patch{1, 1, 1};
  int threads = 0;  ///< At most.
  int blocks = 0;
  tiled_axis axes[3]{};
  double seconds = infinity;

  [[nodiscard]] int cells() const { return patch[0] * patch[1] * patch[2]; }
  [[nodiscard]] int warps() const {
    return static_cast<int>(
        divide_up(axes[0].threads * axes[1].threads * axes[2].threads, warp_lanes));
  }
  [[nodiscard]] index_t tiles() const {
    return index_t{axes[0].tiles} * axes[1].tiles * axes[2].tiles;
  }
};

/// For a group of stages, or for so many whole steps.
class trip_costs {
 public:
  /// `problem` must outlive this.
  trip_costs(const trip_problem& problem, const trip_request& request, const stage_group& group,
             int steps);

  [[nodiscard]] const trip_problem::reach& reach() const { return reach_; }
  [[nodiscard]] index_t members() const { return request_.members; }
  /// The planes by which a streaming tile's last evaluation lags.
  [[nodiscard]] int lag() const { return evaluations_ * exchanges_ * problem_.radius; }

  /// Sets the shape's `summing_stage`, and gives about the registers that a thread then needs.
  int fit_registers(trip_shape& shape) const;
  [[nodiscard]] std::size_t shared_bytes(const trip_shape& shape) const;
  [[nodiscard]] double seconds(const trip_shape& shape) const;
  [[nodiscard]] trip_form form_of(const trip_shape& shape) const;

 private:
  /// For a tile, or for a plane of one that streams.
  struct cycles {
    double of_warp;  ///< Of its multiprocessor's time.
    double waits;    ///< That it takes however few warps there are.
  };

  [[nodiscard]] cycles computing(const trip_shape& shape) const;
  /// Of the time in which tiles run, the share in which one at a wall or obstacle sets the pace.
  [[nodiscard]] double share_at_boundaries(const trip_shape& shape) const;
  /// The bytes that it must read and write.
  [[nodiscard]] double traffic() const;
  [[nodiscard]] int section_axes(const trip_shape& shape) const {
    return problem_.dimensions - (shape.streams ? 1 : 0);
  }
  /// The vectors that a thread holds while it evaluates a stage, beside the stage's derivative.
  [[nodiscard]] int held(int stage, int summing_stage) const;
  [[nodiscard]] int unroll(const trip_shape& shape) const;
  /// Those, for each cell, of all planes in flight.
  [[nodiscard]] int streamed_values(int summing_stage) const;

  const trip_problem& problem_;
  trip_request request_;
  stage_group group_;
  int steps_;
  int evaluations_;
  int exchanges_;  ///< In an evaluation.
  int shown_ = 0;  ///< The fields in those.
  int words_;      ///< Of a value.
  trip_problem::reach reach_;
  int terms_ = 0;
  /// Vectors, for the whole tile and for the cells that it owns.
  int spread_loads_ = 1;
  int own_loads_ = 0;
  int stores_ = 0;
  int streamed_values_ = 0;
};

/// Of a step with a kernel for each stage and pass.
double fused_seconds(const trip_problem& problem, const trip_request& request);

}  // namespace rhodes::detail
