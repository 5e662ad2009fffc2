#include <rhodes/io/results/result_file.hpp>

#include <rhodes/core/stable_hash.hpp>
#include <rhodes/io/results/file_claim.hpp>

#include <fcntl.h>
#include <zlib.h>

#include <algorithm>

namespace rhodes::detail {
namespace {

namespace fs = std::filesystem;

std::unique_ptr<result_format> format_for(const fs::path& target, const result_layout& layout) {
  require(layout.leading.size() == 1 || layout.leading.size() == 2,
          "a result has one or two leading columns");
  const result_kind kind = kind_of_result(target);
  return kind == result_kind::csv   ? csv_format(layout)
         : kind == result_kind::npy ? npy_format(layout)
                                    : hdf5_format(layout);
}

std::unique_ptr<draft_file> draft_with_room(const fs::path& target, double bytes) {
  auto made = std::make_unique<draft_file>(target);
  require(made->is_regular() || kind_of_result(target) == result_kind::csv, "cannot write ",
          made->name(), ": only CSV can go to a pipe or a device");
  made->require_room(bytes);
  return made;
}

// Rows with the same hash have the same columns.
std::string hash_of_columns(const result_layout& layout) {
  stable_hash sum;
  for (const result_variable& each : layout.variables) {
    for (const char letter : each.name) sum.add(letter);
    sum.add(layout.size_of(each));
  }
  return std::to_string(sum.value());
}

}  // namespace

result_file::result_file(fs::path target, const result_layout& layout,
                         const std::optional<checkpoint>& resume, const fs::path& earlier)
    : target_(std::move(target)),
      claim_(claim_file(target_)),
      layout_(layout),
      format_(format_for(target_, layout)) {
  if (resume && resume->has("output/draft"))
    go_on(*resume, earlier.empty() ? target_ : earlier);
  else
    draft_ = new_draft(planned_rows(), !layout.may_end_early);
}

void result_file::check(const fs::path& target, const result_layout& layout) {
  const double bytes =
      format_for(target, layout)->bytes_for(layout.may_end_early ? 0 : layout.rows);
  // The reader of a pipe would take a first opening for the whole.
  std::error_code ignored;
  if (!fs::is_fifo(target, ignored)) draft_with_room(target, bytes);
}

draft_file& result_file::draft() {
  require(draft_ != nullptr, target_.string(), " is already finished");
  return *draft_;
}

// Room that is never filled takes no disk, but a file's size has a limit all the same.
index_t result_file::planned_rows() const {
  index_t rows = layout_.rows;
  while (layout_.may_end_early && rows > 1 && format_->bytes_for(rows) > 0x1p38) rows /= 2;
  return rows;
}

std::unique_ptr<draft_file> result_file::new_draft(index_t capacity, bool is_sure) {
  auto made = draft_with_room(target_, format_->bytes_for(is_sure ? capacity : done_.rows));
  format_->create(*made, capacity);
  return made;
}

std::unique_ptr<draft_file> result_file::copy_of(const fs::path& source, index_t capacity,
                                                 bool is_sure) {
  const open_file from(source, O_RDONLY, source.string());
  const std::vector<extent> old = format_->find(source, done_);
  auto made = new_draft(capacity, is_sure);
  const std::vector<extent> fresh = format_->find(made->path(), done_);
  std::string piece;
  for (std::size_t k = 0; k < old.size(); ++k) {
    for (index_t at = 0; at < old[k].bytes; at += std::ssize(piece)) {
      piece.resize(std::min<index_t>(old[k].bytes - at, 1 << 22));
      from.read_at({old[k].offset + at, std::ssize(piece)}, piece.data());
      made->write_at(fresh[k].offset + at, piece);
    }
  }
  return made;
}

// Of both ends of the rows, which is enough to know a file by.
double result_file::checksum(const fs::path& path) const {
  const open_file file(path, O_RDONLY, path.string());
  uLong sum = 0;
  for (const extent& whole : format_->find(path, done_)) {
    std::vector<Bytef> piece(std::clamp<index_t>(whole.bytes, 0, 1 << 16));
    for (const index_t offset : {whole.offset, whole.offset + whole.bytes - std::ssize(piece)}) {
      file.read_at({offset, std::ssize(piece)}, piece.data());
      if (!piece.empty()) sum = crc32(sum, piece.data(), piece.size());
    }
  }
  return static_cast<double>(sum);
}

void result_file::go_on(const checkpoint& from, const fs::path& earlier) {
  require(kind_of_result(earlier) == kind_of_result(target_), "the run's output is ",
          earlier.string(), ", so it cannot go on in the format of ", target_.string());
  require(!from.has("output/columns") ||
              from.get<std::string>("output/columns") == hash_of_columns(layout_),
          "the rows in ", earlier.string(),
          " have other columns: save the same fields or observables as the checkpoint's run did");
  done_ = {static_cast<index_t>(from.number("output/rows")),
           static_cast<index_t>(from.number("output/bytes"))};
  const fs::path left = resolved(earlier).replace_filename(
      fs::path(from.get<std::string>("output/draft")).filename());
  std::error_code ignored;
  // With no draft, the run had come as far as to publish it.
  const fs::path source = fs::exists(left, ignored) ? left : earlier;
  require(fs::exists(source, ignored), "the checkpoint needs the rows in ", left.string(), " or ",
          earlier.string(), ", and both are gone");
  const bool is_same_target = fs::weakly_canonical(earlier) == fs::weakly_canonical(target_);
  is_kept_ = is_same_target && source == left;
  if (is_kept_) draft_ = std::make_unique<draft_file>(target_, left);
  require(checksum(source) == from.number("output/checksum"), source.string(),
          " is not the output that the checkpoint was made with");

  const index_t capacity = std::max(planned_rows(), done_.rows);
  if (draft_ && format_->go_on(*draft_, done_, capacity)) {
    if (!layout_.may_end_early) draft_->require_room(format_->bytes_for(capacity));
    return;
  }
  move_rows(source, capacity, !layout_.may_end_early);
}

void result_file::move_rows(const fs::path& source, index_t capacity, bool is_sure) {
  auto copy = copy_of(source, capacity, is_sure);
  if (draft_) {
    copy->move_to(draft_->path());
    draft_->keep(true);
  }
  copy->keep(is_kept_);
  draft_ = std::move(copy);
}

void result_file::append(const row_block& block) {
  const index_t rows = done_.rows + block.rows;
  if (!format_->holds(rows))
    move_rows(draft().path(), rows == layout_.rows + 1 ? rows : 2 * rows, false);
  format_->append(draft(), block, done_);
}

void result_file::keep(checkpoint& made) {
  if (draft().path().empty()) return;
  draft_->stay_close_to_disk();
  draft_->sync();
  is_kept_ = true;
  draft_->keep(true);
  made.put("output/draft", draft_->path().filename().string());
  made.put("output/columns", hash_of_columns(layout_));
  made.put("output/rows", static_cast<double>(done_.rows));
  made.put("output/bytes", static_cast<double>(done_.bytes));
  made.put("output/checksum", checksum(draft_->path()));
}

void result_file::finish() {
  if (format_->close(draft(), done_)) {
    draft_->publish();
  } else {
    copy_of(draft_->path(), done_.rows, true)->publish();
    draft_->keep(false);
  }
  draft_.reset();
  claim_.reset();
}

fs::path result_file::leave() {
  fs::path left = draft().path();
  is_kept_ = true;
  draft_->keep(true);
  if (!format_->close(*draft_, done_)) move_rows(left, done_.rows, true);
  draft_.reset();
  claim_.reset();
  return left;
}

}  // namespace rhodes::detail
