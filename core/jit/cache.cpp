#include <rhodes/core/jit/cache.hpp>

#include <rhodes/core/errors.hpp>

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <sstream>
#include <vector>

namespace rhodes::detail {
namespace {

namespace fs = std::filesystem;

constexpr std::uintmax_t max_bytes = std::uintmax_t{512} << 20;
constexpr const char* extension = ".rhodes-code";

fs::path from_environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

fs::path wanted_folder() {
  if (fs::path own = from_environment("RHODES_CACHE_DIR"); !own.empty()) return own;
  if (const fs::path usual = from_environment("XDG_CACHE_HOME"); usual.is_absolute())
    return usual / "rhodes";
  const fs::path home = from_environment("HOME");
  return home.is_absolute() ? home / ".cache/rhodes" : "";
}

// Whoever can write an entry can run code as this user.
bool is_private(const fs::path& place, mode_t kind) {
  struct stat about{};
  return stat(place.c_str(), &about) == 0 && (about.st_mode & S_IFMT) == kind &&
         about.st_uid == geteuid() && (about.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

std::string checksum(std::string_view bytes) { return text(std::hash<std::string_view>{}(bytes)); }

fs::path entry_for(const fs::path& folder, const std::string& key) {
  return folder / text(checksum(key), "-", key.size(), extension);
}

std::string heading(const std::string& key, std::string_view value) {
  return text(key.size(), " ", value.size(), " ", checksum(value), "\n");
}

void trim(const fs::path& folder) {
  std::error_code gone;
  std::vector<std::pair<fs::file_time_type, fs::path>> entries;
  for (fs::directory_iterator each(folder, gone); !gone && each != fs::end(each);
       each.increment(gone)) {
    std::error_code ignored;
    if (each->path().filename().string().find(extension) != std::string::npos)
      entries.emplace_back(each->last_write_time(ignored), each->path());
  }
  std::ranges::sort(entries, std::greater());
  std::uintmax_t total = 0;
  for (const auto& [used, file] : entries) {
    const std::uintmax_t bytes = fs::file_size(file, gone);
    total += gone ? 0 : bytes;
    if (total > max_bytes) fs::remove(file, gone);
  }
}

}  // namespace

std::optional<fs::path> cache_folder() {
  std::error_code failed;
  fs::path folder = fs::absolute(wanted_folder(), failed);
  if (failed || folder.empty()) return {};
  if (!folder.has_filename()) folder = folder.parent_path();
  fs::create_directories(folder.parent_path(), failed);
  mkdir(folder.c_str(), S_IRWXU);
  if (!is_private(folder, S_IFDIR)) return {};
  return folder;
}

std::optional<std::string> from_cache(const std::string& key) {
  const std::optional<fs::path> folder = cache_folder();
  if (!folder) return {};
  const fs::path file = entry_for(*folder, key);
  std::error_code ignored;
  if (!is_private(file, S_IFREG) || fs::file_size(file, ignored) > max_bytes) return {};
  const std::string whole =
      (std::ostringstream() << std::ifstream(file, std::ios::binary).rdbuf()).str();
  const std::size_t start = whole.find('\n') + 1 + key.size();
  if (start > whole.size()) return {};
  std::string value = whole.substr(start);
  if (whole.compare(0, start, heading(key, value) + key) != 0) return {};
  fs::last_write_time(file, fs::file_time_type::clock::now(), ignored);
  return value;
}

void to_cache(const std::string& key, const std::string& value) {
  const std::optional<fs::path> folder = cache_folder();
  if (!folder) return;
  const fs::path file = entry_for(*folder, key);
  std::string draft = file.string() + ".XXXXXX";
  const int made = mkstemp(draft.data());
  if (made < 0) return;
  const std::string whole = heading(key, value) + key + value;
  const bool is_written = write(made, whole.data(), whole.size()) == std::ssize(whole);
  if (close(made) != 0 || !is_written || rename(draft.c_str(), file.c_str()) != 0)
    unlink(draft.c_str());
  trim(*folder);
}

}  // namespace rhodes::detail
