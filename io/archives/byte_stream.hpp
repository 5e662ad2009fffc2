// The layers that a file's bytes pass through. Each throws `input_error` with the file's name.
#pragma once

#include <rhodes/core/compiler.hpp>
#include <rhodes/core/errors.hpp>

#include <memory>
#include <string>
#include <string_view>

namespace rhodes::detail {

/// Counts what is unpacked from a file, against the bytes that were read from the disk.
class expansion_limit {
 public:
  /// `packed` may grow, and must outlive this.
  expansion_limit(std::string name, const double& packed)
      : name_(std::move(name)), packed_(&packed) {}

  /// Throws `input_error` if the file may not stand for so many more bytes: a bomb.
  void add(double bytes);
  [[nodiscard]] double packed() const { return *packed_; }
  [[nodiscard]] const std::string& name() const { return name_; }

 private:
  std::string name_;
  const double* packed_;
  double unpacked_ = 0;
};

class byte_stream {
 public:
  virtual ~byte_stream() = default;

  /// Appends `count` bytes, or fewer at the end, and says how many.
  std::size_t read(std::string& to, std::size_t count);
  /// The rest, which must fit in memory.
  std::string read_all(const std::string& name);
  /// The first 16 KiB, before anything is read. They can still be read.
  std::string_view start();

 private:
  /// At least one byte, but for the end.
  virtual std::size_t read_some(char* to, std::size_t count) = 0;

  std::string ahead_;
};

using stream_ptr = std::unique_ptr<byte_stream>;
using shared_bytes = std::shared_ptr<const std::string>;

/// Of a file or a pipe. It adds what it reads to `count`, which must outlive it.
stream_ptr file_stream(const std::string& path, double& count);
stream_ptr memory_stream(std::string bytes);
stream_ptr memory_stream(shared_bytes bytes);

/// Unpacks gzip, or zlib's own format.
stream_ptr inflated(stream_ptr packed, expansion_limit limit);
enum class compression { bzip2, xz, zstd };
stream_ptr decompressed(stream_ptr packed, compression kind, expansion_limit limit);

}  // namespace rhodes::detail
