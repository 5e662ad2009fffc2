#include <rhodes/rhs/rhs.hpp>

#include <rhodes/rhs/forced.hpp>
#include <rhodes/rhs/parts.hpp>

#include <utility>

namespace rhodes {

std::vector<std::string> layout::all_fields() const {
  std::vector<std::string> all = fields;
  all.insert(all.end(), link_fields.begin(), link_fields.end());
  return all;
}

field_range layout::find(std::string_view field) const {
  field_range range;
  std::string known;
  std::size_t number = 0;
  for (const std::string& name : all_fields()) {
    range = {range.first + range.count, number++ < fields.size() ? sites : links};
    if (name == field) return range;
    known += (known.empty() ? "" : ", ") + name;
  }
  throw input_error(
      detail::text("the model has no field ", detail::in_quotes(field), "; it has ", known));
}

layout layout::whole() const {
  layout all = *this;
  if (!part) return all;
  all.sites = part->sites.whole();
  all.links = part->links.whole();
  all.part = nullptr;
  return all;
}

index_t layout::site_number(index_t site) const {
  detail::check_index(site, sites);
  return part ? part->sites[site] : site;
}

template <real T>
rhs<T>::rhs(const rhodes::context& ctx, index_t size) : rhs(ctx, rhodes::layout{size, {"x"}}) {}

template <real T>
rhs<T>::rhs(const rhodes::context& ctx, rhodes::layout shape)
    : context_(ctx), layout_(std::move(shape)) {
  detail::require(layout_.sites >= 0, "a model cannot have the negative size ", layout_.sites);
  detail::require(!layout_.fields.empty(), "a model needs at least one field");
  detail::require(layout_.site_volume > 0, "a site's volume must be positive, not ",
                  layout_.site_volume);
  for (const auto* names : {&layout_.angles, &layout_.populations}) {
    for (const std::string& name : *names) static_cast<void>(layout_.find(name));
  }
  detail::require_to_split(layout_.is_split() || ctx.ranks().size() == 1,
                           "a small system or a subclass of rhs");
  detail::require(!layout_.is_split() || ctx.ranks().size() > 1,
                  "the layout is one rank's part, but the context has no other ranks");
}

template <real T>
std::vector<T> rhs<T>::part_of(std::span<const T> whole) const {
  const index_t needed = layout_.whole().size();
  detail::require(std::ssize(whole) == needed, "the state has ", whole.size(),
                  " values, but the whole model has ", needed);
  return layout_.part ? layout_.part->values.pick(whole) : std::vector(whole.begin(), whole.end());
}

template <real T>
std::vector<T> rhs<T>::gather(view<const T> x) const {
  check(x, "the state");
  if (!layout_.part) return context_.to_host(x);
  return layout_.part->values.collect(context_, x);
}

template <real T>
void rhs<T>::gather(view<const T> x,
                    const std::function<void(index_t, std::span<const T>)>& take) const {
  check(x, "the state");
  if (!layout_.part) return take(0, context_.to_host(x));
  context_.ranks().together([&] { layout_.part->values.stream(context_, x, take); });
}

template <real T>
void rhs<T>::check(view<const T> values, const char* what) const {
  detail::require(values.size() == size(), what, " has ", values.size(), " values, but ",
                  layout_.is_split() ? "this rank's part of " : "", "the model has ", size(),
                  layout_.is_split() ? ": see part_of" : "");
  detail::require_memory(context_, values, what);
}

template <real T>
void rhs<T>::check(view<const T> x, view<T> dxdt) const {
  detail::require_unforced(*this, "a call outside a solve, as by Odeint,");
  check(x, "x");
  check(dxdt, "dxdt");
  detail::require(!detail::overlap<T>(x, dxdt),
                  "x and dxdt overlap: the derivative needs memory of its own");
}

template class rhs<float>;
template class rhs<double>;

}  // namespace rhodes
