#pragma once

#include <rhodes/core/compiler.hpp>

#include <filesystem>
#include <string>
#include <string_view>

namespace rhodes::detail {

/// A stretch of a file.
struct extent {
  index_t offset = 0;
  index_t bytes = 0;
};

/// An open file. Members throw `input_error`, with the name that the user knows it by.
class open_file {
 public:
  /// `flags` are those of `open`.
  open_file(const std::filesystem::path& path, int flags, std::string name);
  open_file(const open_file&) = delete;
  open_file& operator=(const open_file&) = delete;
  ~open_file();

  void write_at(index_t offset, std::string_view bytes);
  /// Throws if the file ends before.
  void read_at(extent part, void* to) const;
  [[nodiscard]] index_t size() const;
  void resize(index_t bytes);
  /// Throws if the disk, or a limit on files, leaves no room for so many in all.
  void require_room(double bytes);
  /// Throws if another process has locked it. The lock ends with this.
  void lock();
  /// Whether it has no name any more.
  [[nodiscard]] bool is_removed() const;
  /// Waits until all is on the disk.
  void sync();
  /// From now on it waits for the disk now and then, so that `sync` is always quick.
  void stay_close_to_disk() { stays_close_ = true; }
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] bool is_regular() const { return is_regular_; }

 protected:
  open_file(int descriptor, std::string name);
  /// As to a pipe: standard output may be a file that others write to as well.
  void write_in_order() { is_regular_ = false; }
  [[noreturn]] void refuse(const char* verb = "write") const;

 private:
  int descriptor_;
  std::string name_;
  bool is_regular_ = false;
  bool stays_close_ = false;
  index_t unsynced_ = 0;
};

/// A file beside its target, which it replaces in one step, so that nothing is lost if the writing
/// fails. A target that is a pipe or a device, or "-" for standard output, is written directly.
class draft_file : public open_file {
 public:
  explicit draft_file(const std::filesystem::path& target);
  /// Goes on with one that an earlier process left.
  draft_file(const std::filesystem::path& target, const std::filesystem::path& left);
  ~draft_file();

  /// Removes the drafts for this target that no process is writing.
  static void remove_abandoned(const std::filesystem::path& target);

  /// Empty if the target is written directly.
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  /// Whether it is left on the disk if it is never published.
  void keep(bool is_kept) { is_kept_ = is_kept; }
  /// Takes the place of another draft.
  void move_to(const std::filesystem::path& path);
  void publish();

 private:
  struct opened {
    int descriptor;
    std::filesystem::path target;
    std::filesystem::path path;
  };
  static opened open_beside(const std::filesystem::path& target);
  draft_file(opened made, std::string name);

  std::filesystem::path target_;
  std::filesystem::path path_;
  bool is_kept_ = false;
};

/// Standard output, a pipe, a device, or a name for a file that is already open.
bool is_written_directly(const std::filesystem::path& target);
/// What a link points to, since that is what writing replaces.
std::filesystem::path resolved(const std::filesystem::path& target);

template <class X>
std::string_view bytes_of(const X* values, std::size_t count) {
  return {reinterpret_cast<const char*>(values), count * sizeof(X)};
}

}  // namespace rhodes::detail
