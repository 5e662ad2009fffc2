#include <rhodes/io/input/array_file.hpp>

#include <rhodes/core/device/backend.hpp>

#include <algorithm>
#include <cmath>

namespace rhodes::detail {
namespace {

template <class X>
void to_last_axis_fastest(std::vector<X>& values, const std::vector<index_t>& shape) {
  std::vector<X> ordered(values.size());
  for (index_t from = 0; from < std::ssize(values); ++from) {
    index_t to = 0;
    index_t rest = from;
    for (const index_t length : shape) {
      to = to * length + rest % length;
      rest /= length;
    }
    ordered[to] = std::move(values[from]);
  }
  values = std::move(ordered);
}

class held_file final : public array_file {
 public:
  held_file(std::string name, named_arrays arrays, std::vector<std::string> coordinates)
      : name_(std::move(name)), arrays_(std::move(arrays)), coordinates_(std::move(coordinates)) {}

  [[nodiscard]] std::vector<std::string> coordinates() const override { return coordinates_; }

  [[nodiscard]] std::vector<std::string> names() const override {
    std::vector<std::string> all(arrays_.size());
    std::ranges::transform(arrays_, all.begin(), &named_arrays::value_type::first);
    return all;
  }

  array_data read(const std::string& name) override {
    const auto found = std::ranges::find(arrays_, name, &named_arrays::value_type::first);
    require(found != arrays_.end(), name_, " has no array ", in_quotes(name));
    return found->second;
  }

 private:
  std::string name_;
  named_arrays arrays_;
  std::vector<std::string> coordinates_;
};

}  // namespace

std::string shape_text(const std::vector<index_t>& shape) {
  std::string joined;
  for (const index_t length : shape) joined += text(joined.empty() ? "" : " x ", length);
  return shape.empty() ? "a single value" : joined;
}

void to_row_major(array_data& array) {
  if (array.shape.size() < 2) return;
  to_last_axis_fastest(array.numbers, array.shape);
  to_last_axis_fastest(array.texts, array.shape);
}

void require_exact(const std::vector<double>& whole_numbers, const std::string& subject) {
  require(std::ranges::none_of(whole_numbers, [](double x) { return std::abs(x) >= 0x1p53; }),
          subject, " holds a whole number of 2^53 or more, which would be rounded");
}

index_t values_in(const std::vector<index_t>& shape, const std::string& subject) {
  double count = 1;
  for (const index_t length : shape) count *= length >= 0 ? static_cast<double>(length) : NAN;
  require(count * sizeof(double) <= host_room(), subject, " claims ", shape_text(shape),
          " values, which are too many for this machine's memory");
  return static_cast<index_t>(count);
}

std::unique_ptr<array_file> held_arrays(std::string name, named_arrays arrays,
                                        std::vector<std::string> coordinates) {
  return std::make_unique<held_file>(std::move(name), std::move(arrays), std::move(coordinates));
}

std::unique_ptr<array_file> arrays_within(std::unique_ptr<array_file> all, const std::string& part,
                                          const byte_source& source) {
  if (part.empty()) return all;
  named_arrays within;
  for (const std::string& name : all->names()) {
    if (name == part)
      within.emplace_back(name, all->read(name));
    else if (name.starts_with(part + '/') || name.starts_with(part + '.'))
      within.emplace_back(name.substr(part.size() + 1), all->read(name));
  }
  require(!within.empty(), source.name(), " has no array ", in_quotes(part), ", but ",
          some_names(all->names()));
  std::vector<std::string> coordinates;
  for (const std::string& name : all->coordinates()) {
    if (name.starts_with(part + '/')) coordinates.push_back(name.substr(part.size() + 1));
  }
  return held_arrays(source.name(), std::move(within), std::move(coordinates));
}

}  // namespace rhodes::detail
