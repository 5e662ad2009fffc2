#include <rhodes/rhs/rhs.hpp>

#include <rhodes/rhs/forced.hpp>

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

template <real T>
rhs<T>::rhs(const rhodes::context& ctx, index_t size) : rhs(ctx, rhodes::layout{size, {"x"}}) {}

template <real T>
rhs<T>::rhs(const rhodes::context& ctx, rhodes::layout shape)
    : context_(ctx), layout_(std::move(shape)) {
  detail::require(layout_.sites >= 0, "a model cannot have the negative size ", layout_.sites);
  detail::require(!layout_.fields.empty(), "a model needs at least one field");
  detail::require(layout_.site_volume > 0, "a site's volume must be positive, not ",
                  layout_.site_volume);
  for (const std::string& name : layout_.angles) static_cast<void>(layout_.find(name));
}

template <real T>
void rhs<T>::check(view<const T> values, const char* what) const {
  detail::require(values.size() == size(), what, " has ", values.size(),
                  " values, but the model has ", size());
  detail::require_memory(context_, values, what);
}

template <real T>
void rhs<T>::check(view<const T> x, view<T> dxdt) const {
  detail::require_unforced(*this, "Odeint");
  check(x, "x");
  check(dxdt, "dxdt");
  detail::require(!detail::overlap<T>(x, dxdt),
                  "x and dxdt overlap: the derivative needs memory of its own");
}

template class rhs<float>;
template class rhs<double>;

}  // namespace rhodes
