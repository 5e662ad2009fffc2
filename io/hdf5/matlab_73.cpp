// What MATLAB saves with -v7.3: HDF5 with the axes in reverse, and the classes in attributes.
// matio reads these too, but follows references and links without a limit.
#include <rhodes/io/hdf5/input_file.hpp>

#include <rhodes/io/matlab/variables.hpp>

#include <algorithm>

namespace rhodes::detail {
namespace {

bool is_matlab_object(const hdf5_input& file, hid_t object) {
  constexpr std::string_view plain[] = {"",     "double", "single", "logical",
                                        "char", "cell",   "struct", "canonical empty"};
  const std::string kind = file.text_of(object, "MATLAB_class");
  return H5Aexists(object, "MATLAB_object_decode") > 0 ||
         (std::ranges::count(plain, kind) == 0 && !kind.starts_with("int") &&
          !kind.starts_with("uint"));
}

class matlab_73_variable {
 public:
  matlab_73_variable(const hdf5_input& file, const std::string& subject)
      : file_(file), h5_(file.calls()), subject_(subject), limit_(file.limit()) {}

  matlab_value value_of(hid_t object) {
    if (file_.text_of(object, "MATLAB_class") != "cell" || is_empty(object))
      return plain_value(object);
    file_.require_readable(object, subject_);
    const std::vector<hsize_t> stored = h5_.shape_of(object);
    const std::vector<index_t> shape(stored.rbegin(), stored.rend());
    const index_t count = values_in(shape, subject_);
    limit_.add(static_cast<double>(count) * sizeof(hobj_ref_t));
    std::vector<hobj_ref_t> cells(count);
    h5_.check(H5Dread(object, H5T_STD_REF_OBJ, H5S_ALL, H5S_ALL, H5P_DEFAULT, cells.data()));
    const auto cell = [&](index_t k) {
      return plain_value(h5_.own(H5Rdereference2(object, H5P_DEFAULT, H5R_OBJECT, &cells[k])));
    };
    return matlab_cells(shape, cell, subject_);
  }

 private:
  // Its data are then its dimensions.
  [[nodiscard]] bool is_empty(hid_t object) const {
    const std::vector<double> mark = file_.numbers_of(object, "MATLAB_empty");
    return !mark.empty() && mark[0] != 0;
  }

  matlab_value plain_value(hid_t object) {
    if (is_matlab_object(file_, object)) refuse_matlab_object(subject_);
    if (H5Aexists(object, "MATLAB_sparse") > 0) return sparse_value(object);
    array_data array = is_empty(object) ? array_data{{0, 0}} : numbers_in(object);
    if (file_.text_of(object, "MATLAB_class") != "char") return {std::move(array)};
    std::u32string units;
    for (const double unit : array.numbers) {
      require(unit >= 0 && unit <= 0x10ffff, subject_, " holds characters that are not UTF-16");
      units += static_cast<char32_t>(unit);
    }
    return matlab_characters(array.shape, units, subject_);
  }

  array_data numbers_in(hid_t object) {
    if (H5Iget_type(object) != H5I_DATASET) refuse_matlab_collection(subject_);
    const H5T_class_t kind = H5Tget_class(h5_.own(H5Dget_type(object)));
    if (kind == H5T_REFERENCE) refuse_matlab_collection(subject_);
    if (kind == H5T_COMPOUND) refuse_matlab_complex(subject_);
    array_data array = file_.read(object, subject_, limit_);
    if (kind != H5T_FLOAT) require_exact(array.numbers, subject_);
    std::ranges::reverse(array.shape);
    if (array.shape.empty()) array.shape = {1};
    return array;
  }

  // A matrix of zeros has only `jc`.
  std::vector<double> part_of(hid_t matrix, const char* name) {
    H5L_info_t link;
    if (H5Lget_info(matrix, name, &link, H5P_DEFAULT) < 0 || link.type != H5L_TYPE_HARD) return {};
    return numbers_in(h5_.own(H5Oopen(matrix, name, H5P_DEFAULT))).numbers;
  }

  matlab_value sparse_value(hid_t matrix) {
    const double rows = file_.numbers_of(matrix, "MATLAB_sparse")[0];
    std::vector<double> starts = part_of(matrix, "jc");
    require(rows >= 0 && rows < 0x1p53 && !starts.empty(), subject_, " is corrupt: it has no size");
    const std::vector<index_t> shape{static_cast<index_t>(rows), std::ssize(starts) - 1};
    return {{shape, part_of(matrix, "data")}, std::move(starts), part_of(matrix, "ir")};
  }

  const hdf5_input& file_;
  const hdf5_calls& h5_;
  const std::string& subject_;
  expansion_limit limit_;
};

}  // namespace

std::unique_ptr<array_file> open_matlab_73(byte_source& source) {
  const auto file = std::make_shared<const hdf5_input>(source);
  std::vector<matlab_variable> all;
  file->walk(max_matlab_nesting, [&](const std::string& path, hid_t object) {
    // "#refs#" and "#subsystem#" hold the contents of cells and of objects.
    if (path.starts_with('#')) return false;
    if (H5Iget_type(object) == H5I_GROUP && H5Aexists(object, "MATLAB_sparse") <= 0 &&
        !is_matlab_object(*file, object))
      return true;
    std::string name = path;
    std::ranges::replace(name, '/', '.');
    all.push_back({name, [file, path](const std::string& subject) {
                     return matlab_73_variable(*file, subject).value_of(file->open(path));
                   }});
    return false;
  });
  return matlab_arrays(std::move(all), source);
}

}  // namespace rhodes::detail
