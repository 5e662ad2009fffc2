#include <rhodes/integrators/sweep/variation.hpp>

#include <rhodes/core/device/tiles.hpp>
#include <rhodes/integrators/drivers/noise_and_delays.hpp>
#include <rhodes/integrators/drivers/solver.hpp>
#include <rhodes/rhs/forced.hpp>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <set>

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

  RHODES_FN void operator()(index_t member, index_t site) const {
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
    else if (type == member_type::series)
      make_constant(places.of<series>(member), value);
    else
      places.of<site_values>(member) = site_values(value);
  }

  RHODES_FN static void make_constant(series& own, double value) {
    own.block = nullptr;
    own.constant = value;
  }
};

struct giving_blocks {
  const double* blocks;
  const index_t* firsts;
  member_equations places;

  RHODES_FN void operator()(index_t member) const {
    places.of<series>(member).block =
        reinterpret_cast<const series_block*>(blocks + firsts[member]);
  }
};

template <class X>
void replicate(const context& ctx, const void* from, index_t bytes, index_t count, void* to) {
  const index_t size = bytes / index_t{sizeof(X)};
  ctx.for_each(count * size,
               replicating<X>{static_cast<const X*>(from), size, static_cast<X*>(to)});
}

template <real T>
bool has_name(rhs<T>& model, std::string_view name) {
  const parameter_store<T>* store = store_of(model);
  return std::ranges::count(model.layout().all_fields(), name) > 0 ||
         (store != nullptr && std::ranges::count(store->list(), name, &parameter_info::name) > 0);
}

// A network's weights or delays, by member and edge.
template <real T>
std::optional<site_function> link_values(rhs<T>& model, const members& all,
                                         const std::string& name) {
  const parameter_store<T>* store = store_of(model);
  if (store == nullptr || store->sites().nodes == 0 || has_name(model, name)) return {};
  if (const sweep_axis* axis = setting_axis(model, all, name)) {
    return site_function{
        name, [axis](index_t member, index_t /*edge*/) { return axis->value_of(member); }, true};
  }
  const auto found = std::ranges::find(all.site_functions(), name, &site_function::name);
  return found != all.site_functions().end() ? std::optional(*found) : std::nullopt;
}

template <real T>
std::vector<T> finite_table(const site_function& given, index_t first, index_t count,
                            index_t sites) {
  std::vector<T> values = given.tabulate<T>(first, count, sites);
  for (index_t i = 0; i < count * sites; ++i) {
    if (std::isfinite(values[i])) continue;
    throw input_error(text(in_quotes(given.name), " is ", values[i], " for member ",
                           first + i / sites, " at site ", i % sites, ", which is not finite"));
  }
  return values;
}

std::vector<double> values_of(const sweep_axis* axis, index_t first, index_t count) {
  std::vector<double> values(axis != nullptr ? count : 0);
  for (index_t m = 0; m < std::ssize(values); ++m) values[m] = axis->value_of(first + m);
  return values;
}

void each_value(const sweep_axis* axis, const std::function<void(double)>& visit) {
  for (index_t place = 0; axis != nullptr && place < axis->size(); ++place)
    visit(axis->value_of(place * axis->values().repeat));
}

// A packed series starts with its count of knots and its width. It is not yet checked.
std::span<const double> knots_of(const site_function& given, index_t member) {
  const std::span<const double> row = given.row(member);
  if (row.size() < 2) return {};
  return row.subspan(2, static_cast<std::size_t>(
                            std::fmin(std::abs(row[0]), static_cast<double>(row.size() - 2))));
}

}  // namespace

std::vector<double> swept_knots(const std::vector<parameter_info>& known, const members& all) {
  std::set<double> found;
  for (const site_function& given : all.site_functions()) {
    const auto named = std::ranges::find(known, given.name, &parameter_info::name);
    if (named == known.end() || named->kind != parameter_kind::series || !given.row) continue;
    for (index_t member = 0; member < all.size(); ++member) {
      std::ranges::copy_if(knots_of(given, member), std::inserter(found, found.end()),
                           [](double knot) { return is_finite(knot); });
    }
  }
  return {found.begin(), found.end()};
}

