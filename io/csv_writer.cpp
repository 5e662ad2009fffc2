#include <rhodes/io/csv_writer.hpp>

#include <rhodes/core/errors.hpp>

#include <unistd.h>

#include <array>
#include <cerrno>
#include <charconv>
#include <system_error>
#include <utility>

namespace rhodes {
namespace {

namespace fs = std::filesystem;

// A spreadsheet would run a name that starts like a formula.
std::string as_field(const std::string& name) {
  const bool formula = name.find_first_of("=+-@\t\r") == 0;
  if (!formula && name.find_first_of(",;\t\"\r\n") == std::string::npos) return name;
  std::string field = formula ? "\"'" : "\"";
  for (const char c : name) field.append(c == '"' ? 2 : 1, c);
  return field + '"';
}

template <class T>
void append_number(std::string& row, T value) {
  std::array<char, 32> digits{};
  row.append(digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr);
}

}  // namespace

csv_writer::csv_writer(const fs::path& path, index_t columns,
                       const std::function<std::string(index_t)>& column_name,
                       const std::vector<std::string>& leading)
    : target_(path), leading_(leading.size()), columns_(columns) {
  detail::require(!leading.empty(), "a table needs a leading column");
  for (const std::string& name : leading) header_ += as_field(name) + ',';
  for (index_t i = 0; i < columns; ++i) header_ += as_field(column_name(i)) + ',';
  header_.back() = '\n';
  open(path);
}

csv_writer::~csv_writer() { discard(); }

void csv_writer::open(const fs::path& path) {
  std::error_code ignored;
  if (path == "-") {
    file_ = stdout;
  } else if (fs::exists(path, ignored) && !fs::is_regular_file(path, ignored)) {
    file_ = std::fopen(path.c_str(), "w");
  } else {
    if (fs::exists(path, ignored)) {
      if (access(path.c_str(), W_OK) != 0) refuse();
      target_ = fs::canonical(path);  // Replace what a link points to, not the link.
    }
    draft_ = detail::text(target_.string(), ".", getpid(), ".partial");
    file_ = std::fopen(draft_.c_str(), "w");
  }
  if (file_ == nullptr) refuse();
}

void csv_writer::write(double t, std::span<const double> values) { write_row({}, t, values); }
void csv_writer::write(double t, std::span<const float> values) { write_row({}, t, values); }
void csv_writer::write(index_t member, double t, std::span<const double> values) {
  write_row(member, t, values);
}
void csv_writer::write(index_t member, double t, std::span<const float> values) {
  write_row(member, t, values);
}

template <class T>
void csv_writer::write_row(std::optional<index_t> member, double t, std::span<const T> values) {
  detail::require(std::ssize(values) == columns_ && leading_ == (member ? 2 : 1), "a row of ",
                  values.size(), " values does not fit ", columns_, " columns");
  std::string row = member ? std::to_string(*member) + ',' : "";
  append_number(row, t);
  for (const T value : values) append_number(row += ',', value);
  put(std::move(row += '\n'));
  // Often enough that a run which is killed leaves its rows in the draft.
  if (const std::time_t now = std::time(nullptr);
      std::exchange(flushed_at_, now) != now && std::fflush(file_) != 0)
    refuse();
}

void csv_writer::put(std::string text) {
  detail::require(file_ != nullptr, target_.string(), " is already finished");
  for (const std::string& part : {std::exchange(header_, {}), std::move(text)}) {
    if (std::fwrite(part.data(), 1, part.size(), file_) != part.size()) refuse();
  }
}

void csv_writer::finish() {
  put("");
  if (std::fflush(file_) != 0) refuse();
  if (!draft_.empty()) {
    if (fsync(fileno(file_)) != 0 || std::rename(draft_.c_str(), target_.c_str()) != 0) refuse();
    draft_.clear();
  }
  discard();
}

void csv_writer::discard() noexcept {
  std::FILE* file = std::exchange(file_, nullptr);
  if (file != nullptr && file != stdout) std::fclose(file);
  if (!draft_.empty()) std::remove(draft_.c_str());
}

void csv_writer::refuse() const {
  const std::string cause = std::generic_category().message(errno);
  throw input_error(detail::text("cannot write ", target_.string(), ": ", cause));
}

}  // namespace rhodes
