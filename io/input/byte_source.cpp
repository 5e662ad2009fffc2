#include <rhodes/io/input/byte_source.hpp>

#include <zlib.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <system_error>
#include <vector>

namespace rhodes::detail {
namespace {

constexpr std::size_t packed_block_bytes = std::size_t{1} << 16;

void refuse_archives(const std::string& name, std::string_view start) {
  using namespace std::string_view_literals;
  constexpr std::array packers{std::pair{"BZh91AY"sv, "bzip2"},
                               std::pair{"\xfd"
                                         "7zXZ"sv,
                                         "xz"},
                               std::pair{"\x28\xb5\x2f\xfd"sv, "zstd"},
                               std::pair{"\x1f\x8b"sv, "gzip twice"}};
  for (const auto& [magic, packer] : packers)
    require(!start.starts_with(magic), name, " is compressed with ", packer, ": unpack it first");
  constexpr std::size_t tar_magic_at = 257;
  require(start.size() < tar_magic_at || !start.substr(tar_magic_at).starts_with("ustar") ||
              start.find('\0') == std::string_view::npos,
          name, " is a tar archive: unpack it, and give the file within");
}

}  // namespace

void require_modest_expansion(const std::string& name, double packed, double unpacked) {
  constexpr double free_bytes = 64 << 20;
  constexpr int most_ratio = 200;
  if (unpacked <= free_bytes || unpacked <= most_ratio * packed) return;
  throw input_error(text(name, " expands past ", bytes_text(free_bytes), " and to more than ",
                         most_ratio, " times its size. If it is sound, store it uncompressed"));
}

class byte_source::stream {
 public:
  explicit stream(const std::string& name) : name_(name), file_(std::fopen(name.c_str(), "rbe")) {
    if (file_ == nullptr) refuse("open");
    fill();
    is_compressed = zip_.avail_in >= 2 && packed_[0] == 0x1f && packed_[1] == 0x8b;
    constexpr int gzip_window = 16 + MAX_WBITS;
    if (is_compressed && inflateInit2(&zip_, gzip_window) != Z_OK) throw std::bad_alloc();
  }
  stream(const stream&) = delete;
  stream& operator=(const stream&) = delete;
  ~stream() { inflateEnd(&zip_); }

  // At least one byte, but for the end.
  std::size_t read(char* to, std::size_t count) {
    if (is_compressed) return unpack(to, count);
    if (zip_.avail_in == 0) return read_file(to, count);
    const auto taken = static_cast<uInt>(std::min<std::size_t>(count, zip_.avail_in));
    std::memcpy(to, zip_.next_in, taken);
    zip_.next_in += taken;
    zip_.avail_in -= taken;
    return taken;
  }

  bool is_compressed = false;

 private:
  struct closing {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };

  [[noreturn]] void refuse(const char* verb) const {
    throw input_error(
        text("cannot ", verb, " ", name_, ": ", std::generic_category().message(errno)));
  }

  std::size_t read_file(void* to, std::size_t count) {
    const std::size_t got = std::fread(to, 1, count, file_.get());
    if (std::ferror(file_.get()) != 0) refuse("read");
    packed_bytes_ += static_cast<double>(got);
    return got;
  }

  bool fill() {
    zip_.next_in = packed_.data();
    zip_.avail_in = read_file(packed_.data(), packed_.size());
    return zip_.avail_in > 0;
  }

  std::size_t unpack(char* to, std::size_t count) {
    zip_.next_out = reinterpret_cast<Bytef*>(to);
    zip_.avail_out = count;
    while (zip_.avail_out == count) {
      if (zip_.avail_in == 0 && !fill() && is_between_members_) return 0;
      const int status = inflate(&zip_, Z_NO_FLUSH);
      require(status != Z_BUF_ERROR, name_, " is truncated: its gzip data stop short");
      is_between_members_ = status == Z_STREAM_END;
      require(status == Z_OK || is_between_members_, name_,
              " is corrupt: its gzip data have an error (",
              zip_.msg != nullptr ? zip_.msg : "unknown", ")");
      if (is_between_members_) inflateReset(&zip_);
    }
    unpacked_bytes_ += static_cast<double>(count - zip_.avail_out);
    require_modest_expansion(name_, packed_bytes_, unpacked_bytes_);
    return count - zip_.avail_out;
  }

  const std::string& name_;
  std::unique_ptr<std::FILE, closing> file_;
  std::vector<Bytef> packed_ = std::vector<Bytef>(packed_block_bytes);
  z_stream zip_{};
  bool is_between_members_ = false;
  double packed_bytes_ = 0;
  double unpacked_bytes_ = 0;
};

note_taker or_standard_error(note_taker on_note) {
  if (on_note) return on_note;
  return [](const std::string& note) { std::fprintf(stderr, "rhodes: note: %s\n", note.c_str()); };
}

byte_source::byte_source(const std::filesystem::path& path, note_taker on_note)
    : name_(path.string()), on_note_(or_standard_error(std::move(on_note))) {
  std::error_code ignored;
  require(!std::filesystem::is_directory(path, ignored), name_, " is a folder, not a file");
  stream_ = std::make_unique<stream>(name_);
  std::string first;
  read(first, 512);
  start_ = std::move(first);
  refuse_archives(name_, start_);
}

byte_source::~byte_source() = default;

bool byte_source::is_compressed() const { return stream_->is_compressed; }

std::size_t byte_source::read(std::string& to, std::size_t count) {
  std::size_t done = std::min(count, start_.size());
  to.append(start_, 0, done);
  start_.erase(0, done);
  // In pieces, so that a header which claims much takes no memory that its file does not fill.
  for (std::size_t got = 1; done < count && got > 0; done += got) {
    const std::size_t before = to.size();
    to.resize(before + std::min(count - done, 4 * packed_block_bytes));
    got = stream_->read(&to[before], to.size() - before);
    to.resize(before + got);
  }
  return done;
}

std::string byte_source::read_all() {
  std::string all;
  read(all, std::string::npos);
  return all;
}

}  // namespace rhodes::detail