template <real T>
const sweep_axis* setting_axis(rhs<T>& model, const members& all, std::string_view name) {
  const auto found = std::ranges::find(all.axes(), name, &sweep_axis::name);
  return found == all.axes().end() || has_name(model, name) ? nullptr : &*found;
}

template <real T>
variation<T>::variation(rhs<T>& model, const members& all, view<const T> starts)
    : model_(model),
      store_(store_of(model)),
      starts_(starts),
      count_(all.size()),
      noise_(setting_axis(model, all, "noise")),
      seeds_(setting_axis(model, all, "seed")),
      weights_(link_values(model, all, "weight")),
      delays_(link_values(model, all, "delay")) {
  const auto is_of_links = [this](const std::string& name) {
    return (weights_ && name == weights_->name) || (delays_ && name == delays_->name);
  };
  for (const sweep_axis& given : all.axes()) {
    if (&given != noise_ && &given != seeds_ && !is_of_links(given.name()))
      columns_.push_back(make_column(given));
  }
  each_value(noise_, check_noise);
  each_value(seeds_, [](double seed) {
    require(seed >= 0 && seed <= 0x1p53 && seed == std::trunc(seed),
            "a seed must be a whole number from 0 to 2^53, not ", seed);
  });
  for (const site_function& given : all.site_functions()) {
    if (is_of_links(given.name)) continue;
    const target to = find(given.name);
    require(!to.parameter || to.parameter->kind != parameter_kind::number, "the parameter ",
            in_quotes(given.name), " is one number: vary it by a function of the member alone");
    functions_.push_back({&given, to});
    if (!functions_.back().is_series()) continue;
    require(static_cast<bool>(given.row), "the input ", in_quotes(given.name),
            " is swept by rows, each a packed series");
    for (index_t member = 1; member < count_ && !varies_knots_; ++member)
      varies_knots_ = !std::ranges::equal(knots_of(given, member), knots_of(given, 0));
  }
}

template <real T>
sweep_shape variation<T>::shape() const {
  return {count_, weights_.has_value(), delays_.has_value(), false, varies_knots_};
}

template <real T>
void variation<T>::require_cover(time_span span) const {
  if (store_ == nullptr) return;
  std::vector<std::string> swept;
  swept.reserve(columns_.size() + functions_.size());
  for (const column& each : columns_) swept.push_back(each.given->name());
  for (const function& each : functions_) {
    swept.push_back(each.given->name);
    for (index_t member = 0; each.is_series() && member < count_; ++member) {
      try {
        store_->require_cover(span.start, span.end, swept.back(), each.given->row(member));
      } catch (const input_error& refused) {
        throw input_error(text("for member ", member, ", ", refused.what()));
      }
    }
  }
  store_->require_cover(span.start, span.end, swept);
}

