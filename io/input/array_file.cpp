#include <rhodes/io/input/array_file.hpp>

namespace rhodes::detail {
namespace {

class npy_file final : public array_file {
 public:
  explicit npy_file(byte_source& source)
      : array_(read_npy(source.name(), [&source](std::string& to, std::size_t count) {
          return source.read(to, count);
        })) {}

  [[nodiscard]] std::vector<std::string> names() const override { return {""}; }
  array_data read(const std::string& /*name*/) override { return array_; }

 private:
  array_data array_;
};

}  // namespace

std::string shape_text(const std::vector<index_t>& shape) {
  std::string joined;
  for (const index_t length : shape) joined += text(joined.empty() ? "" : " x ", length);
  return shape.empty() ? "a single value" : joined;
}

std::unique_ptr<array_file> open_arrays(byte_source& source) {
  if (source.start().starts_with("\x93NUMPY")) return std::make_unique<npy_file>(source);
  if (source.start().starts_with("PK\x03\x04")) return open_npz(source);
  if (!source.start().starts_with("\x89HDF\r\n")) return {};
  require(!source.is_compressed(), source.name(), " is gzipped HDF5: unpack it first");
  return open_hdf5(source.name());
}

}  // namespace rhodes::detail
