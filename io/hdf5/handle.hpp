// HDF5's C interface, with lifetimes and exceptions. Only this folder includes it.
#pragma once

#include <rhodes/core/compiler.hpp>
#include <rhodes/core/errors.hpp>

#include <hdf5.h>

#include <utility>
#include <vector>

namespace rhodes::detail {

/// Our results have this as their attribute "format".
inline constexpr const char* result_format_name = "rhodes result";

class hdf5_id {
 public:
  explicit hdf5_id(hid_t id) : id_(id) {}
  hdf5_id(hdf5_id&& other) noexcept : id_(other.release()) {}
  hdf5_id& operator=(hdf5_id&&) = delete;
  ~hdf5_id() {
    if (id_ >= 0) H5Idec_ref(id_);
  }
  operator hid_t() const { return id_; }
  hid_t release() { return std::exchange(id_, -1); }

 private:
  hid_t id_;
};

/// While it lives the library prints nothing, and its failures become `input_error`s.
class hdf5_calls {
 public:
  /// `failure` opens each message, but that for an `input` that is too new for the library.
  explicit hdf5_calls(std::string failure, std::string input = {})
      : failure_(std::move(failure)), input_(std::move(input)) {
    H5Eget_auto2(H5E_DEFAULT, &printer_, &printer_data_);
    H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  }
  hdf5_calls(const hdf5_calls&) = delete;
  hdf5_calls& operator=(const hdf5_calls&) = delete;
  ~hdf5_calls() { H5Eset_auto2(H5E_DEFAULT, printer_, printer_data_); }

  void check(std::int64_t status) const {
    if (status >= 0) return;
    std::string cause;
    const auto innermost = [](unsigned depth, const H5E_error2_t* error, void* found) -> herr_t {
      if (depth == 0 && error->desc != nullptr) *static_cast<std::string*>(found) = error->desc;
      return 0;
    };
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, innermost, &cause);
    require(input_.empty() || cause.find("version") == std::string::npos, input_,
            " has a newer layout than this build's HDF5 ", H5_VERS_MAJOR, ".", H5_VERS_MINOR,
            " reads (", cause, "): save it without libver='latest'");
    throw input_error(failure_ + ": " + cause);
  }
  [[nodiscard]] hdf5_id own(hid_t id) const {
    check(id);
    return hdf5_id(id);
  }

  /// The library's own lock would clash with that on a draft, and fails on some file systems.
  [[nodiscard]] hdf5_id file_access() const {
    hdf5_id access = own(H5Pcreate(H5P_FILE_ACCESS));
    check(H5Pset_file_locking(access, false, true));
    return access;
  }
  [[nodiscard]] hdf5_id open(const std::string& path) const {
    return own(H5Fopen(path.c_str(), H5F_ACC_RDONLY, file_access()));
  }
  [[nodiscard]] hdf5_id text_type(H5T_cset_t characters = H5T_CSET_UTF8) const {
    hdf5_id type = own(H5Tcopy(H5T_C_S1));
    check(H5Tset_size(type, H5T_VARIABLE));
    check(H5Tset_cset(type, characters));
    return type;
  }
  [[nodiscard]] std::vector<hsize_t> shape_of(hid_t dataset) const {
    const hdf5_id space = own(H5Dget_space(dataset));
    std::vector<hsize_t> shape(H5S_MAX_RANK);
    const int axes = H5Sget_simple_extent_dims(space, shape.data(), nullptr);
    check(axes);
    shape.resize(axes);
    return shape;
  }

 private:
  std::string failure_;
  std::string input_;
  H5E_auto2_t printer_ = nullptr;
  void* printer_data_ = nullptr;
};

}  // namespace rhodes::detail
