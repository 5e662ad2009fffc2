#include <rhodes/integrators/steppers/tapped_saves.hpp>

#include <rhodes/core/tuning.hpp>

namespace rhodes::detail {
namespace {

template <class T>
struct tapping {
  const T* x;
  T* row;
  const index_t* sites;  ///< Null for all.
  index_t count;
  index_t model_sites;

  RHODES_FN void operator()(index_t i) const {
    row[i] = x[sites != nullptr ? i / count * model_sites + sites[i % count] : i];
  }
};

}  // namespace

template <real T>
tapped_saves<T>::tapped_saves(const context& ctx, const layout& shape, const save_taker<T>& taker,
                              index_t saves)
    : context_(ctx),
      taker_(taker),
      model_sites_(shape.sites),
      row_size_(taker.sites.empty() ? shape.size()
                                    : std::ssize(taker.sites) * std::ssize(shape.fields)),
      room_(min(min(saves, tuning::max_steps_per_run), tuning::max_tapped_values / row_size_)) {}

template <real T>
void tapped_saves<T>::plan(index_t first, index_t every, std::vector<double> times) {
  if (rows_.size() == 0) {
    sites_ = {context_, taker_.sites};
    rows_ = {context_, room_ * row_size_};
  }
  first_ = first;
  every_ = every;
  times_ = std::move(times);
}

template <real T>
void tapped_saves<T>::fill(index_t row, const T* x) const {
  context_.for_each(row_size_, tapping<T>{x, rows_.data() + row * row_size_, sites_.data(),
                                          sites_.size(), model_sites_});
}

template <real T>
step_taps<T> tapped_saves<T>::for_kernel() {
  if (places_.size() == 0 && sites_.size() > 0) {
    std::vector<int> places(model_sites_, -1);
    for (int k = 0; k < sites_.size(); ++k) places[taker_.sites[k]] = k;
    places_ = {context_, places};
  }
  return {rows_.data(), places_.data(),
          static_cast<int>(sites_.size() > 0 ? sites_.size() : model_sites_),
          static_cast<int>(first_ - 1), static_cast<int>(every_)};
}

template <real T>
std::span<const double> tapped_saves<T>::times_within(index_t steps) const {
  return std::span(times_).first(steps < first_ ? 0 : 1 + (steps - first_) / every_);
}

template class tapped_saves<float>;
template class tapped_saves<double>;

}  // namespace rhodes::detail
