#include <rhodes/io/checkpoint_file.hpp>

#include <rhodes/io/input/byte_source.hpp>
#include <rhodes/io/output/draft_file.hpp>

#include <zlib.h>

#include <bit>
#include <cstring>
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

class decoder {
 public:
  explicit decoder(const std::filesystem::path& path) : source_(path) {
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
      found.put(name, entry(number(),
                            std::make_index_sequence<std::variant_size_v<checkpoint::entry>>()));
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
  std::string piece_;
  uLong sum_ = 0;
};

}  // namespace

void write_checkpoint(const std::filesystem::path& path, const checkpoint& made) {
  encoder out(path);
  out.put_bytes(magic);
  out.put(format_version);
  out.put(made.entries().size());
  for (const auto& [name, values] : made.entries()) {
    out.put_list(name);
    out.put(values->index());
    std::visit([&out](const auto& list) { out.put_list(list); }, *values);
  }
  out.finish();
}

checkpoint read_checkpoint(const std::filesystem::path& path) { return decoder(path).read(); }

}  // namespace rhodes
