#include <rhodes/integrators/drivers/history.hpp>

#include <rhodes/methods/driver.hpp>
#include <rhodes/rhs/forced.hpp>

#include <algorithm>
#include <cmath>

namespace rhodes::detail {
namespace {

constexpr double max_lag = 1e9;

// Each member's rings hold the table, or its own start where that has NaN.
template <class T>
struct filling_rings {
  history_rings<T> rings;
  delayed_values<T> from;
  const T* table;  ///< One member's values and then its derivatives; or null.

  RHODES_FN void operator()(index_t i) const {
    const index_t per_member = rings.size * rings.pitch();
    const bool interleaves = rings.slot_stride > 1;
    const index_t member = interleaves ? i % rings.slot_stride : i / per_member;
    const index_t place = interleaves ? i / rings.slot_stride : i - member * per_member;
    const bool is_given = table != nullptr && !is_nan(table[place]);
    rings.values[i] = is_given ? table[place] : from(member, place / rings.pitch());
    for (int end = 0; end < 2 && rings.derivatives != nullptr; ++end)
      rings.derivatives[2 * i + end] = is_given ? table[per_member + 2 * place + end] : 0;
  }
};

template <class T>
struct entering {
  history_rings<T> rings;
  index_t step;
  delayed_values<T> from;

