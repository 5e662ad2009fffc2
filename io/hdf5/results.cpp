// The library lays out the whole file in advance, with each variable in one stretch, and closes it.
// Rows are then written straight into those stretches, so no kill can damage what describes them.
#include <rhodes/io/results/result_format.hpp>

#include <rhodes/io/hdf5/handle.hpp>
#include <rhodes/io/results/distinct_names.hpp>

#include <hdf5_hl.h>

#include <algorithm>
#include <numeric>
#include <set>

namespace rhodes::detail {
namespace {

constexpr index_t format_version = 1;
constexpr double margin_bytes = 1 << 16;

using words = std::vector<std::string>;

std::vector<const char*> pointers_to(const words& texts) {
  std::vector<const char*> pointers(texts.size());
  std::ranges::transform(texts, pointers.begin(), &std::string::c_str);
  return pointers;
}

/// A dataset that the rows fill.
struct stream {
  result_variable variable;
  bool is_leading;
  index_t first;  ///< Its place in a row's leading columns, or in its values.
  index_t size;
  index_t row_bytes;
  index_t offset = 0;
  /// For the positions along an inner axis, which its first rows give.
  std::optional<index_t> max_rows{};
  std::string given_name{};  ///< If the dataset could not have it.
};

class file_builder {
 public:
  file_builder(const draft_file& draft, const result_layout& layout, index_t capacity)
      : layout_(layout),
        capacity_(capacity),
        h5_("cannot write " + draft.name()),
        file_(h5_.own(
            H5Fcreate(draft.path().c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, h5_.file_access()))) {
    for (const auto& [name, value] : layout.attributes) put_attribute(file_, name, value);
    put_attribute(file_, "format", result_format_name);
    put_attribute(file_, "format_version", format_version);
  }

  void add_array(const result_array& array) {
    require(std::ssize(array.values) == layout_.size_of(array), "the array ", in_quotes(array.name),
            " does not fit its axes");
    const hdf5_id dataset = create(array.name, H5T_NATIVE_DOUBLE, array.axes);
    write(dataset, H5T_NATIVE_DOUBLE, array.values);
    attach(dataset, array.axes);
  }

  void add_stream(stream& added, const words& row_axes) {
    words axes = added.max_rows ? words{added.variable.name} : row_axes;
    axes.insert(axes.end(), added.variable.axes.begin(), added.variable.axes.end());
    const bool is_single = layout_.single_precision && !added.is_leading;
    hdf5_id dataset =
        create(added.variable.name, is_single ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE, axes);
    if (!added.given_name.empty()) put_attribute(dataset, "long_name", added.given_name);
    added.offset = static_cast<index_t>(H5Dget_offset(dataset));
    if (axes == words{added.variable.name})
      make_scale(added.variable.name, std::move(dataset));
    else
      attach(dataset, axes);
  }

  void close() {
    scales_.clear();
    h5_.check(H5Fclose(file_.release()));
  }

 private:
  [[nodiscard]] hdf5_id create(const std::string& name, hid_t type, const words& axes) const {
    std::vector<hsize_t> shape;
    for (const std::string& each : axes)
      shape.push_back(layout_.row_axes.empty() && each == layout_.leading[0]
                          ? capacity_
                          : layout_.axis(each).size);
    const hdf5_id space =
        h5_.own(H5Screate_simple(static_cast<int>(shape.size()), shape.data(), nullptr));
    const hdf5_id linking = h5_.own(H5Pcreate(H5P_LINK_CREATE));
    h5_.check(H5Pset_create_intermediate_group(linking, 1));
    h5_.check(H5Pset_char_encoding(linking, H5T_CSET_UTF8));
    const hdf5_id creation = h5_.own(H5Pcreate(H5P_DATASET_CREATE));
    h5_.check(H5Pset_obj_track_times(creation, false));
    if (H5Tget_class(type) != H5T_STRING) {
      h5_.check(H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY));
      h5_.check(H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER));
    }
    return h5_.own(H5Dcreate2(file_, name.c_str(), type, space, linking, creation, H5P_DEFAULT));
  }

