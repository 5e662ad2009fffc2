// Named arrays in NumPy's .npy and .npz, and in HDF5.
#pragma once

#include <rhodes/io/input/byte_source.hpp>

#include <vector>

namespace rhodes::detail {

/// It holds numbers or texts, with the last axis fastest.
struct array_data {
  std::vector<index_t> shape;
  std::vector<double> numbers{};
  std::vector<std::string> texts{};
  /// In HDF5, the dataset that labels each axis; it may be empty, or absent from the file's names.
  std::vector<std::string> axes{};

  [[nodiscard]] index_t size() const { return std::ssize(numbers) + std::ssize(texts); }
};

/// Such as "3 x 4".
std::string shape_text(const std::vector<index_t>& shape);

/// Members throw `input_error`, with the file's name and the cause.
class array_file {
 public:
  virtual ~array_file() = default;
  /// The one array of a .npy file has an empty name.
  [[nodiscard]] virtual std::vector<std::string> names() const = 0;
  virtual array_data read(const std::string& name) = 0;
  /// The same, but only the last save of a variable in one of our own results.
  virtual array_data read_last_save(const std::string& name) { return read(name); }
};

/// Null if the content is of none of these kinds. `source` must outlive the result.
std::unique_ptr<array_file> open_arrays(byte_source& source);

/// One .npy stream, from a `read` that works as `byte_source::read` does.
array_data read_npy(const std::string& name,
                    const std::function<std::size_t(std::string&, std::size_t)>& read);
std::unique_ptr<array_file> open_npz(byte_source& source);
std::unique_ptr<array_file> open_hdf5(const std::string& path);

}  // namespace rhodes::detail
