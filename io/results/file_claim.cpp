#include <rhodes/io/results/file_claim.hpp>

#include <rhodes/core/errors.hpp>
#include <rhodes/io/results/draft_file.hpp>

#include <fcntl.h>
#include <unistd.h>

#include <map>
#include <mutex>
#include <optional>

namespace rhodes::detail {
namespace {

class claim {
 public:
  claim(std::filesystem::path path, const std::string& name) : path_(std::move(path)) {
    // The last holder may remove the file between our opening it and our locking it.
    while (!file_ || file_->is_removed()) {
      file_.emplace(path_, O_RDWR | O_CREAT, name);
      file_->lock();
    }
  }
  claim(const claim&) = delete;
  claim& operator=(const claim&) = delete;
  ~claim() {
    if (getpid() == holder_) unlink(path_.c_str());
  }

 private:
  std::filesystem::path path_;
  std::optional<open_file> file_;
  pid_t holder_ = getpid();
};

}  // namespace

std::shared_ptr<void> claim_file(const std::filesystem::path& target) {
  if (target.empty() || is_written_directly(target)) return {};
  std::error_code failed;
  std::filesystem::path path = std::filesystem::weakly_canonical(absolute(target), failed);
  if (failed || access(path.parent_path().c_str(), W_OK) != 0) return {};
  path.replace_filename(text(".", path.filename().string(), ".lock"));

  static std::mutex guard;
  static std::map<std::filesystem::path, std::weak_ptr<void>> held;
  const std::scoped_lock alone(guard);
  std::erase_if(held, [](const auto& each) { return each.second.expired(); });
  std::shared_ptr<void> own = held[path].lock();
  if (!own) held[path] = own = std::make_shared<claim>(path, target.string());
  return own;
}

}  // namespace rhodes::detail
