#pragma once

#include <rhodes/io/results/draft_file.hpp>
#include <rhodes/io/results/write_queue.hpp>
#include <rhodes/run/description.hpp>

namespace rhodes::run {

/// A sweep makes its saves time after time, and its result lists them member after member. In
/// between they are in this file: beside the checkpoint, or else a nameless one.
class save_spool {
 public:
  save_spool(const description& job, index_t members, index_t state_bytes, index_t saves);
  save_spool(const save_spool&) = delete;
  save_spool& operator=(const save_spool&) = delete;
  ~save_spool();

  /// Empty if the checkpoint, which is in `file`, has none.
  static std::string path_in(const checkpoint& made, const std::string& file);

  void put(index_t save, index_t first_member, std::string_view states);
  void keep(checkpoint& made);
  /// The state of a member that made this save. It is valid until the next call, and quickest to
  /// get member after member.
  const char* get(index_t member, index_t save);

 private:
  void flush();
  void load(index_t member, index_t save);

  index_t members_;
  index_t state_bytes_;
  index_t saves_;
  std::string path_;
  bool is_kept_ = false;
  std::unique_ptr<detail::open_file> file_;
  std::string waiting_;
  index_t waiting_at_ = 0;

  /// Some members' states, save after save.
  std::string loaded_;
  field_range loaded_members_;
  field_range loaded_saves_;
  detail::write_queue queue_;
};

}  // namespace rhodes::run
