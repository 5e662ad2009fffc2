// What MATLAB saves with -v6 and -v7, and SciPy and Octave too, through matio.
#include <rhodes/io/matlab/screening.hpp>
#include <rhodes/io/matlab/variables.hpp>

#include <matio.h>
#include <sys/mman.h>

#include <cstdio>

namespace rhodes::detail {
namespace {

using shared_variable = std::shared_ptr<matvar_t>;

template <class X>
std::vector<double> widened(const void* data, std::size_t count) {
  return {static_cast<const X*>(data), static_cast<const X*>(data) + count};
}

std::vector<double> numbers_at(const void* data, std::size_t count, matio_types type,
                               const std::string& subject) {
  if (count == 0) return {};
  constexpr std::pair<matio_types, std::vector<double> (*)(const void*, std::size_t)> all[] = {
      {MAT_T_DOUBLE, widened<double>},      {MAT_T_SINGLE, widened<float>},
      {MAT_T_INT8, widened<std::int8_t>},   {MAT_T_UINT8, widened<std::uint8_t>},
      {MAT_T_INT16, widened<std::int16_t>}, {MAT_T_UINT16, widened<std::uint16_t>},
      {MAT_T_INT32, widened<std::int32_t>}, {MAT_T_UINT32, widened<std::uint32_t>},
      {MAT_T_INT64, widened<std::int64_t>}, {MAT_T_UINT64, widened<std::uint64_t>},
      {MAT_T_UTF16, widened<std::uint16_t>}};
  for (const auto& [stored, widen] : all) {
    if (stored != type || data == nullptr) continue;
    std::vector<double> numbers = widen(data, count);
    if (type == MAT_T_INT64 || type == MAT_T_UINT64) require_exact(numbers, subject);
    return numbers;
  }
  throw input_error(subject + " is corrupt: its values cannot be read");
}

std::u32string characters_of(const matvar_t& it, const std::string& subject) {
  if (it.data == nullptr) return {};
  if (it.data_type != MAT_T_UTF8) {
    const std::size_t count = it.nbytes / std::max(it.data_size, 1);
    const matio_types type = it.data_type == MAT_T_INT8 ? MAT_T_UINT8 : it.data_type;
    const std::vector<double> units = numbers_at(it.data, count, type, subject);
    return {units.begin(), units.end()};
  }
  try {
    return std::filesystem::path(std::string(static_cast<char*>(it.data), it.nbytes)).u32string();
  } catch (const std::filesystem::filesystem_error&) {
    throw input_error(subject + " holds characters that are not UTF-8");
  }
}

std::vector<index_t> dimensions_of(const matvar_t& it) { return {it.dims, it.dims + it.rank}; }

matlab_value sparse_value(const matvar_t& it, const std::string& subject) {
  const auto* matrix = static_cast<const mat_sparse_t*>(it.data);
  require(matrix != nullptr && matrix->njc > 0, subject, " is corrupt: it has no columns");
  return {{dimensions_of(it), numbers_at(matrix->data, matrix->ndata, it.data_type, subject)},
          numbers_at(matrix->jc, matrix->njc, MAT_T_UINT32, subject),
          numbers_at(matrix->ir, matrix->nir, MAT_T_UINT32, subject)};
}

// Of anything but cells.
matlab_value plain_value(const matvar_t* it, const std::string& subject) {
  if (it == nullptr || it->class_type == MAT_C_EMPTY) return {{{0, 0}}};
  const matio_classes kind = it->class_type;
  if (kind == MAT_C_OBJECT || kind >= MAT_C_FUNCTION) refuse_matlab_object(subject);
  if (kind == MAT_C_STRUCT || kind == MAT_C_CELL) refuse_matlab_collection(subject);
  if (it->isComplex != 0) refuse_matlab_complex(subject);
  if (kind == MAT_C_SPARSE) return sparse_value(*it, subject);
  const std::vector<index_t> shape = dimensions_of(*it);
  if (kind == MAT_C_CHAR) return matlab_characters(shape, characters_of(*it, subject), subject);
  return {{shape, numbers_at(it->data, values_in(shape, subject), it->data_type, subject)}};
}

matlab_value value_of(matvar_t* it, const std::string& subject) {
  if (it == nullptr || it->class_type != MAT_C_CELL) return plain_value(it, subject);
  const auto cell = [&](index_t k) {
    return plain_value(Mat_VarGetCell(it, static_cast<int>(k)), subject);
  };
  return matlab_cells(dimensions_of(*it), cell, subject);
}

// NOLINTNEXTLINE(misc-no-recursion): the screening has limited the depth
void list_variable(const std::string& name, const shared_variable& it, const std::string& file,
                   std::vector<matlab_variable>& all) {
  if (!it || it->class_type != MAT_C_STRUCT || values_in(dimensions_of(*it), file) != 1) {
    require(all.size() < max_members, file, " holds more than ", max_members, " variables");
    all.push_back({name, [it](const std::string& subject) { return value_of(it.get(), subject); }});
    return;
  }
  for (unsigned k = 0; k < Mat_VarGetNumberOfFields(it.get()); ++k) {
    list_variable(text(name, ".", Mat_VarGetStructFieldnames(it.get())[k]),
                  {it, Mat_VarGetStructFieldByIndex(it.get(), k, 0)}, file, all);
  }
}

// matio reads only from a path.
std::shared_ptr<mat_t> open_in_memory(const std::string& bytes, const std::string& name) {
  const std::shared_ptr<std::FILE> copy(fdopen(memfd_create("rhodes", MFD_CLOEXEC), "w"),
                                        [](std::FILE* file) {
                                          if (file != nullptr) std::fclose(file);
                                        });
  require(copy && std::fwrite(bytes.data(), 1, bytes.size(), copy.get()) == bytes.size() &&
              std::fflush(copy.get()) == 0,
          "there is no memory to unpack ", name);
  mat_t* file = Mat_Open(text("/proc/self/fd/", fileno(copy.get())).c_str(), MAT_ACC_RDONLY);
  require(file != nullptr, name, " cannot be opened as a MAT-file");
  return {file, Mat_Close};
}

}  // namespace

std::unique_ptr<array_file> open_matlab_5(byte_source& source) {
  screened_mat_file screened = screen_mat_file(source);
  const std::shared_ptr<mat_t> file = open_in_memory(screened.bytes, source.name());
  std::string().swap(screened.bytes);
  std::vector<matlab_variable> all;
  for (index_t k = 0; k < screened.variables; ++k) {
    const shared_variable it(Mat_VarReadNext(file.get()), Mat_VarFree);
    require(it && it->name != nullptr, source.name(), " is corrupt: its variable number ", k + 1,
            " cannot be read");
    list_variable(it->name, it, source.name(), all);
  }
  for (const std::string& name : screened.objects) {
    all.push_back(
        {name, [](const std::string& subject) -> matlab_value { refuse_matlab_object(subject); }});
  }
  return matlab_arrays(std::move(all), source);
}

}  // namespace rhodes::detail
