#include <rhodes/io/input/array_file.hpp>

#include <rhodes/core/backend.hpp>
#include <rhodes/io/hdf5/handle.hpp>

#include <hdf5_hl.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <optional>

namespace rhodes::detail {
namespace {

constexpr int most_depth = 8;
constexpr hsize_t most_links = 10'000;

class hdf5_file final : public array_file {
 public:
  explicit hdf5_file(const std::string& path)
      : path_(path), h5_(path + " is truncated or corrupt, as HDF5"), file_(h5_.open(path)) {
    std::vector<std::pair<std::string, int>> groups{{"", 0}};
    for (std::size_t k = 0; k < groups.size(); ++k) list(std::pair(groups[k]), groups);
    require(!names_.empty(), path, " holds no dataset");
  }

  [[nodiscard]] std::vector<std::string> names() const override { return names_; }
  array_data read(const std::string& name) override { return read(name, false); }
  array_data read_last_save(const std::string& name) override { return read(name, true); }

 private:
  // Links to other places, and to other files, are not followed.
  void list(const std::pair<std::string, int>& place,
            std::vector<std::pair<std::string, int>>& groups) {
    const hdf5_id group = h5_.own(H5Gopen2(file_, ("/" + place.first).c_str(), H5P_DEFAULT));
    H5G_info_t about;
    h5_.check(H5Gget_info(group, &about));
    links_ += std::min(about.nlinks, most_links + 1);
    require(links_ <= most_links, path_, " has more than ", most_links, " groups and datasets");
    for (hsize_t k = 0; k < about.nlinks; ++k) {
      std::array<char, 1024> name{};
      h5_.check(H5Lget_name_by_idx(group, ".", H5_INDEX_NAME, H5_ITER_INC, k, name.data(),
                                   name.size(), H5P_DEFAULT));
      H5L_info_t link;
      h5_.check(H5Lget_info(group, name.data(), &link, H5P_DEFAULT));
      if (link.type != H5L_TYPE_HARD) continue;
      const hdf5_id object = h5_.own(H5Oopen(group, name.data(), H5P_DEFAULT));
      const H5I_type_t kind = H5Iget_type(object);
      if (kind == H5I_DATASET && !is_bare_axis(object)) names_.push_back(place.first + name.data());
      if (kind == H5I_GROUP && place.second < most_depth)
        groups.emplace_back(place.first + name.data() + '/', place.second + 1);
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

  [[nodiscard]] std::optional<double> attribute(hid_t dataset, const char* name) const {
    if (H5Aexists(dataset, name) <= 0) return {};
    const hdf5_id found = h5_.own(H5Aopen(dataset, name, H5P_DEFAULT));
    double value = 0;
    require(H5Sget_simple_extent_npoints(h5_.own(H5Aget_space(found))) == 1 &&
                H5Aread(found, H5T_NATIVE_DOUBLE, &value) >= 0,
            path_, " has an attribute ", name, " that is not one number");
    return value;
  }

  // netCDF's conventions for missing and packed values.
  void unpack(hid_t dataset, std::vector<double>& numbers) const {
    for (const char* name : {"_FillValue", "missing_value"}) {
      if (const auto mark = attribute(dataset, name)) std::ranges::replace(numbers, *mark, NAN);
    }
    const double scale = attribute(dataset, "scale_factor").value_or(1);
    const double offset = attribute(dataset, "add_offset").value_or(0);
    if (scale == 1 && offset == 0) return;
    for (double& each : numbers) each = each * scale + offset;
  }

  [[nodiscard]] bool runs_over_time(hid_t dataset) const {
    std::array<char, 8> label{};
    return H5Aexists(file_, "format_version") > 0 &&
           H5DSget_label(dataset, 0, label.data(), label.size()) > 0 &&
           std::strcmp(label.data(), "t") == 0;
  }

  array_data read(const std::string& name, bool last_save) {
    const std::string subject = text(path_, "'s dataset ", in_quotes(name));
    require(std::ranges::count(names_, name) > 0, path_, " has no dataset ", in_quotes(name));
    const hdf5_id dataset = h5_.own(H5Dopen2(file_, name.c_str(), H5P_DEFAULT));
    const hdf5_id type = h5_.own(H5Dget_type(dataset));
    const hdf5_id space = h5_.own(H5Dget_space(dataset));
    const hdf5_id creation = h5_.own(H5Dget_create_plist(dataset));
    require(H5Pget_external_count(creation) == 0 && H5Pget_layout(creation) != H5D_VIRTUAL, subject,
            " is stored in other files");
    std::vector<hsize_t> shape = h5_.shape_of(dataset);
    std::vector<std::string> axes = axes_of(dataset, shape.size());
    if (last_save && !shape.empty() && shape[0] > 0 && runs_over_time(dataset)) {
      std::vector<hsize_t> first(shape.size());
      first[0] = std::exchange(shape[0], 1) - 1;
      h5_.check(
          H5Sselect_hyperslab(space, H5S_SELECT_SET, first.data(), nullptr, shape.data(), nullptr));
      shape.erase(shape.begin());
      axes.erase(axes.begin());
    }
    array_data array{{shape.begin(), shape.end()}, {}, {}, axes};
    double claimed = 1;
    for (const hsize_t length : shape) claimed *= static_cast<double>(length);
    require_modest_expansion(subject, static_cast<double>(std::filesystem::file_size(path_)),
                             claimed * static_cast<double>(H5Tget_size(type)));
    require(claimed * sizeof(double) <= host_room(), subject,
            " is too large for this machine's memory");
    const auto count = static_cast<hsize_t>(claimed);
    const hdf5_id memory = h5_.own(H5Screate_simple(1, &count, nullptr));
    const auto read_as = [&](hid_t wanted, void* to) {
      if (count > 0) h5_.check(H5Dread(dataset, wanted, memory, space, H5P_DEFAULT, to));
    };
    const H5T_class_t kind = H5Tget_class(type);
    if (kind == H5T_STRING) {
      array.texts = read_texts(type, count, read_as);
      return array;
    }
    // h5py writes truth values as an enumeration.
    require(kind == H5T_FLOAT || kind == H5T_INTEGER || kind == H5T_ENUM, subject,
            " holds neither real numbers nor text");
    array.numbers.resize(count);
    read_as(H5T_NATIVE_DOUBLE, array.numbers.data());
    require(kind == H5T_FLOAT ||
                std::ranges::all_of(array.numbers, [](double x) { return std::abs(x) < 0x1p53; }),
            subject, " holds a whole number of 2^53 or more, which would be rounded");
    unpack(dataset, array.numbers);
    return array;
  }

  std::vector<std::string> read_texts(hid_t type, hsize_t count, const auto& read_as) const {
    std::vector<std::string> texts(count);
    if (H5Tis_variable_str(type) > 0) {
      std::vector<char*> each(count);
      read_as(h5_.text_type(H5Tget_cset(type)), static_cast<void*>(each.data()));
      for (hsize_t k = 0; k < count; ++k) {
        texts[k] = each[k] != nullptr ? each[k] : "";
        H5free_memory(each[k]);
      }
      return texts;
    }
    const std::size_t width = H5Tget_size(type);
    std::string all(count * width, '\0');
    read_as(type, all.data());
    for (hsize_t k = 0; k < count; ++k)
      texts[k].assign(&all[k * width], strnlen(&all[k * width], width));
    return texts;
  }

  std::string path_;
  hdf5_calls h5_;
  hdf5_id file_;
  std::vector<std::string> names_;
  hsize_t links_ = 0;
};

}  // namespace

std::unique_ptr<array_file> open_hdf5(const std::string& path) {
  return std::make_unique<hdf5_file>(path);
}

}  // namespace rhodes::detail
