#include <rhodes/rhs/sum.hpp>

#include <rhodes/core/device/tiles.hpp>
#include <rhodes/rhs/forced.hpp>

#include <algorithm>

namespace rhodes {
namespace {

using detail::require;

template <class T>
struct gathering {
  const index_t* places;
  const T* from;
  T* to;
  RHODES_FN void operator()(index_t i) const { to[i] = from[places[i]]; }
};

template <class T>
struct adding {
  const index_t* places;  ///< Null for all.
  const T* from;
  T* to;
  RHODES_FN void operator()(index_t i) const { to[places == nullptr ? i : places[i]] += from[i]; }
};

// The last addition shares its pass with the stage's sums.
template <class T>
struct finishing_sum {
  detail::stage<T> work;
  const T* total;
  const T* last;  ///< It may be null.

  template <int Width>
  RHODES_INLINE void run(index_t first, int count) const {
    if (work.guard.halted()) return;
    typename detail::stage<T>::template operands<Width> loaded;
    work.load(first, count, loaded);
    T dxdt[Width];
    for (int i = 0; i < count; ++i)
      dxdt[i] = last == nullptr ? total[first + i] : total[first + i] + last[first + i];
    if (work.forced.is_noisy()) work.template add_noise_to_tile<Width>(first, count, nullptr, dxdt);
    detail::finish_guarded<Width>(work, first, count, dxdt, loaded);
  }
};

template <real T>
const rhs<T>& first_of(const std::vector<term<T>>& terms) {
  require(!terms.empty(), "a sum needs a term");
  for (const term<T>& each : terms) require(each.model != nullptr, "a term has no model");
  require(!terms[0].at, "the first term of a sum must act on the whole state");
  return *terms[0].model;
}

void check_places(std::vector<index_t> places, index_t size, std::size_t which) {
  std::sort(places.begin(), places.end());
  for (std::size_t i = 0; i < places.size(); ++i) {
    require(places[i] >= 0 && places[i] < size, "term ", which, " acts on the place ", places[i],
            ", but the state has ", size, " values");
    require(i == 0 || places[i] != places[i - 1], "term ", which, " lists the place ", places[i],
            " twice: make a term of each use");
  }
}

}  // namespace

template <real T>
rhs_sum<T>::rhs_sum(std::vector<term<T>> terms)
    : rhs<T>(first_of(terms).context(), first_of(terms).layout()), terms_(std::move(terms)) {
  const context& ctx = this->context();
  detail::kernel_access::of<rhs<T>>(*this) = this;
  index_t max_gathered = 0;
  index_t largest = 0;
  for (const auto& [model, at] : terms_) {
    const std::size_t which = places_.size();
    require(model->context() == ctx, "term ", which,
            " belongs to another context than the first: make both from the same one");
    detail::require_unforced(*model, "a sum");
    require(!detail::time_use_of(*model).has_events, "term ", which,
            " has events of its own, which a sum would leave out: give them in the options");
    const detail::action_traits actions = detail::traits_of(*model).actions;
    require(actions.events == 0 && !actions.has_bounds, "term ", which,
            " has bounds, or events at each step, which a sum would leave out");
    detail::require_to_split(!model->layout().is_split(), "a sum");
    const index_t size = at ? std::ssize(*at) : this->size();
    require(model->size() == size, "term ", which, " has ", model->size(), " values, but acts on ",
            size, at ? "" : ". To act on a part of the state, use acting_on");
    if (at) check_places(*at, this->size(), which);
    places_.emplace_back(ctx, at.value_or(std::vector<index_t>()));
    if (at) max_gathered = std::max(max_gathered, size);
    if (which > 0) largest = std::max(largest, size);
  }
  gathered_ = detail::buffer<T>(ctx, max_gathered);
  total_ = detail::buffer<T>(ctx, this->size());
  latest_ = detail::buffer<T>(ctx, largest);
}

template <real T>
view<const T> rhs_sum<T>::input_of(std::size_t which, view<const T> x) const {
  if (!terms_[which].at) return x;
  const detail::buffer<index_t>& places = places_[which];
  this->context().for_each(places.size(), gathering<T>{places.data(), x.data(), gathered_.data()});
  return gathered_.values().part(0, places.size());
}

template <real T>
void rhs_sum<T>::run_stage(const detail::stage<T>& work) {
  const context& ctx = this->context();
  const view<const T> x(work.input, this->size(), detail::space_of(ctx));
  const T* last = nullptr;
  terms_[0].model->evaluate(x, total_.values(), work.time);
  for (std::size_t which = 1; which < terms_.size(); ++which) {
    rhs<T>& model = *terms_[which].model;
    model.evaluate(input_of(which, x), latest_.values().part(0, model.size()), work.time);
    if (which + 1 == terms_.size() && !terms_[which].at)
      last = latest_.data();
    else
      ctx.for_each(model.size(), adding<T>{places_[which].data(), latest_.data(), total_.data()});
  }
  detail::for_each_tile(ctx, this->size(), finishing_sum<T>{work, total_.data(), last});
}

template <real T>
void rhs_sum<T>::evaluate(view<const T> x, view<T> dxdt, stage_time t) {
  run_stage(detail::evaluation_stage(x.data(), dxdt.data(), t));
}

// A stencil keeps the check of its steps' stability when something is added to it.
template <real T>
detail::kernel_traits rhs_sum<T>::traits() const {
  detail::kernel_traits all{.fuses_stages = true, .may_keep_stream = false};
  for (const term<T>& each : terms_) {
    const detail::kernel_traits own = detail::traits_of(*each.model);
    all.obeys_guard = all.obeys_guard || own.obeys_guard;
    all.may_keep_stream = all.may_keep_stream || own.may_keep_stream;
    all.stage_work += each.model->size() + own.stage_work;
  }
  return all;
}

template <real T>
bool rhs_sum<T>::capturable() const {
  return std::all_of(terms_.begin(), terms_.end(),
                     [](const term<T>& each) { return each.model->capturable(); });
}

template <real T>
bool rhs_sum<T>::listens() const {
  return std::any_of(terms_.begin(), terms_.end(), [](const term<T>& each) {
    return detail::listener_of(each.model) != nullptr;
  });
}

template <real T>
void rhs_sum<T>::after_step(view<const T> x, double t) {
  for (std::size_t which = 0; which < terms_.size(); ++which) {
    if (auto* listener = detail::listener_of(terms_[which].model))
      listener->after_step(input_of(which, x), t);
  }
}

template <real T>
std::optional<detail::time_use> rhs_sum<T>::use_of_time() const {
  detail::time_use all;
  for (const term<T>& each : terms_) {
    const detail::time_use own = detail::time_use_of(*each.model);
    all.is_unseen = all.is_unseen || own.is_unseen;
    all.input_sites = std::max(all.input_sites, own.input_sites);
  }
  return all;
}

template <real T>
std::vector<double> rhs_sum<T>::knots_of_parts() const {
  std::vector<double> all;
  for (const term<T>& each : terms_) {
    for (const double knot : detail::knots_to_stop_at(*each.model)) all.push_back(knot);
  }
  return all;
}

template <real T>
void rhs_sum<T>::look_ahead(detail::input_job<T> job) {
  const view<const T> x(job.x, this->size(), detail::space_of(this->context()));
  for (std::size_t which = 0; which < terms_.size(); ++which) {
    rhs<T>& model = *terms_[which].model;
    if (!detail::time_use_of(model).has_inputs()) continue;
    job.x = input_of(which, x).data();
    detail::kernels_of(model).look_ahead(job);
    job.merges = true;
  }
}

template class rhs_sum<float>;
template class rhs_sum<double>;

}  // namespace rhodes
