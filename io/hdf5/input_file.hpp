#pragma once

#include <rhodes/io/hdf5/handle.hpp>
#include <rhodes/io/input/array_file.hpp>

namespace rhodes::detail {

/// Another program's HDF5 file, read within the limits. Members throw `input_error`.
class hdf5_input {
 public:
  /// `source` must outlive this.
  explicit hdf5_input(byte_source& source);

  [[nodiscard]] const hdf5_calls& calls() const { return h5_; }
  [[nodiscard]] hid_t root() const { return file_; }
  [[nodiscard]] expansion_limit limit() const { return {name_, size_}; }
  [[nodiscard]] hdf5_id open(const std::string& path) const;

  /// Calls `visit` with each object's path, and enters the groups for which it returns true. The
  /// object is negative if the library cannot open it. Soft and external links are not followed.
  void walk(int max_depth,
            const std::function<bool(const std::string& path, hid_t object)>& visit) const;

  /// Empty if there is no such attribute.
  [[nodiscard]] std::vector<double> numbers_of(hid_t object, const char* attribute) const;
  [[nodiscard]] std::string text_of(hid_t object, const char* attribute) const;

  /// The numbers or texts as they are stored: all, or just the last index of the first axis.
  [[nodiscard]] array_data read(hid_t dataset, const std::string& subject, expansion_limit& limit,
                                bool last_only = false) const;
  /// Throws unless the values are in this file, and the library can decode them.
  void require_readable(hid_t dataset, const std::string& subject) const;

 private:
  [[nodiscard]] std::vector<std::string> read_texts(
      hid_t type, std::size_t count, const std::function<void(hid_t, void*)>& read_as) const;

  std::string name_;
  hdf5_calls h5_;
  std::string image_;  ///< The bytes, unless the library can read them from the disk.
  double size_;
  hdf5_id file_;
};

/// Applies netCDF's attributes for missing, unsigned and packed values to a dataset's numbers.
void apply_netcdf_conventions(const hdf5_input& file, hid_t dataset, const std::string& subject,
                              std::vector<double>& numbers);

}  // namespace rhodes::detail
