// The framing of MathWorks' "MAT-File Format", level 5: elements of a type, a size and data.
#include <rhodes/io/matlab/screening.hpp>

#include <rhodes/io/matlab/variables.hpp>

#include <matio.h>

#include <cstring>

namespace rhodes::detail {
namespace {

constexpr std::size_t mat_header_bytes = 128;
constexpr std::size_t tag_bytes = 8;
constexpr std::size_t max_mat_axes = 32;

bool is_object(unsigned kind) { return kind == MAT_C_OBJECT || kind >= MAT_C_FUNCTION; }

class mat_screen {
 public:
  explicit mat_screen(byte_source& source) : source_(source), limit_(source.limit()) {}

  screened_mat_file run() {
    source_.read(found_.bytes, mat_header_bytes);
    is_swapped_ = found_.bytes.ends_with("MI");
    for (std::string whole; source_.read(whole, tag_bytes) > 0; whole.clear()) {
      require(whole.size() == tag_bytes && source_.read(whole, word(whole, 1)) == word(whole, 1),
              source_.name(), " is truncated: it ends within a variable");
      if (word(whole, 0) == MAT_T_COMPRESSED) {
        whole = inflated(memory_stream(whole.substr(tag_bytes)), limit_)->read_all(source_.name());
        limit_.add(static_cast<double>(whole.size()));
      }
      add_variable(whole);
    }
    return std::move(found_);
  }

 private:
  struct element {
    unsigned type;
    std::string_view data;

    [[nodiscard]] index_t items() const {
      return std::ssize(data) / std::max<index_t>(item_bytes(), 1);
    }
    [[nodiscard]] index_t item_bytes() const {
      return type <= MAT_T_UINT64 ? Mat_SizeOf(static_cast<matio_types>(type)) : 0;
    }
  };

  void check(bool holds, const char* what) const {
    require(holds, source_.name(), " is corrupt, as a MAT-file: a variable has wrong ", what);
  }

  [[nodiscard]] std::uint32_t word(std::string_view bytes, std::size_t index) const {
    check(bytes.size() >= 4 * (index + 1), "sizes");
    std::uint32_t value = 0;
    std::memcpy(&value, &bytes[4 * index], 4);
    return is_swapped_ ? __builtin_bswap32(value) : value;
  }

  // Up to four bytes may share their tag's eight. Others are padded to a multiple of eight.
  element take(std::string_view& rest) const {
    const bool is_small = word(rest, 0) >> 16 != 0;
    const std::size_t size = is_small ? word(rest, 0) >> 16 : word(rest, 1);
    const std::size_t first = is_small ? 4 : tag_bytes;
    check(size <= (is_small ? 4 : rest.size()) && first + size <= rest.size(), "sizes");
    const element taken{word(rest, 0) & 0xffff, rest.substr(first, size)};
    rest.remove_prefix(std::min((first + size + 7) / 8 * 8, rest.size()));
    return taken;
  }

  element take_numbers(std::string_view& rest) const {
    const element taken = take(rest);
    check(taken.item_bytes() > 0, "types");
    return taken;
  }

  void add_variable(std::string_view whole) {
    std::string_view rest = whole;
    const element matrix = take(rest);
    check(matrix.type == MAT_T_MATRIX && rest.empty(), "sizes");
    rest = matrix.data;
    const unsigned kind = word(take(rest).data, 0) & 0xff;
    if (kind != MAT_C_OPAQUE) take(rest);
    const std::string name(take(rest).data);
    // One with no name holds the workings of the objects.
    if (name.empty()) return;
    require(found_.objects.size() + found_.variables < max_members, source_.name(),
            " holds more than ", max_members, " variables");
    if (is_object(kind)) return found_.objects.push_back(name);
    check_matrix(matrix.data, 0);
    found_.bytes += whole.substr(0, tag_bytes + matrix.data.size());
    ++found_.variables;
  }

