#include <rhodes/io/archives/container.hpp>

#include <zip.h>

namespace rhodes::detail {
namespace {

struct zip_closing {
  void operator()(zip_t* archive) const { zip_discard(archive); }
  void operator()(zip_file_t* file) const { zip_fclose(file); }
};

class zip_member final : public byte_stream {
 public:
  zip_member(zip_t* archive, zip_uint64_t index, std::string subject, expansion_limit& limit)
      : subject_(std::move(subject)), limit_(limit), file_(zip_fopen_index(archive, index, 0)) {
    if (!file_) throw input_error(subject_ + " cannot be opened: " + zip_strerror(archive));
  }

 private:
  std::size_t read_some(char* to, std::size_t count) override {
    const zip_int64_t got = zip_fread(file_.get(), to, count);
    if (got < 0) throw input_error(subject_ + " is corrupt: " + zip_file_strerror(file_.get()));
    limit_.add(static_cast<double>(got));
    return got;
  }

  std::string subject_;
  expansion_limit& limit_;
  std::unique_ptr<zip_file_t, zip_closing> file_;
};

class zip_archive final : public container {
 public:
  zip_archive(shared_bytes bytes, const expansion_limit& limit)
      : container(limit.name()), bytes_(std::move(bytes)), limit_(limit) {
    zip_error_t error;
    zip_error_init(&error);
    zip_source_t* memory = zip_source_buffer_create(bytes_->data(), bytes_->size(), 0, &error);
    if (memory != nullptr) archive_.reset(zip_open_from_source(memory, ZIP_RDONLY, &error));
    const std::string cause = zip_error_strerror(&error);
    zip_error_fini(&error);
    if (!archive_) zip_source_free(memory);
    require(archive_ != nullptr, name(), " is truncated or corrupt, as a zip archive: ", cause);

    for (zip_int64_t k = 0; k < zip_get_num_entries(archive_.get(), 0); ++k) {
      const char* listed = zip_get_name(archive_.get(), k, 0);
      if (listed == nullptr || std::string_view(listed).ends_with('/')) continue;
      list(listed);
      indices_.push_back(k);
    }
  }

  stream_ptr open(std::size_t member) override {
    return std::make_unique<zip_member>(archive_.get(), indices_[member],
                                        text(name(), "'s member ", in_quotes(names()[member])),
                                        limit_);
  }

 private:
  shared_bytes bytes_;
  expansion_limit limit_;
  std::unique_ptr<zip_t, zip_closing> archive_;
  std::vector<zip_uint64_t> indices_;
};

}  // namespace

std::unique_ptr<container> open_zip(shared_bytes bytes, const expansion_limit& limit) {
  return std::make_unique<zip_archive>(std::move(bytes), limit);
}

}  // namespace rhodes::detail
