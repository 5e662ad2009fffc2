// The CPU's threads: how many there are, and how many a loop takes while others want the cores.
#pragma once

namespace rhodes::detail {

/// OMP_NUM_THREADS, or else one share of the cores that affinity and control groups allow.
int usual_threads(int sharers = 1);

/// A team waits for its last thread, which on a shared core may not run for milliseconds. This
/// halves a team that does worse than one thread would, and tries more again after a while.
class team_size {
 public:
  /// Times are in seconds.
  int at(double now, int wanted);
  /// Of a loop that ended `now`: how long it took, and how long its threads worked in all.
  void note(double now, double taken, double worked);

 private:
  int halvings_ = 0;
  double gained_ = 0;
  double patience_ = 0;
  double changed_at_ = 0;
};

}  // namespace rhodes::detail
