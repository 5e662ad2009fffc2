#include <rhodes/mpi/messages.hpp>

#include <algorithm>
#include <set>
#include <utility>

namespace rhodes::detail {
namespace {

constexpr std::size_t max_posted_bytes = std::size_t{1} << 28;
constexpr std::size_t max_posted_messages = 1024;
constexpr std::chrono::seconds longest_on_its_way{2};

}  // namespace

// A whole piece says that another follows.
void message_queue::send(int to, std::string content) {
  posted_bytes_ += content.size();
  posted_.push_back({to, ++ranks_[to].sent, std::move(content)});
  posting& sent = posted_.back();
  for (std::size_t at = 0; at <= sent.content.size(); at += piece_bytes) {
    MPI_Isend(sent.content.data() + at,
              static_cast<int>(std::min(piece_bytes, sent.content.size() - at)), MPI_BYTE, to,
              messages_.tag, messages_.comm, &sent.requests.emplace_back());
  }
}

void message_queue::forget_delivered() {
  for (; !posted_.empty() && are_done(posted_.front().requests); posted_.pop_front())
    posted_bytes_ -= posted_.front().content.size();
}

bool message_queue::is_sending() {
  forget_delivered();
  return !posted_.empty();
}

bool message_queue::is_behind() {
  return is_sending() &&
         (posted_bytes_ > max_posted_bytes || posted_.size() > max_posted_messages ||
          clock::now() - posted_.front().sent_at > longest_on_its_way);
}

// A synchronous send, so that none is left over when the communicator is freed.
void message_queue::remind() {
  for (posting& each : posted_) {
    if (each.number < ranks_[each.to].sent) continue;
    MPI_Issend(&each.number, 1, MPI_LONG_LONG, each.to, reminders_.tag, reminders_.comm,
               &each.requests.emplace_back());
  }
}

void message_queue::take_reminders() {
  while (const auto found = reminders_.look()) {
    MPI_Recv(&ranks_[found->MPI_SOURCE].awaited, 1, MPI_LONG_LONG, found->MPI_SOURCE,
             reminders_.tag, reminders_.comm, MPI_STATUS_IGNORE);
  }
}

void message_queue::begin_arrivals() {
  while (arriving_bytes_ < max_posted_bytes && arriving_.size() < max_posted_messages) {
    const std::optional<MPI_Status> found = messages_.look();
    if (!found) return;
    int bytes = 0;
    MPI_Get_count(&*found, MPI_BYTE, &bytes);
    arriving_.push_back({found->MPI_SOURCE, std::string(bytes, '\0')});
    arrival& piece = arriving_.back();
    arriving_bytes_ += bytes;
    MPI_Irecv(piece.content.data(), bytes, MPI_BYTE, piece.from, messages_.tag, messages_.comm,
              &piece.requests.emplace_back());
  }
}

std::optional<message> message_queue::receive() {
  begin_arrivals();
  std::set<int> late;
  for (auto piece = arriving_.begin(); piece != arriving_.end();) {
    const int from = piece->from;
    if (late.contains(from) || !are_done(piece->requests)) {
      late.insert(from);
      ++piece;
      continue;
    }
    const std::size_t bytes = piece->content.size();
    correspondent& sender = ranks_[from];
    if (sender.unfinished.empty())
      sender.unfinished = std::move(piece->content);
    else
      sender.unfinished += piece->content;
    piece = arriving_.erase(piece);
    arriving_bytes_ -= bytes;
    if (bytes == piece_bytes) continue;
    ++sender.received;
    return message{from, std::exchange(sender.unfinished, {})};
  }
  return {};
}

bool message_queue::is_awaited() const {
  return std::ranges::any_of(
      ranks_, [](const auto& each) { return each.second.received < each.second.awaited; });
}

void message_queue::abandon() {
  for (arrival& each : arriving_) MPI_Wait(each.requests.data(), MPI_STATUS_IGNORE);
  arriving_.clear();
  ranks_.clear();
  for (posting& each : posted_) {
    for (MPI_Request& request : each.requests) {
      if (request != MPI_REQUEST_NULL) MPI_Request_free(&request);
    }
  }
}

}  // namespace rhodes::detail
