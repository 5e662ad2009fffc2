#include <rhodes/mpi/outcome.hpp>

namespace rhodes::detail {

outcome outcome::of(const std::exception_ptr& thrown, std::string& message) {
  try {
    std::rethrow_exception(thrown);
  } catch (const std::bad_alloc&) {
    message = "not enough host memory for this problem";
    return {form::memory};
  } catch (const std::exception& known) {
    message = known.what();
    if (const auto* failed = dynamic_cast<const solve_error*>(&known))
      return {form::solve, failed->cause(), failed->time()};
    if (dynamic_cast<const split_error*>(&known) != nullptr) return {form::split};
    if (dynamic_cast<const input_error*>(&known) != nullptr) return {form::input};
    if (dynamic_cast<const device_error*>(&known) != nullptr) return {form::device};
    return {dynamic_cast<const memory_error*>(&known) != nullptr ? form::memory : form::other};
  } catch (...) {
    message = "something other than a std::exception was thrown";
    return {form::other};
  }
}

std::exception_ptr outcome::as_error(int rank, const std::string& message) const {
  // Where it came from first is all that matters.
  const std::string said =
      message.starts_with("rank ") ? message : text("rank ", rank, ": ", message);
  switch (kind) {
    case form::left:
      return std::make_exception_ptr(error(text("rank ", rank, " has ended before the others")));
    case form::input:
      return std::make_exception_ptr(input_error(said));
    case form::split:
      return std::make_exception_ptr(split_error(said));
    case form::device:
      return std::make_exception_ptr(device_error(said));
    case form::memory:
      return std::make_exception_ptr(memory_error(said));
    case form::solve:
      return std::make_exception_ptr(solve_error(cause, time, said));
    default:
      return std::make_exception_ptr(error(said));
  }
}

}  // namespace rhodes::detail
