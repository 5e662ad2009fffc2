#pragma once

#include <rhodes/integrators/checkpoint/archive.hpp>
#include <rhodes/integrators/options.hpp>

#include <chrono>
#include <set>

namespace rhodes::detail {

/// Gathers a run's checkpoints from those who hold its parts, and gives them their parts back.
class checkpointer {
 public:
  using serializer = std::function<void(const archive&)>;

  /// Takes a part out of later checkpoints when it goes out of scope.
  class part {
   public:
    part(checkpointer* owner, bool restored) : was_restored(restored), owner_(owner) {}
    part(const part&) = delete;
    part& operator=(const part&) = delete;
    ~part() {
      if (owner_ != nullptr) owner_->parts_.pop_back();
    }

    bool was_restored;

   private:
    checkpointer* owner_;
  };

  /// Throws `input_error` if the options' checkpoint cannot go on to the end of `span`.
  checkpointer(const context& ctx, time_span span, const solve_options& options, bool is_sweep);

  /// `serialize` writes the section `name` of each checkpoint from now on. If the run resumes, and
  /// this is the first of that name, `serialize` reads it now. `checkpoints` may be null.
  [[nodiscard]] static part add(checkpointer* checkpoints, const std::string& name,
                                serializer serialize);
  /// The same for what never changes, and is written once.
  void add_constant(const std::string& name, const serializer& serialize);

  [[nodiscard]] bool is_sweep() const { return is_sweep_; }
  /// Whether the run resumes with another end.
  [[nodiscard]] bool has_new_end() const;
  /// Whether the run goes on from what was its end.
  [[nodiscard]] bool had_ended_at(double t) const;
  [[nodiscard]] bool makes_any() const { return makes_any_; }
  [[nodiscard]] bool is_due() const;
  /// `furthest` is the time of the state or of the last save, whichever is later.
  void make(double time, double furthest, bool finished);

 private:
  bool restore(const std::string& name, const serializer& serialize);

  context context_;
  time_span span_;
  const solve_options& options_;
  bool is_sweep_;
  bool makes_any_;
  checkpoint constants_;
  std::vector<std::pair<std::string, serializer>> parts_;
  std::set<std::string> restored_;
  bool has_made_ = false;
  std::chrono::steady_clock::time_point made_at_;
};

/// The ends at which a resumed run has stopped before, and made a save.
std::vector<double> earlier_ends(time_span span, const solve_options& options);

}  // namespace rhodes::detail
