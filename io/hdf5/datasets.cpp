// The datasets of HDF5 and of netCDF-4 as named arrays.
#include <rhodes/io/hdf5/input_file.hpp>

#include <rhodes/io/input/fields.hpp>

#include <hdf5_hl.h>

#include <algorithm>
#include <array>
#include <cstring>

namespace rhodes::detail {
namespace {

constexpr int max_group_depth = 8;

class hdf5_file final : public array_file {
 public:
  explicit hdf5_file(byte_source& source) : path_(source.name()), file_(source) {
    // One that cannot be opened is listed, and says why when it is read.
    file_.walk(max_group_depth, [this](const std::string& name, hid_t object) {
      if (object < 0 || (H5Iget_type(object) == H5I_DATASET && !is_bare_axis(object)))
        names_.push_back(name);
      return true;
    });
    require(!names_.empty(), path_, " holds no dataset");
  }

  [[nodiscard]] std::vector<std::string> names() const override { return names_; }
  array_data read(const std::string& name) override { return read(name, false); }
  array_data read_last_save(const std::string& name) override { return read(name, true); }

  [[nodiscard]] std::string stored_name(const std::string& name) const override {
    const auto has = [this](const std::string& each) {
      return std::ranges::count(names_, each) > 0;
    };
    if (H5Aexists(file_.root(), "format_version") <= 0) return name;
    for (const std::string& each : names_) {
      if (each.ends_with('_') && file_.text_of(file_.open(each), "long_name") == name) return each;
    }
    // Results of 0.1 have no such attribute.
    const bool is_axis = has(name) && H5DSis_scale(file_.open(name)) > 0;
    return is_axis ? name + '_' : name;
  }

  [[nodiscard]] std::vector<std::string> coordinates() const override {
    std::vector<std::string> found;
    for (const std::string& name : names_) {
      const hdf5_id dataset(H5Oopen(file_.root(), name.c_str(), H5P_DEFAULT));
      if (dataset < 0) continue;
      if (H5DSis_scale(dataset) > 0) found.push_back(name);
      std::vector<std::string> listed;
      split_fields(text_or_nothing(dataset, "coordinates"), ' ', listed);
      for (const std::string& each : listed)
        found.push_back(name.substr(0, name.rfind('/') + 1) + each);
    }
    return found;
  }

  [[nodiscard]] bool may_be_flat(const std::string& name) const override {
    return std::ranges::count_if(file_.calls().shape_of(file_.open(name)),
                                 [](hsize_t length) { return length > 1; }) <= 1;
  }

 private:
  // Outside netCDF, an attribute of such a name may hold anything.
  [[nodiscard]] std::string text_or_nothing(hid_t dataset, const char* attribute) const {
    try {
      return file_.text_of(dataset, attribute);
    } catch (const input_error&) {
      return {};
    }
  }

  // netCDF makes an empty dataset for an axis with no labels.
  static bool is_bare_axis(hid_t dataset) {
    std::array<char, 64> name{};
    return H5DSis_scale(dataset) > 0 && H5DSget_scale_name(dataset, name.data(), name.size()) > 0 &&
           std::string_view(name.data()).starts_with("This is a netCDF dimension but not");
  }

  static std::vector<std::string> axes_of(hid_t dataset, std::size_t count) {
    std::vector<std::string> axes(count);
    const auto note_name = [](hid_t /*of*/, unsigned /*axis*/, hid_t scale, void* found) -> herr_t {
      std::array<char, 1024> name{};
      if (H5Iget_name(scale, name.data(), name.size()) > 0)
        *static_cast<std::string*>(found) = &name[1];
      return 1;
    };
    for (unsigned k = 0; k < count && H5Aexists(dataset, "DIMENSION_LIST") > 0; ++k)
      H5DSiterate_scales(dataset, k, nullptr, note_name, &axes[k]);
    return axes;
  }

  [[nodiscard]] bool runs_over_time(hid_t dataset) const {
    std::array<char, 8> label{};
    return H5Aexists(file_.root(), "format_version") > 0 &&
           H5DSget_label(dataset, 0, label.data(), label.size()) > 0 &&
           std::strcmp(label.data(), "t") == 0;
  }

  array_data read(const std::string& name, bool last_save) {
    const std::string subject = text(path_, "'s dataset ", in_quotes(name));
    require(std::ranges::count(names_, name) > 0, path_, " has no dataset ", in_quotes(name),
            ", but ", some_names(names_));
    const hdf5_id dataset = file_.open(name);
    expansion_limit limit = file_.limit();
    array_data array = file_.read(dataset, subject, limit, last_save && runs_over_time(dataset));
    array.axes = axes_of(dataset, file_.calls().shape_of(dataset).size());
    if (array.axes.size() > array.shape.size()) array.axes.erase(array.axes.begin());
    apply_netcdf_conventions(file_, dataset, subject, array.numbers);
    array.units = text_or_nothing(dataset, "units");
    array.calendar = text_or_nothing(dataset, "calendar");
    return array;
  }

  std::string path_;
  hdf5_input file_;
  std::vector<std::string> names_;
};

}  // namespace

std::unique_ptr<array_file> open_hdf5(byte_source& source) {
  return std::make_unique<hdf5_file>(source);
}

}  // namespace rhodes::detail