  template <class X>
  void write(hid_t dataset, hid_t type, const std::vector<X>& values) const {
    if (!values.empty())
      h5_.check(H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT,
                         static_cast<const void*>(values.data())));
  }

  void put_attribute(hid_t owner, const std::string& name,
                     const std::variant<std::string, double, index_t>& value) const {
    const auto put = [&](hid_t type, const void* data) {
      const hdf5_id space = h5_.own(H5Screate(H5S_SCALAR));
      h5_.check(
          H5Awrite(h5_.own(H5Acreate2(owner, name.c_str(), type, space, H5P_DEFAULT, H5P_DEFAULT)),
                   type, data));
    };
    if (const auto* number = std::get_if<double>(&value)) return put(H5T_NATIVE_DOUBLE, number);
    if (const auto* whole = std::get_if<index_t>(&value)) return put(H5T_NATIVE_INT64, whole);
    const char* characters = std::get<std::string>(value).c_str();
    put(h5_.text_type(), static_cast<const void*>(&characters));
  }

  void make_scale(const std::string& name, hdf5_id dataset) {
    h5_.check(H5DSset_scale(dataset, name.c_str()));
    scales_.emplace(name, std::move(dataset));
  }

  void add_axis(const result_axis& along) {
    const auto add = [&](hid_t type, const auto& values) {
      require(std::ssize(values) == along.size, "the axis ", in_quotes(along.name), " has ",
              values.size(), " labels for ", along.size, " places");
      hdf5_id dataset = create(along.name, type, {along.name});
      write(dataset, type, values);
      make_scale(along.name, std::move(dataset));
    };
    if (!along.positions.empty()) return add(H5T_NATIVE_DOUBLE, along.positions);
    if (!along.names.empty()) return add(h5_.text_type(), pointers_to(along.names));
    if (!along.ids.empty()) return add(H5T_NATIVE_INT64, along.ids);
    std::vector<index_t> numbers(along.size);
    std::iota(numbers.begin(), numbers.end(), 0);
    add(H5T_NATIVE_INT64, numbers);
  }

  void attach(hid_t dataset, const words& axes) {
    for (unsigned k = 0; k < axes.size(); ++k) {
      if (!scales_.contains(axes[k])) add_axis(layout_.axis(axes[k]));
      h5_.check(H5DSattach_scale(dataset, scales_.at(axes[k]), k));
      h5_.check(H5DSset_label(dataset, k, axes[k].c_str()));
    }
  }

  const result_layout& layout_;
  index_t capacity_;
  hdf5_calls h5_;
  hdf5_id file_;
  std::map<std::string, hdf5_id> scales_;
};

class hdf5 final : public result_format {
 public:
  explicit hdf5(result_layout layout) : layout_(std::move(layout)), width_(layout_.width()) {
    std::set<std::string> taken;
    for (const result_axis& each : layout_.axes) taken.insert(each.name);
    for (const result_array& each : layout_.arrays) {
      if (const std::size_t slash = each.name.find('/'); slash != std::string::npos)
        taken.insert(each.name.substr(0, slash));
    }
    for (index_t k = 0; k < std::ssize(layout_.leading); ++k) {
      if (std::ranges::count(layout_.row_axes, layout_.leading[k]) > 0) {
        if (k > 0)
          streams_.push_back({{layout_.leading[k]},
                              true,
                              k,
                              1,
                              sizeof(double),
                              0,
                              layout_.axis(layout_.leading[k]).size});
        continue;
      }
      result_variable lead{layout_.leading[k]};
      std::ranges::replace(lead.name, '/', '_');
      make_distinct({&lead}, taken);
      layout_.leading[k] = lead.name;
      streams_.push_back({{layout_.leading[k]}, true, k, 1, sizeof(double)});
    }
    std::vector<result_variable*> named;
    words given;
    for (result_variable& each : layout_.variables) {
      given.push_back(named.emplace_back(&each)->name);
      std::ranges::replace(each.name, '/', '_');
    }
    for (result_array& each : layout_.arrays) named.push_back(&each);
    make_distinct(named, taken);
    const index_t value_bytes = layout_.single_precision ? sizeof(float) : sizeof(double);
    index_t first = 0;
    for (std::size_t k = 0; k < given.size(); ++k) {
      const result_variable& each = layout_.variables[k];
      const index_t size = layout_.size_of(each);
      streams_.push_back(
          {each, false, std::exchange(first, first + size), size, size * value_bytes});
      if (given[k] != each.name) streams_.back().given_name = given[k];
    }
  }

  [[nodiscard]] double bytes_for(index_t rows) const override {
    double bytes = margin_bytes;
    for (const stream& each : streams_)
      bytes += static_cast<double>(each.max_rows ? 0 : rows) * static_cast<double>(each.row_bytes);
    for (const result_array& each : layout_.arrays)
      bytes += static_cast<double>(each.values.size() * sizeof(double));
    constexpr std::size_t bytes_per_text = 40;
    for (const result_axis& each : layout_.axes) {
      bytes += static_cast<double>(each.size * sizeof(double));
      for (const std::string& name : each.names)
        bytes += static_cast<double>(bytes_per_text + name.size());
    }
    return bytes;
  }

