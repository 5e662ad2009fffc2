// A run's checkpoint file: writing it, and going on from it.
#pragma once

#include <rhodes/run/description.hpp>
#include <rhodes/run/supervisor.hpp>

namespace rhodes::run {

class checkpoint_writer {
 public:
  /// `bytes` is a checkpoint's least size. Throws `input_error` if they cannot be written. The
  /// references must outlive this.
  checkpoint_writer(const description& job, double bytes, supervisor& front);

  /// Adds the description's entries, and replaces the file.
  void write(checkpoint& made);

 private:
  void set_earlier_aside();

  const description& job_;
  supervisor& front_;
  checkpoint stored_;
  bool must_set_aside_ = false;
  std::string stale_saves_;  ///< Of a finished sweep whose checkpoint is replaced.
};

/// Makes `job` go on from the checkpoint of this file. Its span must start where that run's did, or
/// at the checkpoint's time. If its checkpoints go to the same file, the result and the picture by
/// default do too. Throws `input_error`.
void resume_from(description& job, const checkpoint& from, const std::string& file);

/// Tells of parameters to which a checkpoint has given other values than the model's.
void note_parameters(const std::vector<changed_parameter>& changes, const any_model& model,
                     supervisor& front);

}  // namespace rhodes::run
