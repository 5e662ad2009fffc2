#include <rhodes/rhs/parameters.hpp>

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace rhodes::detail {
namespace {

constexpr std::size_t word_bytes = 8;

bool is_unbound(const std::vector<std::byte>& bytes, std::size_t at) {
  return std::memcmp(&bytes[at], &site_values_access::unbound, word_bytes) == 0;
}

bool has_unbound_array(const std::vector<std::byte>& bytes) {
  for (std::size_t at = 0; at + sizeof(site_values) <= bytes.size(); at += word_bytes) {
    if (is_unbound(bytes, at)) return true;
  }
  return false;
}

template <class T>
bool fits(double value) {
  return std::abs(value) <= std::numeric_limits<T>::max();
}

void require_choice(const named_member& member, double value) {
  const std::vector<std::string>& choices = member.choices;
  if (choices.empty() ||
      (value >= 0 && value < static_cast<double>(choices.size()) && value == std::floor(value)))
    return;
  std::string listed;
  for (std::size_t k = 0; k < choices.size(); ++k)
    listed += text(k == 0 ? "" : ", ", k, " for ", choices[k]);
  throw input_error(
      text("the parameter ", in_quotes(member.name), " cannot be ", value, ": it is ", listed));
}

}  // namespace

void equations_image::append(std::string name, double value) {
  require(std::ranges::count(members, name, &named_member::name) == 0, "the name ", in_quotes(name),
          " is taken by Rhodes here: give the equations' parameter another");
  // Copies of the whole lie side by side in a sweep.
  constexpr std::size_t alignment = 16;
  const std::size_t offset = (bytes.size() + alignment - 1) / alignment * alignment;
  bytes.resize(offset + alignment);
  std::memcpy(&bytes[offset], &value, sizeof value);
  members.push_back({std::move(name), member_type::f64, offset});
}

int count_arrays(const equations_image& image, member_type type) {
  return static_cast<int>(std::ranges::count_if(image.members, [&](const named_member& member) {
    return member.type == type && is_unbound(image.bytes, member.offset);
  }));
}

template <real T>
parameter_store<T>::parameter_store(const context& ctx, equations_image image, site_counts sites)
    : context_(ctx),
      image_(std::move(image)),
      sites_(std::move(sites)),
      arrays_(image_.members.size()),
      block_(ctx, std::ssize(image_.bytes)) {
  for (std::size_t which = 0; which < image_.members.size(); ++which) adopt(which);
  require(!has_unbound_array(image_.bytes),
          "a per_node, per_edge or per_cell member holds an array, but parameters() does not name "
          "it: add "
          "visit(\"name\", member) there");
  upload();
}

template <real T>
parameter_store<T>::parameter_store(const parameter_store& original, const std::vector<int>& order)
    : context_(original.context_),
      image_(original.image_),
      sites_(original.sites_),
      arrays_(image_.members.size()),
      block_(context_, std::ssize(image_.bytes)),
      version_(original.version_) {
  for (std::size_t which = 0; which < arrays_.size(); ++which) {
    // A series is read by the user's numbers.
    if (original.arrays_[which].data) arrays_[which] = original.arrays_[which];
    if (!original.arrays_[which].values) continue;
    const std::vector<T> values = context_.to_host(original.arrays_[which].values->values());
    std::vector<T> ordered(values.size());
    std::ranges::transform(order, ordered.begin(), [&values](int node) { return values[node]; });
    store_array(which, std::span<const T>(ordered));
  }
  upload();
}

template <real T>
bool parameter_store<T>::has_arrays() const {
  return std::ranges::any_of(arrays_, [](const array& each) { return each.values != nullptr; });
}

template <real T>
void parameter_store<T>::adopt(std::size_t which) {
  const named_member& member = image_.members[which];
  for (std::size_t earlier = 0; earlier < which; ++earlier) {
    const named_member& other = image_.members[earlier];
    require(other.name != member.name && other.offset != member.offset, "parameters() lists ",
            in_quotes(member.name), " twice");
  }
  if (member.type == member_type::f32) return store_number(which, read<float>(which));
  if (member.type == member_type::f64) return store_number(which, read<double>(which));
  if (member.type == member_type::i32) return;
  if (member.type == member_type::series) return store_series(which, std::vector{0.0, 0.0});
  const bool on_grid = static_cast<bool>(sites_.lay_out_cells);
  require((member.type == member_type::per_cell) == on_grid, "the parameter ",
          in_quotes(member.name),
          on_grid ? " belongs to a stencil, so make it a per_cell"
                  : " belongs to a network, so make it a per_node");
  site_values_access::visit(
      read<site_values>(which), [this, which](double value) { store_number(which, value); },
      [this, which](const auto* data, index_t size) {
        this->store_array(which, std::span(data, size));
      });
}

template <real T>
std::vector<parameter_info> parameter_store<T>::list() const {
  std::vector<parameter_info> all;
  all.reserve(image_.members.size());
  for (std::size_t which = 0; which < image_.members.size(); ++which) all.push_back(info(which));
  return all;
}

template <real T>
std::vector<double> parameter_store<T>::get(std::string_view name) const {
  const std::size_t which = find(name);
  const parameter_info about = info(which);
  if (about.value) return {*about.value};
  if (const auto& data = arrays_[which].data) return {data->packed().begin(), data->packed().end()};
  if (const auto& whole = arrays_[which].whole) return {whole->begin(), whole->end()};
  const std::vector<T> stored = context_.to_host(arrays_[which].values->values());
  std::vector<double> values(about.size);
  if (about.kind == parameter_kind::per_edge) {
    for (std::size_t slot = 0; slot < stored.size(); ++slot)
      values[sites_.edge_at_slot[slot]] = stored[slot];
    return values;
  }
  for (index_t i = 0; i < about.size; ++i)
    values[i] = stored[about.kind == parameter_kind::per_cell ? sites_.place_of_cell(i) : i];
  return values;
}

template <real T>
void parameter_store<T>::set(std::string_view name, double value) {
  change(name, [&](std::size_t which) { store_number(which, value); });
}

template <real T>
void parameter_store<T>::set(std::string_view name, std::span<const double> values) {
  change(name, [&](std::size_t which) {
    if (image_.members[which].type == member_type::series) return store_series(which, values);
    store_array(which, values);
  });
}

template <real T>
void parameter_store<T>::set(std::string_view name, std::span<const float> values) {
  change(name, [&](std::size_t which) { store_array(which, values); });
}

template <real T>
std::vector<int> parameter_store<T>::extreme_nodes() const {
  std::vector<int> nodes;
  for (const array& each : arrays_)
    nodes.insert(nodes.end(), each.extremes.begin(), each.extremes.end());
  return nodes;
}

template <real T>
std::uint64_t parameter_store<T>::per_node_words() const {
  std::uint64_t words = 0;
  for (const named_member& member : image_.members) {
    const std::size_t word = member.offset / word_bytes;
    if (member.type == member_type::per_node && word < 64) words |= std::uint64_t{1} << word;
  }
  return words;
}

template <real T>
std::size_t parameter_store<T>::find(std::string_view name) const {
  std::string known;
  for (std::size_t which = 0; which < image_.members.size(); ++which) {
    if (image_.members[which].name == name) return which;
    if (!is_internal(image_.members[which].name))
      known += text(known.empty() ? "" : ", ", image_.members[which].name);
  }
  throw input_error(text("the model has no parameter ", in_quotes(name), "; it has ",
                         known.empty() ? "none" : known));
}

template <real T>
parameter_info parameter_store<T>::info(std::size_t which) const {
  const auto& [name, type, offset, choices, use] = image_.members[which];
  if (type == member_type::series) {
    const auto own = read<series>(which);
    const auto& data = arrays_[which].data;
    return {name,
            parameter_kind::series,
            data ? std::ssize(data->packed()) : 1,
            data ? std::nullopt : std::optional(own.constant),
            {},
            own.each};
  }
  if (type == member_type::f32) return {.name = name, .value = read<float>(which)};
  if (type == member_type::f64) return {.name = name, .value = read<double>(which)};
  if (type == member_type::i32) return {.name = name, .value = read<int>(which)};
  parameter_info about{name, parameter_kind::per_node, sites_.nodes, {}, choices};
  if (type == member_type::per_edge) about = {name, parameter_kind::per_edge, sites_.edges};
  if (type == member_type::per_cell) about = {name, parameter_kind::per_cell, sites_.cells};
  if (!arrays_[which].values && !arrays_[which].whole) {
    about.value = site_values_access::number<double>(read<site_values>(which));
  }
  return about;
}

template <real T>
template <class Member>
Member parameter_store<T>::read(std::size_t which) const {
  Member value;
  std::memcpy(&value, &image_.bytes[image_.members[which].offset], sizeof(Member));
  return value;
}

template <real T>
template <class Member>
void parameter_store<T>::write(std::size_t which, const Member& value) {
  std::memcpy(&image_.bytes[image_.members[which].offset], &value, sizeof(Member));
}

template <real T>
void parameter_store<T>::require_fit(std::size_t which, double value) const {
  const auto& [name, type, offset, choices, use] = image_.members[which];
  require_choice(image_.members[which], value);
  require(type == member_type::f32 ? fits<float>(value) : fits<T>(value), "the parameter ",
          in_quotes(name), " is ", value, ", which is not finite in this precision");
  require(type != member_type::i32 || (fits<int>(value) && value == std::trunc(value)),
          "the parameter ", in_quotes(name), " must be a whole number that fits an int, not ",
          value);
}

template <real T>
void parameter_store<T>::store_number(std::size_t which, double value) {
  require_fit(which, value);
  const member_type type = image_.members[which].type;
  if (type == member_type::f32) return write(which, static_cast<float>(value));
  if (type == member_type::f64) return write(which, value);
  if (type == member_type::i32) return write(which, static_cast<int>(value));
  if (type != member_type::series) return write(which, site_values(value));
  require(value == 0 || !image_.members[which].use.gives_times, "an event takes its times from ",
          in_quotes(image_.members[which].name), ", so give it times and values, or 0 for none");
  auto own = read<series>(which);
  own.block = nullptr;
  own.constant = value;
  write(which, own);
}

template <real T>
template <class Source>
std::vector<T> parameter_store<T>::laid_out(std::size_t which,
                                            std::span<const Source> values) const {
  const parameter_info about = info(which);
  const std::string subject = "the parameter " + in_quotes(about.name);
  require(about.kind != parameter_kind::number, subject, " is one number, not an array");
  require(about.kind != parameter_kind::series, subject, " is a series, not an array");
  const bool by_edge = about.kind == parameter_kind::per_edge;
  const bool by_cell = about.kind == parameter_kind::per_cell;
  const bool has_graph = by_edge || sites_.graph_hash != 0;
  const char* site = by_edge ? "edge" : by_cell ? "cell" : has_graph ? "node" : "site";
  require(std::ssize(values) == about.size, subject, " has ", values.size(), " values, but the ",
          by_cell     ? "grid"
          : has_graph ? "graph"
                      : "model",
          " has ", about.size, " ", site, "s");
  for (std::size_t i = 0; i < values.size(); ++i) {
    require(fits<T>(values[i]), subject, " is ", values[i], " at ", site, " ", i,
            ", which is not finite in this precision");
    require_choice(image_.members[which], values[i]);
  }
  std::vector<T> stored;
  if (by_cell) {
    const std::vector<double> padded = sites_.lay_out_cells({values.begin(), values.end()});
    stored.assign(padded.begin(), padded.end());
  } else if (by_edge) {
    for (const int edge : sites_.edge_at_slot) stored.push_back(static_cast<T>(values[edge]));
  } else if (sites_.is_part) {
    for (const int node : sites_.node_at_place) stored.push_back(static_cast<T>(values[node]));
  } else {
    stored.assign(values.begin(), values.end());
  }
  return stored;
}

template <real T>
template <class Source>
void parameter_store<T>::store_array(std::size_t which, std::span<const Source> values) {
  const std::vector<T> stored = laid_out(which, values);
  if (sites_.is_part && !values.empty())
    arrays_[which].whole = std::make_shared<std::vector<T>>(values.begin(), values.end());
  const auto kept = std::make_shared<buffer<T>>(context_, stored);
  if (!stored.empty()) arrays_[which].values = kept;
  if (image_.members[which].type == member_type::per_node && !stored.empty()) {
    const auto [least, most] = std::minmax_element(stored.begin(), stored.end());
    arrays_[which].extremes = {static_cast<int>(least - stored.begin()),
                               static_cast<int>(most - stored.begin())};
  }
  write(which, site_values_access::bound_to(kept->data()));
}

template <real T>
checked_series parameter_store<T>::checked(std::size_t which,
                                           std::span<const double> packed) const {
  const series_per each = read<series>(which).each;
  const index_t columns = each == series_per::all    ? 1
                          : each == series_per::edge ? sites_.edges
                                                     : std::max(sites_.nodes, sites_.cells);
  return {image_.members[which].name, image_.members[which].use, packed, columns};
}

template <real T>
std::vector<double> parameter_store<T>::block_of(std::size_t which,
                                                 const checked_series& data) const {
  const auto own = read<series>(which);
  return data.block(own.how, own.each == series_per::edge ? std::span(sites_.edge_at_slot)
                                                          : std::span<const int>());
}

template <real T>
void parameter_store<T>::store_series(std::size_t which, std::span<const double> packed) {
  array& kept = arrays_[which];
  kept.data = std::make_shared<const checked_series>(checked(which, packed));
  kept.block = std::make_shared<buffer<double>>(context_, block_of(which, *kept.data));
  auto own = read<series>(which);
  own.block = reinterpret_cast<const series_block*>(kept.block->data());
  write(which, own);
}

template <real T>
std::vector<double> parameter_store<T>::lay_out_series(std::string_view name,
                                                       std::span<const double> packed) const {
  return block_of(find(name), checked(find(name), packed));
}

template <real T>
void parameter_store<T>::require_cover(double start, double end,
                                       std::span<const std::string> swept) const {
  for (std::size_t which = 0; which < arrays_.size(); ++which) {
    if (arrays_[which].data && std::ranges::count(swept, image_.members[which].name) == 0)
      arrays_[which].data->require_cover(start, end, read<series>(which).beyond);
  }
}

template <real T>
void parameter_store<T>::require_cover(double start, double end, std::string_view name,
                                       std::span<const double> packed) const {
  checked(find(name), packed).require_cover(start, end, read<series>(find(name)).beyond);
}

template <real T>
std::span<const double> parameter_store<T>::knots(std::string_view name) const {
  const auto& data = arrays_[find(name)].data;
  return data ? data->knots() : std::span<const double>();
}

template <real T>
std::vector<double> parameter_store<T>::knots() const {
  std::vector<double> all;
  for (const array& each : arrays_) {
    if (each.data) all.insert(all.end(), each.data->knots().begin(), each.data->knots().end());
  }
  return all;
}

template <real T>
void parameter_store<T>::change(std::string_view name,
                                const std::function<void(std::size_t)>& store) {
  const std::size_t which = find(name);
  const std::vector<std::byte> old_bytes = image_.bytes;
  array old_array = std::exchange(arrays_[which], {});
  try {
    store(which);
    upload();
    if (check_) check_();
    ++version_;
  } catch (...) {
    image_.bytes = old_bytes;
    arrays_[which] = std::move(old_array);
    upload();
    throw;
  }
}

template <real T>
std::function<void()> parameter_store<T>::keep() {
  return [this, bytes = image_.bytes, arrays = arrays_] {
    if (bytes == image_.bytes) return;
    image_.bytes = bytes;
    arrays_ = arrays;
    ++version_;
    upload();
  };
}

template <real T>
void parameter_store<T>::overwrite(const void* changed) {
  copy_bytes(context_, changed, image_.bytes.data(), image_.bytes.size());
  context_.synchronize();
  ++version_;
  upload();
}

template <real T>
void parameter_store<T>::upload() {
  copy_bytes(context_, image_.bytes.data(), block_.data(), image_.bytes.size());
  context_.synchronize();
}

template std::vector<float> parameter_store<float>::laid_out(std::size_t,
                                                             std::span<const float>) const;
template std::vector<double> parameter_store<double>::laid_out(std::size_t,
                                                               std::span<const double>) const;
template class parameter_store<float>;
template class parameter_store<double>;

}  // namespace rhodes::detail
