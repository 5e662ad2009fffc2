// A zip archive of .npy files.
#include <rhodes/io/input/array_file.hpp>

#include <zip.h>

#include <algorithm>

namespace rhodes::detail {
namespace {

constexpr zip_int64_t most_arrays = 10'000;

class npz_file final : public array_file {
 public:
  explicit npz_file(byte_source& source) : name_(source.name()), bytes_(source.read_all()) {
    zip_error_t error;
    zip_error_init(&error);
    zip_source_t* memory = zip_source_buffer_create(bytes_.data(), bytes_.size(), 0, &error);
    if (memory != nullptr) archive_.reset(zip_open_from_source(memory, ZIP_RDONLY, &error));
    const std::string cause = zip_error_strerror(&error);
    zip_error_fini(&error);
    if (!archive_) zip_source_free(memory);
    require(archive_ != nullptr, name_, " is truncated or corrupt, as a zip archive: ", cause);

    const zip_int64_t count = zip_get_num_entries(archive_.get(), 0);
    require(count <= most_arrays, name_, " holds more than ", most_arrays, " files");
    for (zip_int64_t k = 0; k < count; ++k) {
      const char* listed = zip_get_name(archive_.get(), k, 0);
      const std::string_view file = listed != nullptr ? listed : "";
      if (file.ends_with(".npy")) names_.emplace_back(file.substr(0, file.size() - 4));
    }
    require(!names_.empty(), name_,
            " is a zip archive with no NumPy array in it: unpack it or, if it is a spreadsheet, "
            "save it as CSV");
  }

  [[nodiscard]] std::vector<std::string> names() const override { return names_; }

  array_data read(const std::string& name) override {
    const std::string subject = text(name_, "'s array ", in_quotes(name));
    require(std::ranges::count(names_, name) > 0, name_, " has no array ", in_quotes(name));
    const std::unique_ptr<zip_file_t, closing> file(
        zip_fopen(archive_.get(), (name + ".npy").c_str(), 0));
    if (!file) throw input_error(subject + " cannot be opened: " + zip_strerror(archive_.get()));
    return read_npy(subject, [&](std::string& to, std::size_t count) {
      const std::size_t before = to.size();
      to.resize(before + count);
      const zip_int64_t got = zip_fread(file.get(), &to[before], count);
      if (got < 0) throw input_error(subject + " is corrupt: " + zip_file_strerror(file.get()));
      unpacked_ += static_cast<double>(got);
      require_modest_expansion(name_, static_cast<double>(bytes_.size()), unpacked_);
      to.resize(before + got);
      return static_cast<std::size_t>(got);
    });
  }

 private:
  struct closing {
    void operator()(zip_t* archive) const { zip_discard(archive); }
    void operator()(zip_file_t* file) const { zip_fclose(file); }
  };

  std::string name_;
  std::string bytes_;
  std::unique_ptr<zip_t, closing> archive_;
  std::vector<std::string> names_;
  double unpacked_ = 0;
};

}  // namespace

std::unique_ptr<array_file> open_npz(byte_source& source) {
  return std::make_unique<npz_file>(source);
}

}  // namespace rhodes::detail
