#include <rhodes/rhs/parts.hpp>

#include <numeric>

namespace rhodes::detail {
namespace {

numbering values_of(const layout& whole, const numbering& sites, const numbering& links) {
  if (!sites.is_listed()) return {whole.sites, sites.run(), std::ssize(whole.fields)};
  std::vector<index_t> values;
  std::size_t field = 0;
  for (const std::string& name : whole.all_fields()) {
    const numbering& own = field++ < whole.fields.size() ? sites : links;
    const index_t first = whole.find(name).first;
    for (index_t i = 0; i < own.size(); ++i) values.push_back(first + own[i]);
  }
  return {whole.size(), std::move(values)};
}

}  // namespace

numbering::numbering(index_t whole, std::vector<index_t> listed)
    : block_size_(whole),
      own_{0, std::ssize(listed)},
      is_listed_(true),
      listed_(std::move(listed)) {}

std::optional<index_t> numbering::place_of(index_t number) const {
  if (!is_listed_) {
    const index_t place = places_before(number);
    return places_before(number + 1) > place ? std::optional(place) : std::nullopt;
  }
  const auto number_at = [this](index_t place) { return listed_[place]; };
  if (by_number_.empty()) {
    by_number_.resize(size());
    std::iota(by_number_.begin(), by_number_.end(), 0);
    std::ranges::sort(by_number_, {}, number_at);
  }
  const auto found = std::ranges::lower_bound(by_number_, number, {}, number_at);
  if (found == by_number_.end() || listed_[*found] != number) return {};
  return *found;
}

layout part_of(layout whole, numbering sites, numbering links) {
  numbering of_state = values_of(whole, sites, links);
  whole.sites = sites.size();
  whole.links = links.size();
  whole.part = std::make_shared<model_part>(
      model_part{std::move(sites), std::move(links), std::move(of_state)});
  return whole;
}

numbering items_of(const layout& shape, std::string_view field) {
  const index_t count = shape.find(field).count;
  if (!shape.part) return {count, index_range{0, count}};
  return std::ranges::count(shape.fields, field) > 0 ? shape.part->sites : shape.part->links;
}

template <real T>
std::vector<T> fetch(const context& ctx, const layout& shape, view<const T> x, field_range wanted) {
  if (!shape.part) return ctx.to_host(x.part(wanted.first, wanted.count));
  struct found {
    index_t place;
    T value;
  };
  std::vector<found> own;
  for (index_t k = 0; k < wanted.count; ++k) {
    check_index(wanted.first + k, shape.part->values.whole());
    if (const auto place = shape.part->values.place_of(wanted.first + k))
      own.push_back({k, ctx.to_host(x.part(*place, 1)).front()});
  }
  std::vector<T> values(wanted.count);
  for (const found& each : ctx.ranks().join(std::move(own))) values[each.place] = each.value;
  return values;
}

template std::vector<float> fetch(const context&, const layout&, view<const float>, field_range);
template std::vector<double> fetch(const context&, const layout&, view<const double>, field_range);

}  // namespace rhodes::detail