template <real T>
auto variation<T>::find(const std::string& name) const -> target {
  std::string known;
  for (const parameter_info& each :
       store_ != nullptr ? store_->list() : std::vector<parameter_info>()) {
    if (each.name == name) return {each};
    if (!is_internal(each.name)) known += each.name + ", ";
  }
  for (const std::string& field : model_.layout().all_fields()) {
    if (field == name) return {.field = model_.layout().find(field)};
    known += field + ", ";
  }
  throw input_error(
      text("the model has no parameter or field ", in_quotes(name), "; it has ", known,
           "and a sweep can also vary noise, seed, and a network's weight and delay"));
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
index_t variation<T>::bytes_per_member() const {
  index_t values = 0;
  for (const function& each : functions_) {
    values += 2 * (each.is_series()    ? 2 * std::ssize(each.given->row(0))
                   : each.to.parameter ? each.to.parameter->size
                                       : each.to.field.count);
  }
  return store_->bytes() + values * index_t{sizeof(T)};
}

template <real T>
void variation<T>::try_extremes(const std::function<void()>& check) {
  restore_ = store_ != nullptr ? store_->keep() : [] {};
  for (index_t member = 0; delays_ && member < count_; ++member) {
    for (const double each : finite_table<double>(*delays_, member, 1, store_->sites().edges))
      longest_length_ = max(longest_length_, each);
  }
  const auto try_both = [&] {
    // The model sees whether it can take arrays at all.
    if (!functions_.empty()) set_model(0);
    constexpr std::size_t max_combined = 8;
    const bool combines = store_ != nullptr && store_->sites().nodes == 0 &&
                          longest_delay_of(model_) && columns_.size() > 1;
    const std::size_t bits = combines ? std::min(columns_.size(), max_combined) : 1;
    for (unsigned corner = 0; corner < 1U << bits; ++corner) {
      for (std::size_t k = 0; k < columns_.size(); ++k) {
        const column& each = columns_[k];
        if (each.to.parameter)
          store_->set(each.given->name(), each.extremes[corner >> k % bits & 1]);
      }
      check();
    }
  };
  then_always(try_both, restore_);
}

template <real T>
double variation<T>::longest_delay() const {
  if (delays_) return longest_length_ / store_->get("signal_speed")[0];
  return longest_delay_of(model_).value_or(0);
}

template <real T>
std::vector<T> variation<T>::tabulate(const function& each, index_t first, index_t count) const {
  return finite_table<T>(*each.given, first, count,
                         each.to.parameter ? each.to.parameter->size : each.to.field.count);
}

template <real T>
void variation<T>::write_starts(index_t first, view<T> x) const {
  const context& ctx = model_.context();
  const index_t size = model_.size();
  const index_t count = x.size() / size;
  if (starts_.size() > size)
    copy(ctx, starts_.part(first * size, x.size()), x);
  else
    for_each_in_rows(ctx, count, size,
                     starting<T>{{}, starts_.data(), 0, first, {0, size}, size, x.data()});
  for (const column& each : columns_) {
    const field_range field = each.to.field;
    for_each_in_rows(ctx, count, field.count,
                     starting<T>{each.on_device, nullptr, 0, first, field, size, x.data()});
  }
  for (const function& each : functions_) {
    if (each.to.parameter) continue;
    const field_range field = each.to.field;
    const buffer<T> arrays(ctx, tabulate(each, first, count));
    for_each_in_rows(ctx, count, field.count,
                     starting<T>{{}, arrays.data(), field.count, first, field, size, x.data()});
  }
}

template <real T>
member_noise variation<T>::noise(index_t first, index_t count) const {
  return {first, values_of(noise_, first, count), values_of(seeds_, first, count)};
}

template <real T>
void variation<T>::open_links(index_t first, index_t count, bool is_resident) {
  const auto row_of = [edges = store_->sites().edges](const site_function& given, index_t member) {
    return finite_table<double>(given, member, 1, edges);
  };
  batch_members members{shape(), first, count};
  members.sweep.is_resident = is_resident;
  if (weights_) members.weights = std::bind_front(row_of, std::cref(*weights_));
  if (delays_) members.delays = std::bind_front(row_of, std::cref(*delays_));
  kernels_of(model_).open_batch(members);
}

template <real T>
member_equations variation<T>::open(index_t first, index_t count, bool is_resident) {
  put_model_back();
  open_links(first_ = first, count, is_resident);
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
    if (each.is_series()) {
      open_series(each, first, count);
      continue;
    }
    each.arrays = {};
    const std::vector<T> given = tabulate(each, first, count);
    const index_t sites = each.to.parameter->size;
    std::vector<T> stored;
    for (index_t member = 0; member < count; ++member) {
      const std::vector<T> own =
          store_->lay_out(each.given->name, std::span(given).subspan(member * sites, sites));
      stored.insert(stored.end(), own.begin(), own.end());
    }
    each.arrays = {ctx, stored};
    set(each.given->name, {}, each.arrays.values());
  }
  return {equations_.data(), bytes, first};
}