  [[nodiscard]] std::vector<index_t> shape_in(const element& lengths) const {
    check(lengths.type == MAT_T_INT32 && lengths.data.size() % 4 == 0 && lengths.items() >= 2 &&
              lengths.data.size() <= 4 * max_mat_axes,
          "dimensions");
    std::vector<index_t> shape(lengths.items());
    for (std::size_t k = 0; k < shape.size(); ++k) {
      shape[k] = static_cast<std::int32_t>(word(lengths.data, k));
      check(shape[k] >= 0, "dimensions");
    }
    return shape;
  }

  // NOLINTBEGIN(misc-no-recursion): the depth is limited
  void check_matrix(std::string_view rest, int depth) {
    if (rest.empty()) return;
    const element flags = take(rest);
    check(flags.type == MAT_T_UINT32 && flags.data.size() == 8, "flags");
    const unsigned kind = word(flags.data, 0) & 0xff;
    check(kind != MAT_C_EMPTY && kind <= MAT_C_OPAQUE, "flags");
    if (kind == MAT_C_OPAQUE) return check(take(rest).data.empty() && rest.size() >= 8, "names");
    const std::vector<index_t> shape = shape_in(take(rest));
    const element name = take(rest);
    check(name.type == MAT_T_INT8 && (depth == 0 || name.data.empty()), "names");
    if (is_object(kind)) return;
    const int parts = (word(flags.data, 0) & MAT_F_COMPLEX) != 0 ? 2 : 1;
    if (kind == MAT_C_SPARSE) {
      check(take(rest).type == MAT_T_INT32 && take(rest).type == MAT_T_INT32, "types");
      for (int k = 0; k < parts; ++k) take_numbers(rest);
      return;
    }
    const index_t count = values_in(shape, source_.name());
    if (kind == MAT_C_CELL) return check_contents(rest, count, depth);
    if (kind == MAT_C_STRUCT) return check_struct(rest, count, depth);
    if (kind == MAT_C_CHAR) return check_characters(take(rest), count);
    for (int k = 0; k < parts; ++k) {
      const element numbers = take_numbers(rest);
      check(std::ssize(numbers.data) == count * numbers.item_bytes(), "sizes");
    }
  }

  void check_struct(std::string_view rest, index_t count, int depth) {
    const std::size_t before = rest.size();
    const element width = take(rest);
    check(width.type == MAT_T_INT32 && before - rest.size() == tag_bytes && word(width.data, 0) > 0,
          "names");
    const std::size_t letters = take(rest).data.size();
    const std::size_t fields = letters / word(width.data, 0);
    check(letters == fields * word(width.data, 0) && fields <= max_members, "names");
    check_contents(rest, count * static_cast<index_t>(fields), depth);
  }

  void check_contents(std::string_view rest, index_t count, int depth) {
    require(depth < max_matlab_nesting, source_.name(), " has structs or cells more than ",
            max_matlab_nesting, " deep");
    require((cells_ += count) <= max_matlab_cells, source_.name(), " has more than ",
            max_matlab_cells, " cells and fields");
    for (index_t k = 0; k < count; ++k) {
      const element inner = take(rest);
      check(inner.type == MAT_T_MATRIX && inner.data.size() % tag_bytes == 0, "sizes");
      check_matrix(inner.data, depth + 1);
    }
  }
  // NOLINTEND(misc-no-recursion)

  void check_characters(const element& letters, index_t count) const {
    const index_t bytes = std::ssize(letters.data);
    const bool is_wide = letters.type == MAT_T_UINT16 || letters.type == MAT_T_UTF16;
    check(is_wide || letters.type == MAT_T_UTF8 || letters.item_bytes() == 1, "types");
    // Some writers give an empty text the shape of one character.
    const bool is_empty = bytes == 0 && count <= 1;
    const bool fits = letters.type == MAT_T_UTF8 ? bytes >= count && bytes <= 4 * count
                                                 : bytes == count * (is_wide ? 2 : 1);
    check(is_empty || fits, "sizes");
  }

  byte_source& source_;
  expansion_limit limit_;
  bool is_swapped_ = false;
  index_t cells_ = 0;
  screened_mat_file found_;
};

}  // namespace

screened_mat_file screen_mat_file(byte_source& source) { return mat_screen(source).run(); }

}  // namespace rhodes::detail
