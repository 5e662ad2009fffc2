// Files that hold others: zip and tar archives, and workbooks, whose sheets come as CSV.
#pragma once

#include <rhodes/io/archives/byte_stream.hpp>

#include <vector>

namespace rhodes::detail {

/// Of an archive's members, and of a file's arrays.
inline constexpr std::size_t max_members = 10'000;

/// Members throw `input_error`, with the file's name and the cause.
class container {
 public:
  virtual ~container() = default;

  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  /// "member" or "sheet".
  [[nodiscard]] virtual const char* noun() const { return "member"; }
  /// The container must outlive the stream.
  virtual stream_ptr open(std::size_t member) = 0;
  /// The member of just this name.
  stream_ptr open_named(const std::string& member);

  /// The member that `part` starts with, which is then taken off `part`; else the only member.
  std::size_t choose(std::string& part);

 protected:
  explicit container(std::string name) : name_(std::move(name)) {}

  [[nodiscard]] const std::string& name() const { return name_; }
  void list(std::string member);
  /// Whether a member holds nothing that a user could mean, so that it need not be chosen against.
  virtual bool is_filler(std::size_t member);

 private:
  std::string name_;
  std::vector<std::string> names_;
};

std::unique_ptr<container> open_zip(shared_bytes bytes, const expansion_limit& limit);
std::unique_ptr<container> open_tar(shared_bytes bytes, const expansion_limit& limit);
/// The sheets of `zip` if it is an Excel workbook, and else `zip` itself.
std::unique_ptr<container> sheets_or_members(std::unique_ptr<container> zip,
                                             const expansion_limit& limit);

/// The first few, each in quotes.
std::string some_names(const std::vector<std::string>& names);

}  // namespace rhodes::detail
