#include <rhodes/io/archives/container.hpp>

#include <rhodes/io/input/fields.hpp>

#include <algorithm>

namespace rhodes::detail {
namespace {

std::string_view without_folders(std::string_view path) { return path.substr(path.rfind('/') + 1); }

// Those of just this name or, failing that, of this name in any folder and letter case.
std::vector<std::size_t> members_called(const std::vector<std::string>& names,
                                        const std::string& wanted) {
  std::vector<std::size_t> exact;
  std::vector<std::size_t> alike;
  for (std::size_t k = 0; k < names.size(); ++k) {
    if (names[k] == wanted) exact.push_back(k);
    if (lower_case("/" + names[k]).ends_with(lower_case("/" + wanted))) alike.push_back(k);
  }
  return exact.empty() ? alike : exact;
}

}  // namespace

std::string some_names(const std::vector<std::string>& names) {
  constexpr std::size_t max_shown = 10;
  std::string shown;
  for (std::size_t k = 0; k < std::min(names.size(), max_shown); ++k)
    shown += text(k > 0 ? ", " : "", in_quotes(names[k]));
  return names.size() > max_shown ? text(shown, " and ", names.size() - max_shown, " more") : shown;
}

void container::list(std::string member) {
  require(names_.size() < max_members, name_, " holds more than ", max_members, " ", noun(), "s");
  names_.push_back(std::move(member));
}

// macOS adds these to the archives that it makes.
bool container::is_filler(std::size_t member) {
  const std::string_view file = without_folders(names_[member]);
  return file.starts_with("._") || file == ".DS_Store";
}

stream_ptr container::open_named(const std::string& member) {
  const auto found = std::ranges::find(names_, member);
  require(found != names_.end(), name_, " has no ", noun(), " ", in_quotes(member));
  return open(found - names_.begin());
}

std::size_t container::choose(std::string& part) {
  // The longest start comes first, as a member's own name may have a colon.
  for (std::size_t end = part.size(); end > 0 && end != std::string::npos;
       end = part.rfind(':', end - 1)) {
    const std::vector<std::size_t> found = members_called(names_, part.substr(0, end));
    if (found.empty()) continue;
    require(found.size() == 1, name_, " has ", found.size(), " ", noun(), "s called ",
            in_quotes(part.substr(0, end)), ": give a whole path, such as ",
            in_quotes(names_[found[0]]));
    part.erase(0, end + 1);
    return found[0];
  }
  std::vector<std::string> offered;
  std::size_t last = 0;
  for (std::size_t k = 0; k < names_.size(); ++k) {
    if (!is_filler(k)) offered.push_back(names_[last = k]);
  }
  require(!offered.empty(), name_, " has no ", noun(), " with anything in it");
  require(offered.size() == 1 || part.empty(), name_, " has no ", noun(), " ", in_quotes(part),
          ", but ", some_names(offered));
  require(offered.size() == 1, name_, " holds the ", noun(), "s ", some_names(offered),
          ": choose one, as in ", name_, ":", offered[0]);
  return last;
}

}  // namespace rhodes::detail
