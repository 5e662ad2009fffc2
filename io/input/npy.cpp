// NumPy's format, as numpy.lib.format describes it.
#include <rhodes/io/input/array_file.hpp>

#include <rhodes/io/input/fields.hpp>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

namespace rhodes::detail {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::size_t max_header_bytes = 65'536;
constexpr std::size_t max_axes = 32;
constexpr index_t max_text_bytes = 65'536;

template <class X>
X load(const char* bytes) {
  X value{};
  std::memcpy(&value, bytes, sizeof(X));
  return value;
}

template <class X>
double load_number(const char* bytes) {
  return static_cast<double>(load<X>(bytes));
}

double load_half(const char* bytes) {
  const unsigned bits = load<std::uint16_t>(bytes);
  const int exponent = static_cast<int>(bits >> 10 & 31);
  const double fraction = bits & 1023;
  const double size = exponent == 31  ? (fraction == 0 ? HUGE_VAL : NAN)
                      : exponent == 0 ? std::ldexp(fraction, -24)
                                      : std::ldexp(1024 + fraction, exponent - 25);
  return bits >> 15 != 0 ? -size : size;
}

using number_loader = double (*)(const char*);

number_loader loader_for(std::string_view type) {
  const std::pair<std::string_view, number_loader> all[] = {{"f2", load_half},
                                                            {"f4", load_number<float>},
                                                            {"f8", load_number<double>},
                                                            {"b1", load_number<std::uint8_t>},
                                                            {"i1", load_number<std::int8_t>},
                                                            {"u1", load_number<std::uint8_t>},
                                                            {"i2", load_number<std::int16_t>},
                                                            {"u2", load_number<std::uint16_t>},
                                                            {"i4", load_number<std::int32_t>},
                                                            {"u4", load_number<std::uint32_t>},
                                                            {"i8", load_number<std::int64_t>},
                                                            {"u8", load_number<std::uint64_t>}};
  for (const auto& [name, loader] : all) {
    if (name == type) return loader;
  }
  return nullptr;
}

class npy_reader {
 public:
  using reading = std::function<std::size_t(std::string&, std::size_t)>;

  npy_reader(const std::string& name, const reading& read) : name_(name), read_(read) {
    const std::string start = take(8, "header");
    require(start.starts_with("\x93NUMPY") && start[6] >= 1 && start[6] <= 3, name_,
            " is not a NumPy array of format 1, 2 or 3");
    const auto length =
        load<std::uint32_t>((take(start[6] == 1 ? 2 : 4, "header") + std::string(2, '\0')).data());
    require(length <= max_header_bytes, name_, " has a header of more than ", max_header_bytes,
            " bytes");
    header_ = take(length, "header");
    read_type();
    read_shape();
  }

  array_data read() {
    constexpr index_t piece_bytes = 1 << 20;
    for (index_t left = count_; left > 0;) {
      const index_t count = std::min(left, piece_bytes / item_bytes_);
      std::string bytes = take(count * item_bytes_, text(shape_text(array_.shape), " values"));
      for (std::size_t at = 0; is_swapped_ && at < bytes.size(); at += word_bytes_)
        std::reverse(&bytes[at], &bytes[at] + word_bytes_);
      for (std::size_t at = 0; at < bytes.size(); at += item_bytes_) add(&bytes[at]);
      left -= count;
    }
    std::string more;
    require(read_(more, 1) == 0, name_, " goes on after the end of its array");
    if (kind_ != 'f') require_exact(array_.numbers, name_);
    if (entry("fortran_order").starts_with("True")) to_row_major(array_);
    return std::move(array_);
  }

 private:
  [[nodiscard]] std::string take(std::size_t count, const std::string& what) const {
    std::string bytes;
    require(read_(bytes, count) == count, name_, " is truncated: it ends within its ", what);
    return bytes;
  }

  // The header from this key's value on.
  [[nodiscard]] std::string_view entry(const char* key) const {
    const std::size_t colon = header_.find(':', header_.find(key));
    require(colon != std::string::npos, name_, " is corrupt: its header has no ", key);
    return trim(std::string_view(header_).substr(colon + 1));
  }

  void read_type() {
    std::string_view type = entry("descr");
    require(!type.starts_with('['), name_,
            " holds records: save a plain array, or an array for each column with numpy.savez");
    type = type.substr(0, type.find_first_of("'\"", 1));
    require(type.size() > 2, name_, " is corrupt: its header has no type");
    kind_ = type[2];
    require(kind_ != 'O', name_,
            " holds pickled Python objects: save numbers, or a sparse matrix "
            "with scipy.sparse.save_npz");
    loader_ = loader_for(type.substr(2));
    const index_t width = parse_whole(type.substr(3)).value_or(0);
    require(loader_ != nullptr ||
                ((kind_ == 'S' || kind_ == 'U') && width > 0 && width <= max_text_bytes / 4),
            name_, " holds values of the type ", in_quotes(type.substr(1)),
            ", which are not real numbers of up to 8 bytes");
    word_bytes_ = kind_ == 'U' ? 4 : kind_ == 'S' ? 1 : width;
    item_bytes_ = kind_ == 'U' ? 4 * width : width;
    is_swapped_ = type[1] == '>';
  }

  void read_shape() {
    const std::string_view shape = entry("shape");
    const std::size_t close = shape.find(')');
    std::vector<std::string> lengths;
    require(shape.starts_with('(') && close != std::string_view::npos &&
                split_fields(shape.substr(1, close - 1), ',', lengths) &&
                lengths.size() <= max_axes,
            name_, " is corrupt: its header has no shape of up to ", max_axes, " axes");
    for (std::string& length : lengths) {
      if (length.ends_with('L')) length.pop_back();
      array_.shape.push_back(parse_whole(length).value_or(-1));
      require(array_.shape.back() >= 0, name_, " is corrupt: it has an axis of ",
              in_quotes(length));
    }
    count_ = values_in(array_.shape, name_);
  }

  void add(const char* item) {
    if (loader_ != nullptr) {
      array_.numbers.push_back(loader_(item));
      return;
    }
    std::string& word = array_.texts.emplace_back();
    for (index_t at = 0; at < item_bytes_; at += word_bytes_) {
      if (kind_ == 'S')
        word += item[at];
      else
        append_utf8(word, load<std::uint32_t>(item + at));
    }
    word.erase(word.find_last_not_of('\0') + 1);
  }

  const std::string& name_;
  const reading& read_;
  std::string header_;
  char kind_ = 0;
  number_loader loader_ = nullptr;
  index_t word_bytes_ = 1;
  index_t item_bytes_ = 1;
  bool is_swapped_ = false;
  index_t count_ = 0;
  array_data array_;
};

}  // namespace

array_data read_npy(const std::string& name,
                    const std::function<std::size_t(std::string&, std::size_t)>& read) {
  return npy_reader(name, read).read();
}

}  // namespace rhodes::detail
