#include <rhodes/io/hdf5/input_file.hpp>

#include <hdf5_hl.h>
#if __has_include(<liblzf/lzf.h>)
#include <liblzf/lzf.h>
#else
#include <lzf.h>
#endif

#include <algorithm>
#include <array>
#include <climits>
#include <cstring>

namespace rhodes::detail {
namespace {

constexpr H5Z_filter_t lzf_filter_id = 32000;
/// LZF spends three bytes on a match of at most 264.
constexpr std::size_t max_lzf_ratio = 88;

// h5py's filter, whose third setting is a chunk's size in bytes. It gives 0 for a failure.
std::size_t unpack_lzf(unsigned flags, std::size_t count, const unsigned* settings,
                       std::size_t packed, std::size_t* capacity, void** buffer) {
  if ((flags & H5Z_FLAG_REVERSE) == 0) return 0;
  const std::size_t most = std::min<std::size_t>(max_lzf_ratio * packed, UINT_MAX);
  // An earlier filter may have made the chunk a little larger.
  for (const std::size_t room : {count >= 3 ? std::min<std::size_t>(settings[2], most) : 0, most}) {
    void* plain = H5allocate_memory(room, false);
    const unsigned size = plain != nullptr ? lzf_decompress(*buffer, packed, plain, room) : 0;
    if (size > 0) {
      H5free_memory(std::exchange(*buffer, plain));
      *capacity = room;
      return size;
    }
    H5free_memory(plain);
  }
  return 0;
}

hdf5_id open_input(const hdf5_calls& h5, const byte_source& source, std::string& image) {
  if (source.is_plain_file()) return h5.open(source.name());
  return h5.own(H5LTopen_file_image(image.data(), image.size(),
                                    H5LT_FILE_IMAGE_DONT_COPY | H5LT_FILE_IMAGE_DONT_RELEASE));
}

}  // namespace

hdf5_input::hdf5_input(byte_source& source)
    : name_(source.name()),
      h5_(name_ + " is truncated or corrupt, as HDF5", name_),
      image_(source.is_plain_file() ? "" : source.read_all()),
      size_(source.is_plain_file() ? static_cast<double>(std::filesystem::file_size(name_))
                                   : source.limit().packed()),
      file_(open_input(h5_, source, image_)) {}

hdf5_id hdf5_input::open(const std::string& path) const {
  return h5_.own(H5Oopen(file_, ("/" + path).c_str(), H5P_DEFAULT));
}

void hdf5_input::walk(int max_depth,
                      const std::function<bool(const std::string&, hid_t)>& visit) const {
  std::vector<std::pair<std::string, int>> groups{{"", 0}};
  hsize_t links = 0;
  for (std::size_t done = 0; done < groups.size(); ++done) {
    const auto [path, depth] = groups[done];
    const hdf5_id group = open(path);
    H5G_info_t about;
    h5_.check(H5Gget_info(group, &about));
    links += std::min<hsize_t>(about.nlinks, max_members + 1);
    require(links <= max_members, name_, " has more than ", max_members, " groups and datasets");
    for (hsize_t k = 0; k < about.nlinks; ++k) {
      std::array<char, 1024> name{};
      h5_.check(H5Lget_name_by_idx(group, ".", H5_INDEX_NAME, H5_ITER_INC, k, name.data(),
                                   name.size(), H5P_DEFAULT));
      H5L_info_t link;
      h5_.check(H5Lget_info(group, name.data(), &link, H5P_DEFAULT));
      if (link.type != H5L_TYPE_HARD) continue;
      const hdf5_id object(H5Oopen(group, name.data(), H5P_DEFAULT));
      if (visit(path + name.data(), object) && H5Iget_type(object) == H5I_GROUP &&
          depth < max_depth)
        groups.emplace_back(path + name.data() + '/', depth + 1);
    }
  }
}

std::vector<double> hdf5_input::numbers_of(hid_t object, const char* attribute) const {
  const htri_t exists = H5Aexists(object, attribute);
  h5_.check(exists);
  if (exists == 0) return {};
  const hdf5_id found = h5_.own(H5Aopen(object, attribute, H5P_DEFAULT));
  const hssize_t count = H5Sget_simple_extent_npoints(h5_.own(H5Aget_space(found)));
  constexpr hssize_t max_numbers = 256;
  std::vector<double> numbers(std::clamp<hssize_t>(count, 1, max_numbers));
  require(std::ssize(numbers) == count && H5Aread(found, H5T_NATIVE_DOUBLE, numbers.data()) >= 0,
          name_, " has an attribute ", attribute, " that is not a number, nor a few");
  return numbers;
}

std::string hdf5_input::text_of(hid_t object, const char* attribute) const {
  if (H5Aexists(object, attribute) <= 0) return {};
  const hdf5_id found = h5_.own(H5Aopen(object, attribute, H5P_DEFAULT));
  const hdf5_id type = h5_.own(H5Aget_type(found));
  require(H5Tget_class(type) == H5T_STRING &&
              H5Sget_simple_extent_npoints(h5_.own(H5Aget_space(found))) == 1,
          name_, " has an attribute ", attribute, " that is not one text");
  return read_texts(type, 1, [&](hid_t as, void* to) { h5_.check(H5Aread(found, as, to)); })[0];
}

void hdf5_input::require_readable(hid_t dataset, const std::string& subject) const {
  const hdf5_id creation = h5_.own(H5Dget_create_plist(dataset));
  require(H5Pget_external_count(creation) == 0 && H5Pget_layout(creation) != H5D_VIRTUAL, subject,
          " is stored in other files");
  // The library unpacks a whole chunk, however little of it the dataset fills.
  std::array<hsize_t, H5S_MAX_RANK> chunk{};
  const int axes = H5Pget_chunk(creation, chunk.size(), chunk.data());
  auto chunk_bytes = static_cast<double>(H5Tget_size(h5_.own(H5Dget_type(dataset))));
  for (int k = 0; k < axes; ++k) chunk_bytes *= static_cast<double>(chunk[k]);
  limit().add(chunk_bytes);
  for (int k = 0; k < H5Pget_nfilters(creation); ++k) {
    std::array<char, 64> name{};
    const H5Z_filter_t filter =
        H5Pget_filter2(creation, k, nullptr, nullptr, nullptr, name.size(), name.data(), nullptr);
    // An h5py in this process may have its own, which can write too.
    if (H5Zfilter_avail(filter) > 0) continue;
    require(filter == lzf_filter_id, subject, " is compressed with the filter ", filter, " (",
            in_quotes(name.data()),
            "): put its plugin on HDF5_PLUGIN_PATH, or save the file with gzip");
    const H5Z_class2_t lzf{H5Z_CLASS_T_VERS, filter, 0, 1, "lzf", nullptr, nullptr, unpack_lzf};
    h5_.check(H5Zregister(&lzf));
  }
}

array_data hdf5_input::read(hid_t dataset, const std::string& subject, expansion_limit& limit,
                            bool last_only) const {
  require_readable(dataset, subject);
  const hdf5_id type = h5_.own(H5Dget_type(dataset));
  const hdf5_id space = h5_.own(H5Dget_space(dataset));
  std::vector<hsize_t> shape = h5_.shape_of(dataset);
  if (H5Sget_simple_extent_type(space) == H5S_NULL) shape = {0};
  if (last_only && !shape.empty() && shape[0] > 0) {
    std::vector<hsize_t> first(shape.size());
    first[0] = std::exchange(shape[0], 1) - 1;
    h5_.check(
        H5Sselect_hyperslab(space, H5S_SELECT_SET, first.data(), nullptr, shape.data(), nullptr));
    shape.erase(shape.begin());
  }
  array_data array{{shape.begin(), shape.end()}};
  const hsize_t count = values_in(array.shape, subject);
  limit.add(static_cast<double>(count) * static_cast<double>(H5Tget_size(type)));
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
  return array;
}

std::vector<std::string> hdf5_input::read_texts(
    hid_t type, std::size_t count, const std::function<void(hid_t, void*)>& read_as) const {
  std::vector<std::string> texts(count);
  if (H5Tis_variable_str(type) > 0) {
    std::vector<char*> each(count);
    read_as(h5_.text_type(H5Tget_cset(type)), static_cast<void*>(each.data()));
    for (std::size_t k = 0; k < count; ++k) {
      texts[k] = each[k] != nullptr ? each[k] : "";
      H5free_memory(each[k]);
    }
    return texts;
  }
  const std::size_t width = H5Tget_size(type);
  std::string all(count * width, '\0');
  read_as(type, all.data());
  for (std::size_t k = 0; k < count; ++k)
    texts[k].assign(&all[k * width], strnlen(&all[k * width], width));
  return texts;
}

}  // namespace rhodes::detail