  void create(draft_file& file, index_t capacity) override {
    require(layout_.row_axes.empty() || capacity == layout_.size_of({"", layout_.row_axes}),
            "the rows of ", file.name(), " do not fill their axes");
    // The library cannot close a file that it fails to write, so that is tried without it.
    file.require_room(bytes_for(0));
    file.write_at(0, std::string(static_cast<std::size_t>(margin_bytes), '\0'));
    file.resize(static_cast<index_t>(bytes_for(capacity)));
    file_builder builder(file, layout_, capacity);
    for (stream& each : streams_)
      builder.add_stream(each,
                         layout_.row_axes.empty() ? words{layout_.leading[0]} : layout_.row_axes);
    for (const result_array& each : layout_.arrays) builder.add_array(each);
    builder.close();
    capacity_ = capacity;
    for (const stream& each : streams_) mark_unreached(file, each);
  }

  [[nodiscard]] std::vector<extent> find(const std::filesystem::path& path,
                                         written done) const override {
    std::vector<extent> found = stretches_in(path);
    for (std::size_t k = 0; k < found.size(); ++k) {
      require(found[k].bytes >= done.rows * streams_[k].row_bytes, path.string(),
              " has too few rows");
      found[k].bytes = done.rows * streams_[k].row_bytes;
    }
    return found;
  }

  bool go_on(draft_file& file, written /*done*/, index_t capacity) override {
    const std::vector<extent> found = stretches_in(file.path());
    for (std::size_t k = 0; k < found.size(); ++k) {
      if (found[k].bytes != capacity * streams_[k].row_bytes) return false;
      streams_[k].offset = found[k].offset;
    }
    capacity_ = capacity;
    return true;
  }

  [[nodiscard]] bool holds(index_t rows) const override { return rows <= capacity_; }

  void append(draft_file& file, const row_block& block, written& done) override {
    for (const stream& each : streams_) {
      const index_t rows = std::min(block.rows, each.max_rows.value_or(capacity_) - done.rows);
      if (rows <= 0) continue;
      const auto write = [&](const auto* values, index_range held) {
        const index_t first = std::max(each.first, held.first);
        const index_t count = std::min(each.first + each.size, held.end()) - first;
        if (count <= 0) return;
        values += first - held.first;
        std::string_view bytes = bytes_of(values, rows * count);
        if (rows > 1 && held.count != count) {
          gathered_.clear();
          for (index_t row = 0; row < rows; ++row)
            gathered_ += bytes_of(values + row * held.count, count);
          bytes = gathered_;
        }
        file.write_at(each.offset + done.rows * each.row_bytes +
                          (first - each.first) * index_t{sizeof *values},
                      bytes);
      };
      if (!each.is_leading)
        block.visit(layout_, [&](const auto* values) { write(values, block.columns); });
      else if (block.columns.first == 0)
        write(block.leading.data(), {0, std::ssize(layout_.leading)});
    }
    done.rows += block.finished_rows(width_);
  }

  bool close(draft_file& /*file*/, written& done) override { return done.rows == capacity_; }

 private:
  // After a kill, room that was never written would read as zeros. To fill it all would double the
  // writing, so it is the end of each dataset that holds NaN until its rows come.
  void mark_unreached(draft_file& file, const stream& rows) const {
    constexpr index_t max_bytes = 1 << 23;
    const index_t all = rows.max_rows.value_or(capacity_) * rows.row_bytes;
    const index_t bytes =
        std::min(all, max_bytes / (rows.is_leading ? 1 : std::ssize(streams_)) / 8 * 8);
    // All bits set are NaN in either precision.
    file.write_at(rows.offset + all - bytes, std::string(bytes, '\xff'));
  }

  [[nodiscard]] std::vector<extent> stretches_in(const std::filesystem::path& path) const {
    const hdf5_calls h5("cannot read " + path.string());
    const hdf5_id file = h5.open(path);
    std::vector<extent> found;
    found.reserve(streams_.size());
    for (const stream& each : streams_) {
      const hdf5_id dataset = h5.own(H5Dopen2(file, each.variable.name.c_str(), H5P_DEFAULT));
      found.push_back({static_cast<index_t>(H5Dget_offset(dataset)),
                       static_cast<index_t>(H5Dget_storage_size(dataset))});
    }
    return found;
  }

  result_layout layout_;
  index_t width_;
  std::vector<stream> streams_;
  index_t capacity_ = 0;
  std::string gathered_;
};

}  // namespace

std::unique_ptr<result_format> hdf5_format(const result_layout& layout) {
  return std::make_unique<hdf5>(layout);
}

}  // namespace rhodes::detail
