// Tells the kinds of file apart by their first bytes.
#include <rhodes/io/input/array_file.hpp>

#include <rhodes/io/input/fields.hpp>
#include <rhodes/io/matlab/variables.hpp>

namespace rhodes::detail {
namespace {

using namespace std::string_view_literals;

// The signature may follow a user block, whose size is a power of two from 512.
bool starts_hdf5(std::string_view start) {
  for (std::size_t at = 0; at < start.size(); at = at == 0 ? 512 : 2 * at) {
    if (start.substr(at).starts_with("\x89HDF\r\n")) return true;
  }
  return false;
}

// A header of 128 bytes ends in the version and the byte order.
bool starts_matlab_5(std::string_view start) {
  const std::string_view mark = start.substr(std::min<std::size_t>(124, start.size()), 4);
  return mark == "\0\1IM"sv || mark == "\1\0MI"sv;
}

// A case is a function that returns `mpc` or, in the first version, `baseMVA` and more.
bool starts_matpower(std::string_view start) {
  while (!start.empty()) {
    const std::size_t end = std::min(start.find('\n'), start.size() - 1) + 1;
    const std::string_view line = trim(start.substr(0, end));
    start.remove_prefix(end);
    const bool is_function = line.starts_with("function ") && line.find('=') != std::string::npos;
    if (is_function && (line.find("mpc") < line.find('=') || line.find("baseMVA") < line.find('=')))
      return true;
    if (line.starts_with("mpc.baseMVA")) return true;
  }
  return false;
}

void refuse_other_kinds(const byte_source& source) {
  constexpr const char* classic =
      " is in netCDF's classic format: convert it, with nccopy -k nc4 OLD NEW";
  constexpr std::pair<std::string_view, const char*> kinds[] = {
      {"CDF\1", classic},
      {"CDF\2", classic},
      {"CDF\5", classic},
      {"\xd0\xcf\x11\xe0", " is an .xls workbook, or an encrypted one: save it as plain .xlsx"},
      {"PAR1\x15", " is in Parquet's format: save it as CSV"},
      {"7z\xbc\xaf", " is a 7z archive: unpack it"},
      {"Rar!\x1a", " is a RAR archive: unpack it"}};
  for (const auto& [magic, remedy] : kinds)
    require(!source.start().starts_with(magic), source.name(), remedy);
  require(!starts_matpower(source.start()), source.name(), matpower_refusal);
}

}  // namespace

std::unique_ptr<array_file> open_arrays(byte_source& source) {
  const std::string_view start = source.start();
  if (start.starts_with("\x93NUMPY")) {
    const auto read = [&source](std::string& to, std::size_t count) {
      return source.read(to, count);
    };
    named_arrays one;
    one.emplace_back("", read_npy(source.name(), read));
    return held_arrays(source.name(), std::move(one));
  }
  // `byte_source` has entered any other zip archive.
  if (start.starts_with("PK\x03\x04")) return open_npz(source);
  if (starts_hdf5(start))
    return start.starts_with("MATLAB") ? open_matlab_73(source) : open_hdf5(source);
  if (starts_matlab_5(start)) return open_matlab_5(source);
  refuse_other_kinds(source);
  return {};
}

}  // namespace rhodes::detail
