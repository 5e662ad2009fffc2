// What libarchive reads for us: bzip2, xz and zstd, and tar.
#include <rhodes/io/archives/container.hpp>

#include <archive.h>
#include <archive_entry.h>

#include <exception>

namespace rhodes::detail {
namespace {

// Gives the data of the entry that `next_file` last found.
class entry_stream final : public byte_stream {
 public:
  entry_stream(stream_ptr packed, expansion_limit limit)
      : packed_(std::move(packed)), limit_(std::move(limit)), reader_(archive_read_new()) {
    if (!reader_) throw std::bad_alloc();
  }

  void open_compressed(compression kind) {
    const int filter = kind == compression::bzip2 ? ARCHIVE_FILTER_BZIP2
                       : kind == compression::xz  ? ARCHIVE_FILTER_XZ
                                                  : ARCHIVE_FILTER_ZSTD;
    // Just this filter: a layer within must count against the limit too.
    require(archive_read_append_filter(reader_.get(), filter) == ARCHIVE_OK, limit_.name(),
            " has a compression that this system's libarchive lacks: unpack it first");
    check(archive_read_support_format_raw(reader_.get()));
    check(archive_read_open(reader_.get(), this, nullptr, supply, nullptr));
    next_file();
  }

  void open_tar() {
    check(archive_read_support_format_tar(reader_.get()));
    check(archive_read_open(reader_.get(), this, nullptr, supply, nullptr));
  }

  // Its path, or null at the end. Folders and links are passed over.
  const char* next_file() {
    for (archive_entry* entry = nullptr;;) {
      const int status = archive_read_next_header(reader_.get(), &entry);
      if (status == ARCHIVE_EOF) return nullptr;
      // A name outside the locale's characters gives a warning, and keeps its bytes.
      if (status != ARCHIVE_WARN) check(status);
      const char* path = archive_entry_pathname(entry);
      if (archive_entry_filetype(entry) == AE_IFREG && archive_entry_hardlink(entry) == nullptr)
        return path != nullptr ? path : "";
    }
  }

 private:
  struct freeing {
    void operator()(archive* reader) const { archive_read_free(reader); }
  };

  // No exception may pass through the library.
  static la_ssize_t supply(archive* /*reader*/, void* owner, const void** block) {
    auto& self = *static_cast<entry_stream*>(owner);
    try {
      self.block_.clear();
      self.packed_->read(self.block_, std::size_t{1} << 16);
    } catch (...) {
      self.failure_ = std::current_exception();
      return ARCHIVE_FATAL;
    }
    *block = self.block_.data();
    return std::ssize(self.block_);
  }

  void check(la_ssize_t status) const {
    if (failure_) std::rethrow_exception(failure_);
    if (status >= 0) return;
    const char* cause = archive_error_string(reader_.get());
    throw input_error(text(limit_.name(), " is truncated or corrupt: ",
                           cause != nullptr ? cause : "it cannot be unpacked"));
  }

  std::size_t read_some(char* to, std::size_t count) override {
    const la_ssize_t got = archive_read_data(reader_.get(), to, count);
    check(got);
    limit_.add(static_cast<double>(got));
    return got;
  }

  stream_ptr packed_;
  expansion_limit limit_;
  std::string block_;
  std::exception_ptr failure_;
  std::unique_ptr<archive, freeing> reader_;
};

class tar_archive final : public container {
 public:
  tar_archive(shared_bytes bytes, const expansion_limit& limit)
      : container(limit.name()), bytes_(std::move(bytes)), limit_(limit) {
    const auto entries = from_start();
    while (const char* path = entries->next_file()) list(path);
  }

  stream_ptr open(std::size_t member) override {
    auto entries = from_start();
    for (std::size_t k = 0; k <= member; ++k) entries->next_file();
    return entries;
  }

 private:
  [[nodiscard]] std::unique_ptr<entry_stream> from_start() const {
    auto entries = std::make_unique<entry_stream>(memory_stream(bytes_), limit_);
    entries->open_tar();
    return entries;
  }

  shared_bytes bytes_;
  expansion_limit limit_;
};

}  // namespace

stream_ptr decompressed(stream_ptr packed, compression kind, expansion_limit limit) {
  auto stream = std::make_unique<entry_stream>(std::move(packed), std::move(limit));
  stream->open_compressed(kind);
  return stream;
}

std::unique_ptr<container> open_tar(shared_bytes bytes, const expansion_limit& limit) {
  return std::make_unique<tar_archive>(std::move(bytes), limit);
}

}  // namespace rhodes::detail
