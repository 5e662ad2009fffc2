#include <rhodes/run/save_spool.hpp>

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

namespace rhodes::run {
namespace {

namespace fs = std::filesystem;
using detail::text;

constexpr std::size_t piece_bytes = std::size_t{1} << 20;
constexpr index_t page_bytes = 1024;
constexpr index_t loaded_bytes = index_t{1} << 25;

std::string new_name(const description& job) {
  std::error_code ignored;
  const bool is_direct = job.out.empty() || detail::is_written_directly(job.out);
  const std::string beside = !job.checkpoint.empty() ? job.checkpoint
                             : is_direct ? (fs::temp_directory_path() / "rhodes").string()
                                         : job.out;
  for (index_t number = getpid();; ++number) {
    if (std::string name = text(beside, ".", number, ".saves"); !fs::exists(name, ignored))
      return name;
  }
}

}  // namespace

save_spool::save_spool(const description& job, index_t members, index_t state_bytes, index_t saves)
    : members_(members),
      state_bytes_(state_bytes),
      saves_(saves),
      is_kept_(job.solving.resume.has_value()) {
  path_ = job.solving.resume ? path_in(*job.solving.resume, job.resumed_file) : new_name(job);
  detail::require(!path_.empty(), "the checkpoint is of a sweep that kept no saves");
  detail::require(!is_kept_ || fs::exists(path_), "the checkpoint needs the sweep's saves in ",
                  path_, ", which is gone");
  file_ = std::make_unique<detail::open_file>(path_, is_kept_ ? O_RDWR : O_RDWR | O_CREAT | O_EXCL,
                                              path_);
  file_->lock();
  if (job.solving.resume)
    detail::require(
        static_cast<double>(file_->size()) >= job.solving.resume->number("program/spool_bytes"),
        path_, " is truncated");
  if (job.checkpoint.empty() && !is_kept_) fs::remove(std::exchange(path_, {}));
  try {
    if (!job.solving.steady)
      file_->require_room(static_cast<double>(members) * static_cast<double>(state_bytes) *
                          static_cast<double>(saves));
  } catch (const input_error&) {
    if (!is_kept_ && !path_.empty()) fs::remove(path_);
    throw;
  }
}

save_spool::~save_spool() {
  std::error_code ignored;
  if (!is_kept_) fs::remove(path_, ignored);
}

std::string save_spool::path_in(const checkpoint& made, const std::string& file) {
  if (!made.has("program/spool")) return {};
  const fs::path name = fs::path(made.get<std::string>("program/spool")).filename();
  detail::require(name.extension() == ".saves", file, " is corrupt: it names no file of saves");
  return fs::path(file).replace_filename(name);
}

void save_spool::put(index_t save, index_t first_member, std::string_view states) {
  const index_t offset = (save * members_ + first_member) * state_bytes_;
  if (offset != waiting_at_ + std::ssize(waiting_)) flush();
  if (waiting_.empty()) waiting_at_ = offset;
  waiting_ += states;
  if (waiting_.size() >= piece_bytes) flush();
}

void save_spool::flush() {
  if (waiting_.empty()) return;
  queue_.push([this, at = waiting_at_, bytes = std::exchange(waiting_, {})] {
    file_->write_at(at, bytes);
  });
}

void save_spool::keep(checkpoint& made) {
  flush();
  queue_.drain();
  file_->stay_close_to_disk();
  file_->sync();
  is_kept_ = true;
  made.put("program/spool", fs::path(path_).filename().string());
  made.put("program/spool_bytes", static_cast<double>(file_->size()));
}

const char* save_spool::get(index_t member, index_t save) {
  const auto holds = [](field_range range, index_t i) {
    return i >= range.first && i < range.first + range.count;
  };
  if (!holds(loaded_members_, member) || !holds(loaded_saves_, save)) load(member, save);
  return &loaded_[((save - loaded_saves_.first) * loaded_members_.count + member -
                   loaded_members_.first) *
                  state_bytes_];
}

void save_spool::load(index_t member, index_t save) {
  flush();
  queue_.drain();
  const index_t size = file_->size();
  const index_t made = detail::divide_up(size, members_ * state_bytes_);
  const index_t room = std::max<index_t>(loaded_bytes / state_bytes_, 1);
  // A save of few bytes is not worth a read for each member.
  const bool takes_all = members_ * state_bytes_ <= page_bytes;
  const index_t left = std::min(made, saves_) - save;
  loaded_saves_ = {save, std::clamp<index_t>(left, 1, takes_all ? room / members_ : room)};
  loaded_members_ = {member,
                     save > 0 ? 1 : std::min(room / loaded_saves_.count, members_ - member)};
  if (takes_all) loaded_members_ = {0, members_};
  loaded_.resize(loaded_saves_.count * loaded_members_.count * state_bytes_);
  const index_t bytes = std::ssize(loaded_) / (takes_all ? 1 : loaded_saves_.count);
  for (index_t k = 0; k * bytes < std::ssize(loaded_); ++k) {
    // Members that ended early may have left the last saves short.
    const index_t offset = ((save + k) * members_ + loaded_members_.first) * state_bytes_;
    file_->read_at({offset, std::clamp<index_t>(size - offset, 0, bytes)}, &loaded_[k * bytes]);
  }
}

}  // namespace rhodes::run
