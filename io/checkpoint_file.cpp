#include <rhodes/io/checkpoint_file.hpp>

#include <rhodes/integrators/checkpoint/entries.hpp>
#include <rhodes/io/input/byte_source.hpp>
#include <rhodes/io/results/draft_file.hpp>

#include <zlib.h>

#include <bit>
#include <cstring>
#include <fstream>
#include <future>
#include <utility>

namespace rhodes {
namespace {

using detail::require;

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view magic = "\x89RHODES\n";
constexpr std::uint64_t format_version = 1;
constexpr std::size_t piece_bytes = std::size_t{1} << 20;

uLong summed(uLong sum, std::string_view bytes) {
  return bytes.empty() ? sum
                       : crc32_z(sum, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

class encoder {
 public:
  explicit encoder(const std::filesystem::path& path) : file_(path) {}

  void put(std::uint64_t number) { put_bytes(detail::bytes_of(&number, 1)); }

  template <class List>
  void put_list(const List& values) {
    put(values.size());
    if constexpr (std::is_same_v<List, std::vector<std::string>>) {
      for (const std::string& each : values) put_list(each);
    } else {
      put_bytes(detail::bytes_of(values.data(), values.size()));
    }
  }

  template <real T>
  void put_in_pieces(const detail::stored_entry& values) {
    put(values.size());
    std::vector<T> piece;
    for (index_t first = 0; first < values.size(); first += std::ssize(piece)) {
      piece.resize(std::min<index_t>(piece_bytes, values.size() - first));
      values.read(first, std::ssize(piece), piece.data());
      put_bytes(detail::bytes_of(piece.data(), piece.size()));
    }
  }

  void put_bytes(std::string_view bytes) {
    if (bytes.size() < piece_bytes) waiting_ += bytes;
    if (bytes.size() >= piece_bytes || waiting_.size() >= piece_bytes)
      send(std::exchange(waiting_, {}));
    if (bytes.size() >= piece_bytes) send(bytes);
  }

  void finish() {
    put(summed(sum_, waiting_));
    send(waiting_);
    file_.publish();
  }

 private:
  void send(std::string_view bytes) {
    auto sum = std::async(bytes.size() > piece_bytes ? std::launch::async : std::launch::deferred,
                          summed, sum_, bytes);
    file_.write_at(offset_, bytes);
    offset_ += std::ssize(bytes);
    sum_ = sum.get();
  }

  detail::draft_file file_;
  std::string waiting_;
  index_t offset_ = 0;
  uLong sum_ = 0;
};

template <real T>
bool is_array_of(std::uint64_t kind) {
  return kind == checkpoint::entry(std::vector<T>()).index();
}

/// It stays open, so a later checkpoint of the same name does not disturb it.
struct open_file {
  explicit open_file(const std::filesystem::path& path)
      : name(path), bytes(path, std::ios::binary) {}

  std::string name;
  std::ifstream bytes;
  std::mutex mutex;
};

struct array_in_file {
  void operator()(index_t first, index_t count, void* to) const {
    const std::size_t from = first * item_bytes;
    const std::size_t end = from + count * item_bytes;
    const std::scoped_lock lock(file->mutex);
    std::string piece;
    for (std::size_t k = from / piece_bytes; k * piece_bytes < end; ++k) {
      const std::size_t start = k * piece_bytes;
      piece.resize(std::min(piece_bytes, bytes - start));
      file->bytes.seekg(static_cast<std::streamoff>(offset + start));
      file->bytes.read(piece.data(), std::ssize(piece));
      require(file->bytes.good() && summed(sums[k], piece) == sums[k + 1], file->name,
              " has changed since it was opened");
      const std::size_t at = std::max(from, start);
      piece.copy(static_cast<char*>(to) + (at - from), end - at, at - start);
    }
  }

  std::shared_ptr<open_file> file;
  std::size_t offset;
  std::size_t item_bytes;
  std::size_t bytes;
  std::vector<uLong> sums;  ///< The file's checksum before each piece, and after the last.
};

class decoder {
 public:
  decoder(const std::filesystem::path& path, bool leaves_arrays) : source_(path) {
    if (leaves_arrays && source_.is_plain_file()) file_ = std::make_shared<open_file>(path);
    require(source_.start().starts_with(magic), source_.name(), " is not a checkpoint");
    take(magic.size());
    const std::uint64_t version = number();
    require(version == format_version, source_.name(), " is a checkpoint of format ", version,
            ", but this release reads format ", format_version, ": use a later release");
  }

  checkpoint read() {
    checkpoint found;
    for (std::uint64_t left = number(); left > 0; --left) {
      const auto name = list<std::string>();
      const std::uint64_t kind = number();
      if (file_ && is_array_of<float>(kind))
        detail::checkpoint_access::entries(found)[name] = left_in_file<float>();
      else if (file_ && is_array_of<double>(kind))
        detail::checkpoint_access::entries(found)[name] = left_in_file<double>();
      else
        found.put(name,
                  entry(kind, std::make_index_sequence<std::variant_size_v<checkpoint::entry>>()));
    }
    const uLong expected = sum_;
    require(number() == expected && source_.read(piece_, 1) == 0, source_.name(),
            " is corrupt: its checksum is wrong");
    return found;
  }

 private:
  std::string_view take(std::size_t count) {
    piece_.clear();
    require(source_.read(piece_, count) == count, source_.name(),
            " is truncated or corrupt: it ends within an entry");
    sum_ = summed(sum_, piece_);
    offset_ += count;
    return piece_;
  }

  std::uint64_t number() {
    std::uint64_t value = 0;
    std::memcpy(&value, take(sizeof(value)).data(), sizeof(value));
    return value;
  }

  // It grows only as its values come, whatever its count claims.
  template <class List>
  List list() {
    using X = typename List::value_type;
    List values;
    for (const std::uint64_t count = number(); values.size() < count;) {
      if constexpr (std::is_same_v<X, std::string>) {
        values.push_back(list<std::string>());
      } else {
        const std::size_t more = std::min<std::uint64_t>(count - values.size(), piece_bytes);
        const std::string_view bytes = take(more * sizeof(X));
        values.resize(values.size() + more);
        std::memcpy(&values[values.size() - more], bytes.data(), bytes.size());
      }
    }
    return values;
  }

  template <real T>
  std::shared_ptr<const detail::stored_entry> left_in_file() {
    constexpr std::uint64_t piece_items = piece_bytes / sizeof(T);
    const std::uint64_t count = number();
    array_in_file array{file_, offset_, sizeof(T), count * sizeof(T), {sum_}};
    for (std::uint64_t done = 0; done < count; done += piece_items) {
      take(std::min(piece_items, count - done) * sizeof(T));
      array.sums.push_back(sum_);
    }
    auto entry =
        std::make_shared<const detail::stored_entry>(std::vector<T>(), count, std::move(array));
    if (count <= piece_items) static_cast<void>(entry->whole());
    return entry;
  }

  template <std::size_t... Kinds>
  checkpoint::entry entry(std::uint64_t kind, std::index_sequence<Kinds...> /*all*/) {
    require(kind < sizeof...(Kinds), source_.name(), " is corrupt: an entry is of no known kind");
    checkpoint::entry found;
    ((kind == Kinds ? void(found = list<std::variant_alternative_t<Kinds, checkpoint::entry>>())
                    : void()),
     ...);
    return found;
  }

  detail::byte_source source_;
  std::shared_ptr<open_file> file_;  ///< Null unless long arrays stay in it.
  std::string piece_;
  std::size_t offset_ = 0;
  uLong sum_ = 0;
};

}  // namespace

void write_checkpoint(const std::filesystem::path& path, const checkpoint& made) {
  encoder out(path);
  out.put_bytes(magic);
  out.put(format_version);
  const detail::entry_map& all = detail::checkpoint_access::entries(made);
  out.put(all.size());
  for (const auto& [name, values] : all) {
    out.put_list(name);
    out.put(values->kind());
    if (!values->is_in_memory() && is_array_of<float>(values->kind()))
      out.put_in_pieces<float>(*values);
    else if (!values->is_in_memory() && is_array_of<double>(values->kind()))
      out.put_in_pieces<double>(*values);
    else
      std::visit([&out](const auto& list) { out.put_list(list); }, values->whole());
  }
  out.finish();
}

checkpoint read_checkpoint(const std::filesystem::path& path, const communicator& ranks) {
  return decoder(path, ranks.size() > 1).read();
}

}  // namespace rhodes
