#include <rhodes/linalg/report.hpp>

#include <array>

namespace rhodes::linalg {

std::string_view name_of(status which) {
  constexpr std::array names{"ok", "not finite", "not positive definite", "singular"};
  return names.at(static_cast<std::size_t>(which));
}

report::report(const context& ctx, index_t count, view<status> statuses)
    : context_(ctx),
      own_statuses_(ctx, statuses.size() == 0 ? count : 0),
      statuses_(statuses.size() == 0 ? own_statuses_.values() : statuses) {}

std::vector<failed_member> report::failures() const {
  const std::vector<status> all = context_.to_host(statuses_);
  std::vector<failed_member> failed;
  for (index_t member = 0; member < std::ssize(all); ++member) {
    if (all[member] != status::ok) failed.push_back({member, all[member]});
  }
  return failed;
}

std::vector<double> report::jitter() const {
  return added_.size() != 0 ? context_.to_host(added_) : std::vector<double>(statuses_.size());
}

void report::check() const {
  constexpr std::size_t max_named = 5;
  const std::vector<failed_member> failed = failures();
  if (failed.empty()) return;
  std::string message = detail::text(failed.size(), " of ", statuses_.size(), " members failed");
  for (std::size_t i = 0; i < failed.size() && i < max_named; ++i) {
    message += detail::text(i == 0 ? ": member " : ", member ", failed[i].member, " is ",
                            name_of(failed[i].cause));
  }
  throw member_error(failed.front(), failed.size() > max_named ? message + ", ..." : message);
}

}  // namespace rhodes::linalg