  RHODES_FN void operator()(index_t i) const {
    const index_t member = i / rings.size;
    const auto value = static_cast<int>(i - member * rings.size);
    history_cursor<T>(rings, member, step).start(value) = from(member, value);
  }
};

}  // namespace

template <real T>
history<T>::history(const rhs<T>& model, const tableau& method, const solve_options& options,
                    double longest_delay)
    : model_(model),
      context_(model.context()),
      given_(options.past),
      fields_(delayed_fields_of(model)),
      fields_on_device_(context_, fields_),
      has_derivatives_(method.order > 2),
      rings_{.size = model.layout().sites * std::ssize(fields_),
             .dt = abs(options.dt.value_or(0)),
             .last_stage = method.stages - 1} {
  std::copy_n(method.c, method.stages, fractions_);
  size_rings(longest_delay / rings_.dt);
}

template <real T>
void history<T>::size_rings(double lag) {
  const double slots = std::ceil(lag) + history_rings<T>::spare_slots;
  const double bytes =
      static_cast<double>(rings_.size) * (slots + 1) * (has_derivatives_ ? 3 : 1) * sizeof(T);
  const auto room = static_cast<double>(spare_memory(context_));
  if (bytes > room || lag > max_lag) {
    throw memory_error(text(
        "the history of ", rings_.size, " values over the longest delay, ", lag * rings_.dt,
        ", in steps of ", rings_.dt, " needs ", bytes_text(bytes), ", and ",
        bytes > room
            ? text("the ", context_.on_gpu() ? "GPU" : "CPU", " has room for ", bytes_text(room))
            : "it can reach back only 1e9 steps",
        ": take a larger step", has_derivatives_ ? ", or heun, which needs a third as much" : ""));
  }
  rings_.slots = lag_of<T>(lag).whole + history_rings<T>::spare_slots;
}

template <real T>
index_t history<T>::bytes_per_member() const {
  return rings_.size * rings_.pitch() * (has_derivatives_ ? 3 : 1) * index_t{sizeof(T)};
}

template <real T>
void history<T>::open(index_t members, bool interleaves) {
  rings_.slot_stride = interleaves ? static_cast<int>(members) : 1;
  const index_t values = members * bytes_per_member() / index_t{sizeof(T)};
  if (memory_.size() != values) {
    memory_ = {};
    memory_ = {context_, values};
  }
  members_ = members;
  rings_.values = memory_.data();
  rings_.derivatives = has_derivatives_ ? memory_.data() + values / 3 : nullptr;
  is_begun_ = false;
}

template <real T>
bool history<T>::is_on_grid(double t, double start) const {
  const double origin = is_begun_ ? start_ : start;
  return abs(std::remainder(t - origin, rings_.dt)) <= 1e-9 * rings_.dt + 4 * time_slack(origin, t);
}

template <real T>
void history<T>::require_on_grid(double t, double start) const {
  const double origin = is_begun_ ? start_ : start;
  require(
      is_on_grid(t, start),
      "with delays, steps can go on only from a whole number of steps after the start, and t = ", t,
      " is ", (t - origin) / rings_.dt, " steps of ", rings_.dt, " after ", origin);
}

template <real T>
void history<T>::require_reach(double delay) const {
  require(lag_of<T>(min(delay / rings_.dt, 2 * max_lag)).whole + history_rings<T>::spare_slots <=
              rings_.slots,
          "the longest delay has grown to ", delay,
          ", and the history does not reach back so far: start with the lowest signal speed");
}

// The derivatives are those of the cubic through four points of each step.
template <real T>
std::vector<T> history<T>::tabulate_past(double start) const {
  const index_t places = rings_.size * rings_.pitch();
  std::vector<T> table(has_derivatives_ ? 3 * places : places);
  const index_t sites = model_.layout().sites;
  for (index_t ring = 0; ring < rings_.size; ++ring) {
    const index_t value = fields_[ring / sites] * sites + ring % sites;
    const auto at = [&](double back) {
      const double t = start - back * rings_.dt;
      const double found = given_.function
                               ? given_.function(t, value)
                               : given_.constant[given_.constant.size() > 1 ? value : 0];
      require(is_finite(static_cast<T>(found)), "the past of value ", value, " is ", found,
              " at t = ", t, ", which is not finite");
      return found;
    };
    double newer = at(0);
    table[ring * rings_.pitch() + rings_.slots] = static_cast<T>(newer);
    for (int back = 1; back <= rings_.slots - history_rings<T>::spare_slots; ++back) {
      const index_t place = ring * rings_.pitch() + rings_.slots - back;
      const double older = at(back);
      table[place] = static_cast<T>(older);
      if (has_derivatives_) {
        const double early = at(back - 1.0 / 3) - older;
        const double late = at(back - 2.0 / 3) - older;
        const double rise = newer - older;
        table[places + 2 * place] = static_cast<T>((9 * early - 4.5 * late + rise) / rings_.dt);
        table[places + 2 * place + 1] =
            static_cast<T>((4.5 * early - 9 * late + 5.5 * rise) / rings_.dt);
      }
      newer = older;
    }
  }
  for (const std::string& name : given_.at_start) {
    const field_range field = model_.layout().find(name);
    for (index_t k = 0; k < std::ssize(fields_); ++k) {
      if (fields_[k] * sites == field.first)
        std::fill_n(table.data() + k * sites * rings_.pitch(), sites * rings_.pitch(), no_number);
    }
  }
  return table;
}

template <real T>
void history<T>::begin(double start, const delayed_values<T>& from) {
  const buffer<T> table(context_, given_.is_given() ? tabulate_past(start) : std::vector<T>());
  context_.for_each(members_ * rings_.size * rings_.pitch(),
                    filling_rings<T>{rings_, from, table.size() > 0 ? table.data() : nullptr});
  rings_.smooth_from = given_.is_given() ? rings_.slots : 0;
  start_ = start;
  written_ = 0;
  is_begun_ = true;
}

template <real T>
history_rings<T> history<T>::on(const step_part& part, const step_run& steps, const T* states) {
  const delayed_values<T> from{states, model_.size(), model_.layout().sites,
                               fields_on_device_.data()};
  if (!is_begun_) begin(part.origin, from);
  require_on_grid(part.origin, start_);
  rings_.first_step = std::llround((part.origin - start_) / rings_.dt) + part.first;
  const index_t first = rings_.first_step + steps.first;
  require(first == written_ || first == written_ - 1,
          "the steps that failed after t = ", steps.grid.at(steps.first),
          " have overwritten the history, so this run cannot go on");
  written_ = first + steps.count;
  for (int s = 0; s <= rings_.last_stage; ++s)
    rings_.fractions[s] = static_cast<T>(part.from + fractions_[s] * (part.to - part.from));
  if (part.from == 0)
    context_.for_each(members_ * rings_.size, entering<T>{rings_, steps.first, from});
  return rings_;
}

template <real T>
void history<T>::serialize(const archive& ar) {
  int slots = rings_.slots;
  ar("slots", slots);
  if (slots != rings_.slots) {
    require(slots >= history_rings<T>::spare_slots, "the checkpoint's history is damaged");
    size_rings(slots - history_rings<T>::spare_slots);
    open(members_, rings_.slot_stride > 1);
  }
  int slot_stride = ar.reads() ? 1 : rings_.slot_stride;
  ar.lenient()("slot_stride", slot_stride);
  require(slot_stride == rings_.slot_stride,
          "the checkpoint's history is laid out for another device: resume it where it was made");
  ar("is_begun", is_begun_);
  ar("start", start_);
  ar("written", written_);
  ar("smooth_from", rings_.smooth_from);
  if (!is_begun_) return;
  // A checkpoint that lists no fields has the rings of all.
  std::vector<double> stored(fields_.begin(), fields_.end());
  if (ar.reads()) {
    stored.resize(model_.layout().fields.size());
    std::iota(stored.begin(), stored.end(), 0);
  }
  ar.lenient().list("fields", stored);
  if (std::ranges::equal(stored, fields_)) return ar.values("rings", memory_.values());
  read_rings_of(ar, stored);
}

// A model that cannot tell what its edges read finds NaN in a field that was not stored.
template <real T>
void history<T>::read_rings_of(const archive& ar, const std::vector<double>& stored_fields) {
  const index_t kept = std::ssize(fields_);
  const index_t given = std::ssize(stored_fields);
  std::vector<T> stored;
  ar.list("rings", stored);
  ar.require_count("rings", std::ssize(stored), memory_.size() / kept * given);
  std::vector<T> rings(memory_.size(), no_number);
  const index_t groups = members_ / rings_.slot_stride;
  const index_t run = model_.layout().sites * rings_.pitch() * rings_.slot_stride;
  for (index_t k = 0; k < kept; ++k) {
    const index_t j = std::ranges::find(stored_fields, fields_[k]) - stored_fields.begin();
    require(j < given || !kernels_of(model_).delayed_fields(), of_another_run,
            ": its history lacks ", in_quotes(model_.layout().fields[fields_[k]]),
            ", which these edges read");
    for (index_t group = 0; group < groups && j < given; ++group) {
      const index_t from = group * given + j;
      const index_t to = group * kept + k;
      std::copy_n(stored.data() + from * run, run, rings.data() + to * run);
      if (has_derivatives_)
        std::copy_n(stored.data() + (groups * given + 2 * from) * run, 2 * run,
                    rings.data() + (groups * kept + 2 * to) * run);
    }
  }
  ar.upload("rings", rings, memory_.values());
}

template class history<float>;
template class history<double>;

}  // namespace rhodes::detail
