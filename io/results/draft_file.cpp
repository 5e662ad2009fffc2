#include <rhodes/io/results/draft_file.hpp>

#include <rhodes/core/errors.hpp>

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <system_error>
#include <utility>

namespace rhodes::detail {
namespace {

namespace fs = std::filesystem;

constexpr mode_t usual_mode = 0666;
constexpr index_t max_unsynced_bytes = index_t{1} << 26;

std::string shown(const fs::path& target) {
  return target == "-" ? "standard output" : target.string();
}

}  // namespace

bool is_written_directly(const fs::path& target) {
  const std::string name = target.string();
  std::error_code ignored;
  return name == "-" || name.starts_with("/dev/std") || name.starts_with("/dev/fd/") ||
         name.starts_with("/proc/") ||
         (fs::exists(target, ignored) && !fs::is_regular_file(target, ignored));
}

fs::path resolved(const fs::path& target) {
  std::error_code failed;
  const fs::path found = fs::canonical(target, failed);
  return failed ? target : found;
}

open_file::open_file(const fs::path& path, int flags, std::string name)
    : open_file(open(path.c_str(), flags | O_CLOEXEC, usual_mode), std::move(name)) {}

open_file::open_file(int descriptor, std::string name)
    : descriptor_(descriptor), name_(std::move(name)) {
  struct stat about{};
  if (descriptor_ < 0 || fstat(descriptor_, &about) != 0) refuse();
  is_regular_ = S_ISREG(about.st_mode);
}

open_file::~open_file() { close(descriptor_); }

void open_file::refuse(const char* verb) const {
  const std::string cause = std::generic_category().message(errno);
  throw input_error(text("cannot ", verb, " ", name_, ": ", cause));
}

void open_file::write_at(index_t offset, std::string_view bytes) {
  unsynced_ += std::ssize(bytes);
  while (!bytes.empty()) {
    const ssize_t done = is_regular_ ? pwrite(descriptor_, bytes.data(), bytes.size(), offset)
                                     : write(descriptor_, bytes.data(), bytes.size());
    if (done < 0 && errno == EINTR) continue;
    if (done < 0) refuse();
    bytes.remove_prefix(done);
    offset += done;
  }
  if (!is_regular_ || unsynced_ < max_unsynced_bytes) return;
  // The disk starts now, and not when the file is closed.
  unsynced_ = 0;
  const unsigned flags = SYNC_FILE_RANGE_WRITE | (stays_close_ ? SYNC_FILE_RANGE_WAIT_BEFORE : 0);
  if (sync_file_range(descriptor_, 0, 0, flags) != 0 && (errno == EIO || errno == ENOSPC)) refuse();
}

void open_file::read_at(extent part, void* to) const {
  for (index_t done = 0; done < part.bytes;) {
    const ssize_t got =
        pread(descriptor_, static_cast<char*>(to) + done, part.bytes - done, part.offset + done);
    if (got < 0 && errno != EINTR) refuse("read");
    require(got != 0, name_, " is truncated");
    done += std::max<ssize_t>(got, 0);
  }
}

index_t open_file::size() const {
  struct stat about{};
  if (fstat(descriptor_, &about) != 0) refuse("read");
  return about.st_size;
}

void open_file::resize(index_t bytes) {
  if (is_regular_ && ftruncate(descriptor_, bytes) != 0) refuse();
}

void open_file::require_room(double bytes) {
  struct statvfs disk{};
  struct stat about{};
  if (!is_regular_ || fstatvfs(descriptor_, &disk) != 0 || fstat(descriptor_, &about) != 0) return;
  constexpr double block_bytes = 512;
  const double free = static_cast<double>(geteuid() == 0 ? disk.f_bfree : disk.f_bavail) *
                          static_cast<double>(disk.f_frsize) +
                      static_cast<double>(about.st_blocks) * block_bytes;
  require(disk.f_blocks == 0 || bytes <= free, "cannot write ", name_, ": it needs at least ",
          bytes_text(bytes), ", and its disk has ", bytes_text(free), " of space left");
  rlimit limit{};
  require(getrlimit(RLIMIT_FSIZE, &limit) != 0 || bytes <= static_cast<double>(limit.rlim_cur),
          "cannot write ", name_, ": it needs at least ", bytes_text(bytes),
          ", and a file's size is limited to ", bytes_text(static_cast<double>(limit.rlim_cur)));
}

void open_file::lock() {
  struct flock whole{};
  whole.l_type = F_WRLCK;
  const bool is_taken =
      fcntl(descriptor_, F_OFD_SETLK, &whole) != 0 && (errno == EAGAIN || errno == EACCES);
  require(!is_taken, "another run is still writing ", name_);
}

bool open_file::is_removed() const {
  struct stat about{};
  return fstat(descriptor_, &about) != 0 || about.st_nlink == 0;
}

void open_file::sync() {
  if (is_regular_ && fsync(descriptor_) != 0) refuse();
}

draft_file::opened draft_file::open_beside(const fs::path& target) {
  if (target == "-" || target == "/dev/stdout") {
    std::fflush(stdout);
    return {fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0), {}, {}};
  }
  struct stat about{};
  const bool exists = stat(target.c_str(), &about) == 0;
  if (is_written_directly(target))
    return {open(target.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC), {}, {}};
  opened made{-1, resolved(target), {}};
  if (exists && access(target.c_str(), W_OK) != 0) return made;
  // A draft that an earlier process of this number left may be part of a checkpoint.
  for (index_t number = getpid(); made.path.empty() || (made.descriptor < 0 && errno == EEXIST);
       ++number) {
    made.path = text(made.target.string(), ".", number, ".partial");
    made.descriptor = open(made.path.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, usual_mode);
  }
  if (exists && made.descriptor >= 0) fchmod(made.descriptor, about.st_mode & usual_mode);
  return made;
}

draft_file::draft_file(opened made, std::string name)
    : open_file(made.descriptor, std::move(name)),
      target_(std::move(made.target)),
      path_(std::move(made.path)) {
  if (path_.empty())
    write_in_order();
  else
    lock();
}

draft_file::draft_file(const fs::path& target) : draft_file(open_beside(target), shown(target)) {}

draft_file::draft_file(const fs::path& target, const fs::path& left)
    : open_file(left, O_RDWR, left.string()),
      target_(resolved(target)),
      path_(left),
      is_kept_(true) {
  lock();
}

draft_file::~draft_file() {
  if (!path_.empty() && !is_kept_) std::remove(path_.c_str());
}

void draft_file::remove_abandoned(const fs::path& target) {
  const fs::path whole = fs::absolute(resolved(target));
  std::error_code ignored;
  for (const fs::path& each : fs::directory_iterator(whole.parent_path(), ignored)) {
    const std::string number = each.stem().extension().string();
    if (each.extension() != ".partial" || each.stem().stem() != whole.filename() ||
        number.find_first_not_of(".0123456789") != std::string::npos)
      continue;
    try {
      draft_file(target, each).keep(false);
    } catch (const input_error&) {
      continue;
    }
  }
}

void draft_file::move_to(const fs::path& path) {
  sync();
  if (std::rename(path_.c_str(), path.c_str()) != 0) refuse();
  path_ = path;
  is_kept_ = true;
  // The new name too must outlast a loss of power.
  const int folder = open(fs::absolute(path).parent_path().c_str(), O_RDONLY | O_CLOEXEC);
  if (folder < 0) return;
  fsync(folder);
  close(folder);
}

void draft_file::publish() {
  if (!path_.empty()) move_to(target_);
}

}  // namespace rhodes::detail
