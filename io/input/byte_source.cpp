#include <rhodes/io/input/byte_source.hpp>

#include <rhodes/io/input/file_part.hpp>

#include <algorithm>
#include <optional>

namespace rhodes::detail {
namespace {

constexpr int max_layers = 4;

std::optional<compression> compression_of(std::string_view start) {
  // After the level comes the mark of a block, or of the end.
  if (start.starts_with("BZh") && start.size() > 4 &&
      (start.substr(4).starts_with("1AY&SY") || start.substr(4).starts_with("\x17rE8P\x90")))
    return compression::bzip2;
  if (start.starts_with("\3757zXZ")) return compression::xz;
  if (start.starts_with("\x28\xb5\x2f\xfd")) return compression::zstd;
  return {};
}

bool starts_tar(std::string_view start) {
  constexpr std::size_t magic_at = 257;
  return start.size() > magic_at && start.substr(magic_at).starts_with("ustar") &&
         start.find('\0') != std::string_view::npos;
}

bool is_npz(const container& zip) {
  return !zip.names().empty() && std::ranges::all_of(zip.names(), [](const std::string& member) {
    return member.ends_with(".npy");
  });
}

}  // namespace

byte_source::byte_source(const std::filesystem::path& path, note_taker on_note)
    : on_note_(or_standard_error(std::move(on_note))) {
  std::string part;
  open(path, part);
  require(part.empty(), name_, " has no member or sheet ", in_quotes(part));
}

byte_source::byte_source(const std::filesystem::path& path, note_taker on_note, std::string& part)
    : on_note_(or_standard_error(std::move(on_note))) {
  open(path, part);
}

byte_source::~byte_source() = default;

void byte_source::open(const std::string& given, std::string& part) {
  const file_part named = file_part_in(given).value_or(file_part{given, ""});
  name_ = named.file;
  part = text(named.part, named.part.empty() || part.empty() ? "" : ":", part);
  std::error_code ignored;
  require(!std::filesystem::is_directory(name_, ignored), name_, " is a folder, not a file");
  stream_ = file_stream(name_, packed_bytes_);
  int layers = 0;
  while (decompress(part) || enter_container(part)) {
    require(++layers <= max_layers, name_, " is packed more than ", max_layers,
            " times over: unpack it first");
  }
  is_plain_file_ = layers == 0 && std::filesystem::is_regular_file(name_, ignored);
}

bool byte_source::decompress(std::string& part) {
  if (start().starts_with("\x1f\x8b"))
    stream_ = inflated(std::move(stream_), limit());
  else if (const auto kind = compression_of(start()))
    stream_ = decompressed(std::move(stream_), *kind, limit());
  else
    return false;
  // The one member of edges.csv.bz2 is edges.csv. A bare stem could as well be a column's name.
  const std::filesystem::path member = std::filesystem::path(name_).stem();
  if (member.has_extension() && (part + ':').starts_with(member.string() + ':'))
    part.erase(0, member.string().size() + 1);
  return true;
}

bool byte_source::enter_container(std::string& part) {
  const bool is_zip = start().starts_with("PK\x03\x04") || start().starts_with("PK\x05\x06");
  if (!is_zip && !starts_tar(start())) return false;
  const auto bytes = std::make_shared<const std::string>(read_all());
  auto whole =
      is_zip ? sheets_or_members(open_zip(bytes, limit()), limit()) : open_tar(bytes, limit());
  if (is_zip && is_npz(*whole) && !part.ends_with(".npy")) {
    stream_ = memory_stream(bytes);
    return false;
  }
  const std::size_t member = whole->choose(part);
  stream_ = whole->open(member);
  name_ += ':' + whole->names()[member];
  is_sheet_ = std::string_view(whole->noun()) == "sheet";
  containers_.push_back(std::move(whole));
  return true;
}

}  // namespace rhodes::detail