template <real T>
void variation<T>::open_series(function& each, index_t first, index_t count) {
  std::vector<double> blocks;
  std::vector<index_t> firsts;
  for (index_t member = first; member < first + count; ++member) {
    const std::vector<double> own =
        store_->lay_out_series(each.given->name, each.given->row(member));
    firsts.push_back(std::ssize(blocks));
    blocks.insert(blocks.end(), own.begin(), own.end());
  }
  const context& ctx = model_.context();
  each.blocks = {ctx, blocks};
  const buffer<index_t> placed(ctx, firsts);
  ctx.for_each(count, giving_blocks{each.blocks.data(),
                                    placed.data(),
                                    {equations_.data() + store_->member(each.given->name).offset,
                                     store_->bytes()}});
}

template <real T>
void variation<T>::set_model(index_t member) const {
  for (const column& each : columns_) {
    if (each.to.parameter) store_->set(each.given->name(), each.given->value_of(member));
  }
  for (const function& each : functions_) {
    if (!each.to.parameter) continue;
    if (each.is_series()) {
      store_->set(each.given->name, each.given->row(member));
      continue;
    }
    const std::vector<T> values = tabulate(each, member, 1);
    store_->set(each.given->name, std::span(values));
  }
}

template <real T>
void variation<T>::open_alone(index_t member) {
  put_model_back();
  set_model(member);
  if (shape().varies_links()) open_links(member, 1, false);
}

// A checkpoint may have brought numbers that events had changed.
template <real T>
void variation<T>::take_numbers(const std::byte* equations) const {
  const std::vector<std::byte> bytes = model_.context().to_host(view(equations, store_->bytes()));
  for (const parameter_info& each : store_->list()) {
    const named_member& member = store_->member(each.name);
    if (member.type != member_type::f64) continue;
    double value = 0;
    std::memcpy(&value, &bytes[member.offset], sizeof value);
    if (value != each.value) store_->set(each.name, value);
  }
}

template <real T>
void variation<T>::as_member(index_t place, const std::function<void()>& work) {
  std::byte* const own = equations_.data() + place * store_->bytes();
  std::function<void()>& select = selectors_[place];
  if (!select) {
    restore_();
    set_model(first_ + place);
    take_numbers(own);
    select = store_->keep();
  }
  select();
  const auto* now = static_cast<const std::byte*>(store_->equations_on_host());
  const std::vector<std::byte> before(now, now + store_->bytes());
  const index_t version = store_->version();
  work();
  if (store_->version() == version) return;
  select = store_->keep();
  // The other parameters go on reading the batch's own arrays.
  now = static_cast<const std::byte*>(store_->equations_on_host());
  for (const parameter_info& each : store_->list()) {
    const auto& [name, type, offset, choices, use] = store_->member(each.name);
    const std::size_t bytes = type == member_type::series           ? sizeof(series)
                              : each.kind != parameter_kind::number ? sizeof(site_values)
                              : type == member_type::f64            ? sizeof(double)
                                                                    : sizeof(float);
    if (std::memcmp(now + offset, &before[offset], bytes) != 0)
      copy_bytes(model_.context(), now + offset, own + offset, bytes);
  }
  model_.context().synchronize();
}

template <real T>
void variation<T>::put_model_back() {
  selectors_.clear();
  kernels_of(model_).close_batch();
  restore_();
}

template const sweep_axis* setting_axis(rhs<float>&, const members&, std::string_view);
template const sweep_axis* setting_axis(rhs<double>&, const members&, std::string_view);
template class variation<float>;
template class variation<double>;

}  // namespace rhodes::detail
