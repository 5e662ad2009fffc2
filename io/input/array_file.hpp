// Named arrays in NumPy's .npy and .npz, in HDF5 and netCDF, and in MATLAB's .mat.
#pragma once

#include <rhodes/io/input/byte_source.hpp>

#include <vector>

namespace rhodes::detail {

/// It holds numbers or texts, with the last axis fastest. A missing number is NaN.
struct array_data {
  std::vector<index_t> shape;
  std::vector<double> numbers{};
  std::vector<std::string> texts{};
  /// In HDF5, the dataset that labels each axis; it may be empty, or absent from the file's names.
  std::vector<std::string> axes{};
  /// netCDF's attributes of these names.
  std::string units{};
  std::string calendar{};

  [[nodiscard]] index_t size() const { return std::ssize(numbers) + std::ssize(texts); }
};

/// Such as "3 x 4".
std::string shape_text(const std::vector<index_t>& shape);
/// Of an array that was stored with the first axis fastest.
void to_row_major(array_data& array);
/// Throws `input_error` if a number that was stored as a whole one may have been rounded.
void require_exact(const std::vector<double>& whole_numbers, const std::string& subject);
/// The values in an array of this shape. Throws `input_error` if they would not fit in memory.
index_t values_in(const std::vector<index_t>& shape, const std::string& subject);

/// Members throw `input_error`, with the file's name and the cause.
class array_file {
 public:
  virtual ~array_file() = default;
  /// The one array of a .npy file has an empty name.
  [[nodiscard]] virtual std::vector<std::string> names() const = 0;
  virtual array_data read(const std::string& name) = 0;
  /// The same, but only the last save of a variable in one of our own results.
  virtual array_data read_last_save(const std::string& name) { return read(name); }
  /// What one of our own results calls a variable, whose name an axis may have taken.
  [[nodiscard]] virtual std::string stored_name(const std::string& name) const { return name; }
  /// Of a matrix that is stored as sparse, the arrays that `scipy.sparse.save_npz` would write; of
  /// any other array, null. `read` gives either in full.
  virtual std::unique_ptr<array_file> read_sparse(const std::string& /*name*/) { return {}; }
  /// The arrays that label others: netCDF's coordinates, and HDF5's dimension scales.
  [[nodiscard]] virtual std::vector<std::string> coordinates() const { return {}; }
  /// False if it is known, without reading the array, to have several long axes.
  [[nodiscard]] virtual bool may_be_flat(const std::string& /*name*/) const { return true; }
  /// The number by which the file's users know a matrix's first row.
  [[nodiscard]] virtual int first_index() const { return 0; }
};

using named_arrays = std::vector<std::pair<std::string, array_data>>;
/// Arrays that are in memory already, of the file `name`.
std::unique_ptr<array_file> held_arrays(std::string name, named_arrays arrays,
                                        std::vector<std::string> coordinates = {});
/// Just the array `part`, or what is in the group or the struct `part`; or all if it is empty.
std::unique_ptr<array_file> arrays_within(std::unique_ptr<array_file> all, const std::string& part,
                                          const byte_source& source);

/// Null if the content is of none of these kinds; one that no reader takes is refused by its name.
/// `source` must outlive the result.
std::unique_ptr<array_file> open_arrays(byte_source& source);

/// One .npy stream, from a `read` that works as `byte_source::read` does.
array_data read_npy(const std::string& name,
                    const std::function<std::size_t(std::string&, std::size_t)>& read);
std::unique_ptr<array_file> open_npz(byte_source& source);
std::unique_ptr<array_file> open_hdf5(byte_source& source);
std::unique_ptr<array_file> open_matlab_5(byte_source& source);
std::unique_ptr<array_file> open_matlab_73(byte_source& source);

}  // namespace rhodes::detail
