#include <rhodes/io/archives/byte_stream.hpp>

#include <rhodes/core/device/backend.hpp>

#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <system_error>

namespace rhodes::detail {
namespace {

class disk_stream final : public byte_stream {
 public:
  disk_stream(const std::string& path, double& count)
      : path_(path), count_(count), file_(std::fopen(path.c_str(), "rbe")) {
    if (file_ == nullptr) refuse("open");
  }

 private:
  struct closing {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };

  [[noreturn]] void refuse(const char* verb) const {
    throw input_error(
        text("cannot ", verb, " ", path_, ": ", std::generic_category().message(errno)));
  }

  std::size_t read_some(char* to, std::size_t count) override {
    const std::size_t got = std::fread(to, 1, count, file_.get());
    if (std::ferror(file_.get()) != 0) refuse("read");
    count_ += static_cast<double>(got);
    return got;
  }

  std::string path_;
  double& count_;
  std::unique_ptr<std::FILE, closing> file_;
};

class held_stream final : public byte_stream {
 public:
  explicit held_stream(shared_bytes bytes) : bytes_(std::move(bytes)) {}

 private:
  std::size_t read_some(char* to, std::size_t count) override {
    const std::size_t got = bytes_ ? bytes_->copy(to, count, at_) : 0;
    at_ += got;
    if (got == 0) bytes_.reset();
    return got;
  }

  shared_bytes bytes_;
  std::size_t at_ = 0;
};

// libarchive would unpack gzip too, but it does not verify the checksum.
class inflating_stream final : public byte_stream {
 public:
  inflating_stream(stream_ptr packed, expansion_limit limit)
      : packed_(std::move(packed)), limit_(std::move(limit)) {
    constexpr int either_header = 32 + MAX_WBITS;
    if (inflateInit2(&zip_, either_header) != Z_OK) throw std::bad_alloc();
  }
  inflating_stream(const inflating_stream&) = delete;
  inflating_stream& operator=(const inflating_stream&) = delete;
  ~inflating_stream() override { inflateEnd(&zip_); }

 private:
  bool fill() {
    block_.clear();
    zip_.avail_in = packed_->read(block_, std::size_t{1} << 16);
    zip_.next_in = reinterpret_cast<Bytef*>(block_.data());
    return zip_.avail_in > 0;
  }

  std::size_t read_some(char* to, std::size_t count) override {
    zip_.next_out = reinterpret_cast<Bytef*>(to);
    zip_.avail_out = count;
    while (zip_.avail_out == count) {
      if (zip_.avail_in == 0 && !fill() && is_between_members_) return 0;
      const int status = inflate(&zip_, Z_NO_FLUSH);
      require(status != Z_BUF_ERROR, limit_.name(),
              " is truncated: its compressed data stop short");
      is_between_members_ = status == Z_STREAM_END;
      require(status == Z_OK || is_between_members_, limit_.name(),
              " is corrupt: its compressed data have an error (",
              zip_.msg != nullptr ? zip_.msg : "unknown", ")");
      if (is_between_members_) inflateReset(&zip_);
    }
    limit_.add(static_cast<double>(count - zip_.avail_out));
    return count - zip_.avail_out;
  }

  stream_ptr packed_;
  expansion_limit limit_;
  std::string block_;
  z_stream zip_{};
  bool is_between_members_ = false;
};

}  // namespace

void expansion_limit::add(double bytes) {
  constexpr double free_bytes = 64 << 20;
  constexpr int max_ratio = 200;
  unpacked_ += bytes;
  if (unpacked_ <= free_bytes || unpacked_ <= max_ratio * *packed_) return;
  throw input_error(text(name_, " expands past ", bytes_text(free_bytes), " and to more than ",
                         max_ratio, " times its size. If it is sound, store it uncompressed"));
}

std::size_t byte_stream::read(std::string& to, std::size_t count) {
  std::size_t done = std::min(count, ahead_.size());
  to.append(ahead_, 0, done);
  ahead_.erase(0, done);
  // In pieces, so that a header which claims much takes no memory that its file does not fill.
  for (std::size_t got = 1; done < count && got > 0; done += got) {
    const std::size_t before = to.size();
    to.resize(before + std::min(count - done, std::clamp<std::size_t>(before, 1 << 14, 1 << 18)));
    got = read_some(&to[before], to.size() - before);
    to.resize(before + got);
  }
  return done;
}

std::string byte_stream::read_all(const std::string& name) {
  std::string all;
  const auto room = static_cast<std::size_t>(host_room());
  require(read(all, room) < room, name, " is too large for this machine's memory");
  return all;
}

std::string_view byte_stream::start() {
  if (ahead_.empty()) {
    std::string first;
    read(first, std::size_t{1} << 14);
    ahead_ = std::move(first);
  }
  return ahead_;
}

stream_ptr file_stream(const std::string& path, double& count) {
  return std::make_unique<disk_stream>(path, count);
}

stream_ptr memory_stream(shared_bytes bytes) {
  return std::make_unique<held_stream>(std::move(bytes));
}

stream_ptr memory_stream(std::string bytes) {
  return memory_stream(std::make_shared<const std::string>(std::move(bytes)));
}

stream_ptr inflated(stream_ptr packed, expansion_limit limit) {
  return std::make_unique<inflating_stream>(std::move(packed), std::move(limit));
}

}  // namespace rhodes::detail
