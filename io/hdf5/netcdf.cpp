// The attribute conventions of the NetCDF Users Guide.
#include <rhodes/io/hdf5/input_file.hpp>

#include <rhodes/io/input/fields.hpp>

#include <algorithm>
#include <cmath>
#include <optional>

namespace rhodes::detail {
namespace {

class netcdf_variable {
 public:
  netcdf_variable(const hdf5_input& file, hid_t dataset, const std::string& subject)
      : file_(file),
        h5_(file.calls()),
        dataset_(dataset),
        subject_(subject),
        type_(h5_.own(H5Dget_type(dataset))),
        bytes_(H5Tget_size(type_)),
        is_whole_(H5Tget_class(type_) != H5T_FLOAT),
        is_signed_(is_whole_ && H5Tget_sign(type_) == H5T_SGN_2),
        unsigned_(is_whole_ ? lower_case(file.text_of(dataset, "_Unsigned")) : "") {}

  void decode(std::vector<double>& numbers) const {
    const std::vector<double> marks = missing_marks();
    for (double& each : numbers) {
      each = with_sign(each);
      if (std::ranges::find(marks, each) != marks.end()) each = NAN;
    }
    apply_ranges(numbers, false);
    if (is_whole_) require_exact(numbers, subject_);
    const double scale = one("scale_factor").value_or(1);
    const double offset = one("add_offset").value_or(0);
    if (!is_packed()) return;
    for (double& each : numbers) each = each * scale + offset;
    apply_ranges(numbers, true);
  }

 private:
  [[nodiscard]] bool has(const char* attribute) const { return H5Aexists(dataset_, attribute) > 0; }
  [[nodiscard]] bool is_packed() const { return has("scale_factor") || has("add_offset"); }

  [[nodiscard]] std::optional<double> one(const char* attribute) const {
    const std::vector<double> all = file_.numbers_of(dataset_, attribute);
    require(all.size() <= 1, subject_, " has an attribute ", attribute, " that is not one number");
    return all.empty() ? std::nullopt : std::optional(all[0]);
  }

  // `_Unsigned` says how the bits were meant, whatever type holds them.
  [[nodiscard]] double with_sign(double stored) const {
    if (unsigned_.empty()) return stored;
    const double period = std::ldexp(1, 8 * static_cast<int>(bytes_));
    if (unsigned_ == "true" && stored < 0) return stored + period;
    return unsigned_ == "false" && stored >= period / 2 ? stored - period : stored;
  }

  // An attribute may be in a wider type than the values that it is to equal.
  [[nodiscard]] double as_stored(double given) const {
    return !is_whole_ && bytes_ == sizeof(float) ? static_cast<float>(given) : with_sign(given);
  }

  // What the library writes where a value is masked or was never given, without `_FillValue`.
  [[nodiscard]] std::optional<double> default_fill() const {
    const double period = std::ldexp(1, 8 * static_cast<int>(bytes_));
    const double usual = !is_whole_   ? 9.9692099683868690e+36
                         : is_signed_ ? 1 - period / 2
                                      : period - 1;
    const hdf5_id creation = h5_.own(H5Dget_create_plist(dataset_));
    double own = 0;
    const bool is_filled =
        H5Pget_fill_value(creation, H5T_NATIVE_DOUBLE, &own) >= 0 && own == usual;
    const bool is_netcdf = is_filled || H5Aexists(file_.root(), "_NCProperties") > 0;
    // Data may well use all of a byte's values.
    const bool applies = bytes_ == 1 ? is_filled && unsigned_.empty() : is_netcdf;
    return applies ? std::optional(usual) : std::nullopt;
  }

  [[nodiscard]] std::vector<double> missing_marks() const {
    std::vector<double> marks = file_.numbers_of(dataset_, "missing_value");
    if (const auto fill = has("_FillValue") ? one("_FillValue") : default_fill())
      marks.push_back(*fill);
    for (double& mark : marks) mark = as_stored(mark);
    return marks;
  }

  // A bound is on the stored values, unless it is real and they are packed whole numbers.
  [[nodiscard]] std::vector<double> bounds(const char* attribute, std::size_t count,
                                           bool of_unpacked) const {
    std::vector<double> found = file_.numbers_of(dataset_, attribute);
    if (found.empty()) return {};
    require(found.size() == count, subject_, " has ", found.size(), " numbers as its ", attribute);
    const hdf5_id type = h5_.own(H5Aget_type(h5_.own(H5Aopen(dataset_, attribute, H5P_DEFAULT))));
    if (of_unpacked != (is_whole_ && is_packed() && H5Tget_class(type) == H5T_FLOAT)) return {};
    for (double& bound : found) bound = of_unpacked ? bound : as_stored(bound);
    return found;
  }

  void apply_ranges(std::vector<double>& numbers, bool of_unpacked) const {
    const std::vector<double> range = bounds("valid_range", 2, of_unpacked);
    const std::vector<double> low = range.empty() ? bounds("valid_min", 1, of_unpacked) : range;
    const std::vector<double> high = range.empty() ? bounds("valid_max", 1, of_unpacked) : range;
    // Packing may have rounded a value at a bound to just past it.
    const double slack = of_unpacked ? std::abs(one("scale_factor").value_or(1)) / 2 : 0;
    for (double& each : numbers) {
      if ((!low.empty() && each < low[0] - slack) || (!high.empty() && each > high.back() + slack))
        each = NAN;
    }
  }

  const hdf5_input& file_;
  const hdf5_calls& h5_;
  hid_t dataset_;
  const std::string& subject_;
  hdf5_id type_;
  std::size_t bytes_;
  bool is_whole_;
  bool is_signed_;
  std::string unsigned_;
};

}  // namespace

void apply_netcdf_conventions(const hdf5_input& file, hid_t dataset, const std::string& subject,
                              std::vector<double>& numbers) {
  if (!numbers.empty()) netcdf_variable(file, dataset, subject).decode(numbers);
}

}  // namespace rhodes::detail
