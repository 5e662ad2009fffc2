// A zip archive of .npy files.
#include <rhodes/io/input/array_file.hpp>

#include <algorithm>

namespace rhodes::detail {
namespace {

class npz_file final : public array_file {
 public:
  explicit npz_file(byte_source& source)
      : name_(source.name()),
        archive_(open_zip(std::make_shared<const std::string>(source.read_all()), source.limit())) {
    for (const std::string& member : archive_->names())
      names_.push_back(member.substr(0, member.rfind(".npy")));
  }

  [[nodiscard]] std::vector<std::string> names() const override { return names_; }

  array_data read(const std::string& name) override {
    require(std::ranges::count(names_, name) > 0, name_, " has no array ", in_quotes(name));
    const stream_ptr member = archive_->open_named(name + ".npy");
    return read_npy(text(name_, "'s array ", in_quotes(name)),
                    [&](std::string& to, std::size_t count) { return member->read(to, count); });
  }

 private:
  std::string name_;
  std::unique_ptr<container> archive_;
  std::vector<std::string> names_;
};

}  // namespace

std::unique_ptr<array_file> open_npz(byte_source& source) {
  return std::make_unique<npz_file>(source);
}

}  // namespace rhodes::detail
