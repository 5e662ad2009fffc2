#include <rhodes/integrators/sweep/variation.hpp>

#include <rhodes/integrators/drivers/noise_and_delays.hpp>

#include <algorithm>
#include <cmath>

namespace rhodes::detail {
namespace {

template <class X>
struct replicating {
  const X* from;
  index_t size;
  X* to;

  RHODES_FN void operator()(index_t i) const { to[i] = from[i % size]; }
};

// A field of each member's start, from one number or from an array for each member.
template <class T>
struct starting {
  axis_values values;
  const T* arrays;
  index_t array_stride;
  index_t first_member;
  field_range field;
  index_t size;
  T* x;

  RHODES_FN void operator()(index_t i) const {
    const index_t member = i / field.count;
    const index_t site = i - member * field.count;
    x[member * size + field.first + site] = arrays != nullptr
                                                ? arrays[member * array_stride + site]
                                                : static_cast<T>(values.of(first_member + member));
  }
};

template <class T>
struct setting {
  axis_values values;
  const T* arrays;
  index_t array_stride;
  member_equations places;  ///< Of the parameter.
  member_type type;

  RHODES_FN void operator()(index_t member) const {
    if (arrays != nullptr) {
      places.of<site_values>(member) = site_values_access::bound_to(arrays + member * array_stride);
      return;
    }
    const double value = values.of(places.first_member + member);
    if (type == member_type::f32)
      places.of<float>(member) = static_cast<float>(value);
    else if (type == member_type::f64)
      places.of<double>(member) = value;
    else if (type == member_type::i32)
      places.of<int>(member) = static_cast<int>(value);
    else
      places.of<site_values>(member) = site_values(value);
  }
};

template <class X>
void replicate(const context& ctx, const void* from, index_t bytes, index_t count, void* to) {
  const index_t size = bytes / index_t{sizeof(X)};
  ctx.for_each(count * size,
               replicating<X>{static_cast<const X*>(from), size, static_cast<X*>(to)});
}

}  // namespace

template <real T>
const sweep_axis* noise_axis(rhs<T>& model, const members& all) {
  constexpr std::string_view name = "noise";
  const parameter_store<T>* store = store_of(model);
  const auto found = std::ranges::find(all.axes(), name, &sweep_axis::name);
  const bool is_taken =
      std::ranges::count(model.layout().all_fields(), name) > 0 ||
      (store != nullptr && std::ranges::count(store->list(), name, &parameter_info::name) > 0);
  return found == all.axes().end() || is_taken ? nullptr : &*found;
}

template <real T>
variation<T>::variation(rhs<T>& model, const members& all, view<const T> starts)
    : model_(model), store_(store_of(model)), starts_(starts), noise_(noise_axis(model, all)) {
  for (const sweep_axis& given : all.axes()) {
    if (&given != noise_) columns_.push_back(make_column(given));
  }
  for (index_t place = 0; noise_ != nullptr && place < noise_->size(); ++place)
    check_noise(noise_->value_of(place * noise_->values().repeat));
  for (const site_function& given : all.site_functions()) {
    const target to = find(given.name);
    require(!to.parameter || to.parameter->kind != parameter_kind::number, "the parameter ",
            in_quotes(given.name), " is one number: vary it by a function of the member alone");
    functions_.push_back({&given, to});
  }
}

template <real T>
auto variation<T>::find(const std::string& name) const -> target {
  std::string known;
  for (const parameter_info& each :
       store_ != nullptr ? store_->list() : std::vector<parameter_info>()) {
    if (each.name == name) return {each};
    known += each.name + ", ";
  }
  for (const std::string& field : model_.layout().all_fields()) {
    if (field == name) return {.field = model_.layout().find(field)};
    known += field + ", ";
  }
  throw input_error(text("the model has no parameter or field ", in_quotes(name), "; it has ",
                         known, "and a sweep can also vary noise"));
}

template <real T>
auto variation<T>::make_column(const sweep_axis& given) const -> column {
  const axis_values& values = given.values();
  column made{&given, find(given.name()), {}, values, {values.first, values.last}};
  if (values.listed != nullptr) {
    const auto [least, most] = std::minmax_element(values.listed, values.listed + values.length);
    made.extremes = {*least, *most};
    made.listed = {model_.context(), std::vector(values.listed, values.listed + values.length)};
    made.on_device.listed = made.listed.data();
  }
  if (!made.to.parameter) {
    for (const double value : made.extremes) {
      require(std::isfinite(static_cast<T>(value)), "the start of ", in_quotes(given.name()),
              " is ", value, ", which is not finite in this precision");
    }
  } else if (store_->member(given.name()).type == member_type::i32) {
    for (index_t place = 0; place < values.length; ++place)
      store_->check_number(given.name(), values.of(place * values.repeat));
  }
  return made;
}

template <real T>
bool variation<T>::suits_batch() const {
  return std::ranges::all_of(functions_, [](const function& each) {
    return !each.to.parameter || each.to.parameter->kind == parameter_kind::per_node;
  });
}

template <real T>
index_t variation<T>::bytes_per_member() const {
  return store_->bytes() + std::ssize(functions_) * model_.size() * index_t{sizeof(T)};
}

template <real T>
void variation<T>::try_extremes(const std::function<void()>& check) const {
  for (int end = 0; end < 2; ++end) {
    for (const column& each : columns_) {
      if (each.to.parameter) store_->set(each.given->name(), each.extremes[end]);
    }
    check();
  }
}

template <real T>
std::vector<T> variation<T>::tabulate(const function& each, index_t first, index_t count) const {
  const index_t sites = each.to.parameter ? each.to.parameter->size : each.to.field.count;
  std::vector<T> values = each.given->template tabulate<T>(first, count, sites);
  for (index_t i = 0; i < count * sites; ++i) {
    if (std::isfinite(values[i])) continue;
    throw input_error(text(in_quotes(each.given->name), " is ", values[i], " for member ",
                           first + i / sites, " at site ", i % sites, ", which is not finite"));
  }
  return values;
}

template <real T>
void variation<T>::write_starts(index_t first, view<T> x) const {
  const context& ctx = model_.context();
  const index_t size = model_.size();
  const index_t count = x.size() / size;
  if (starts_.size() > size)
    copy(ctx, starts_.part(first * size, x.size()), x);
  else
    ctx.for_each(x.size(), starting<T>{{}, starts_.data(), 0, first, {0, size}, size, x.data()});
  for (const column& each : columns_) {
    const field_range field = each.to.field;
    ctx.for_each(count * field.count,
                 starting<T>{each.on_device, nullptr, 0, first, field, size, x.data()});
  }
  for (const function& each : functions_) {
    if (each.to.parameter) continue;
    const field_range field = each.to.field;
    const buffer<T> arrays(ctx, tabulate(each, first, count));
    ctx.for_each(arrays.size(),
                 starting<T>{{}, arrays.data(), field.count, first, field, size, x.data()});
  }
}

template <real T>
std::vector<double> variation<T>::noises(index_t first, index_t count) const {
  std::vector<double> strengths(noise_ != nullptr ? count : 0);
  for (index_t m = 0; m < std::ssize(strengths); ++m) strengths[m] = noise_->value_of(first + m);
  return strengths;
}

template <real T>
member_equations variation<T>::write_equations(index_t first, index_t count) {
  const context& ctx = model_.context();
  const index_t bytes = store_->bytes();
  if (equations_.size() < count * bytes) equations_ = {ctx, count * bytes};
  if (bytes % sizeof(double) == 0)
    replicate<stl::uint64_t>(ctx, store_->equations(), bytes, count, equations_.data());
  else
    replicate<char>(ctx, store_->equations(), bytes, count, equations_.data());

  const auto set = [&](const std::string& name, const axis_values& values, view<const T> arrays) {
    const named_member& member = store_->member(name);
    ctx.for_each(count, setting<T>{values,
                                   arrays.data(),
                                   arrays.size() / count,
                                   {equations_.data() + member.offset, bytes, first},
                                   member.type});
  };
  for (const column& each : columns_) {
    if (each.to.parameter) set(each.given->name(), each.on_device, {});
  }
  for (function& each : functions_) {
    if (!each.to.parameter) continue;
    each.arrays = {};
    each.arrays = {ctx, tabulate(each, first, count)};
    set(each.given->name, {}, each.arrays.values());
  }
  return {equations_.data(), bytes, first};
}

template <real T>
void variation<T>::set_model(index_t member) const {
  for (const column& each : columns_) {
    if (each.to.parameter) store_->set(each.given->name(), each.given->value_of(member));
  }
  for (const function& each : functions_) {
    if (!each.to.parameter) continue;
    const std::vector<T> values = tabulate(each, member, 1);
    store_->set(each.given->name, std::span(values));
  }
}

template const sweep_axis* noise_axis(rhs<float>&, const members&);
template const sweep_axis* noise_axis(rhs<double>&, const members&);
template class variation<float>;
template class variation<double>;

}  // namespace rhodes::detail
