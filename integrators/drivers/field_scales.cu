#include <rhodes/integrators/drivers/field_scales.hpp>

#include <rhodes/integrators/checkpoint/fields.hpp>
#include <rhodes/integrators/drivers/scale_probes.hpp>
#include <rhodes/integrators/vectors/segments.hpp>

#include <algorithm>
#include <cmath>

namespace rhodes::detail {
namespace {

constexpr field_scale usual_scale{.peak = 0, .floor = tolerance::usual};

// Also for another path's, whose fields may be others.
void serialize_scales(const archive& ar, std::vector<scale_review>& reviews,
                      std::vector<field_scale>& scales, index_t members, index_t fields) {
  ar.lenient().records("scale_reviews", reviews, scale_review_fields);
  ar.lenient().records("field_scales", scales, field_scale_fields);
  if (std::ssize(reviews) == members && std::ssize(scales) == members * fields) return;
  reviews.assign(members, {});
  scales.assign(members * fields, usual_scale);
}

}  // namespace

scale_memory::scale_memory(const context& ctx, const tolerance& allowed, index_t capacity)
    : fields_(allowed.fields.count) {
  if (!allowed.follows_fields) return;
  reviews_ = zeroed_buffer<scale_review>(ctx, capacity);
  scales_ = zeroed_buffer<field_scale>(ctx, capacity * fields_);
}

index_t scale_memory::bytes_per_member(const tolerance& allowed) {
  if (!allowed.follows_fields) return 0;
  return index_t{sizeof(scale_review)} + allowed.fields.count * index_t{sizeof(field_scale)};
}

void scale_memory::serialize(const archive& ar, index_t count) {
  if (reviews_.size() == 0) return;
  const view<scale_review> own_reviews = reviews_.values().part(0, count);
  const view<field_scale> own_scales = scales_.values().part(0, count * fields_);
  std::vector<scale_review> reviews;
  std::vector<field_scale> scales;
  if (!ar.reads()) {
    reviews = ar.context().to_host(own_reviews);
    scales = ar.context().to_host(own_scales);
  }
  serialize_scales(ar, reviews, scales, count, fields_);
  if (!ar.reads()) return;
  ar.upload("scale_reviews", reviews, own_reviews);
  ar.upload("field_scales", scales, own_scales);
}

template <real T>
field_scales<T>::field_scales(trajectory<T>& run, const tolerance& allowed)
    : run_(run), allowed_(allowed), samples_(run.f.context(), allowed.fields.count) {}

template <real T>
std::vector<field_sample> field_scales<T>::sample(const T* dxdt, const T* rounded,
                                                  const T* source) const {
  const context& ctx = run_.f.context();
  sum_segments(ctx, {1, allowed_.fields},
               sampling_fields<T>{run_.current().data(), dxdt, rounded, source}, samples_.data());
  return ctx.to_host(samples_.values());
}

template <real T>
std::vector<field_sample> field_scales<T>::probe(const step_driver& driver,
                                                 const step_limits& interval) {
  const context& ctx = run_.f.context();
  if (!review_.probes_rounding(driver) && review_.has_lost == 0) {
    const std::vector<field_sample> sizes = sample(nullptr, nullptr, nullptr);
    const bool has_fallen =
        !std::ranges::equal(scales_, sizes, [](const field_scale& scale, const field_sample& now) {
          return !scale_review::has_fallen(scale, now.size);
        });
    if (!has_fallen) return sizes;
  }
  const T* dxdt = run_.dxdt();
  const buffer<scale_review> review(ctx, std::vector{review_});
  const buffer<field_scale> scales(ctx, scales_);
  const bool is_wanted[] = {review_.probes_rounding(driver), review_.has_lost != 0};
  const buffer<T> moved(ctx, is_wanted[0] || is_wanted[1] ? run_.f.size() : 0);
  buffer<T> found[2];
  for (int kind = 0; kind < 2; ++kind) {
    if (!is_wanted[kind]) continue;
    found[kind] = {ctx, run_.f.size()};
    ctx.for_each(moved.size(), moving_for_probe<T>{{1, allowed_.fields},
                                                   kind == 0,
                                                   review.data(),
                                                   scales.data(),
                                                   interval.direction,
                                                   run_.current().data(),
                                                   dxdt,
                                                   moved.data()});
    run_.f.evaluate(moved.values(), found[kind].values(), driver.t);
  }
  return sample(dxdt, found[0].data(), found[1].data());
}

template <real T>
void field_scales<T>::update(step_driver& driver, const step_limits& interval, bool is_sudden,
                             bool was_changed) {
  if (!is_sudden && !review_.is_due(driver, interval)) return;
  if (is_sudden) review_.hasten();
  if (scales_.empty()) {
    const std::vector<field_sample> sizes = sample(nullptr, nullptr, nullptr);
    const double largest = std::ranges::max(sizes, {}, &field_sample::size).size;
    const layout& shape = run_.f.model->layout();
    const std::vector<std::string> names = shape.all_fields();
    for (std::size_t k = 0; k < sizes.size(); ++k) {
      const std::string& name =
          names[sizes.size() == names.size()
                    ? k
                    : std::min<std::size_t>(k / shape.sites, names.size() - 1)];
      scales_.push_back(field_scale::at_start<T>(sizes[k].size, largest,
                                                 std::ranges::count(shape.populations, name) > 0
                                                     ? value_kind::population
                                                     : value_kind::plain));
    }
  }
  const std::vector<field_sample> samples = probe(driver, interval);
  review_.run(driver, interval, was_changed, [&](const auto& visit) {
    for (std::size_t k = 0; k < scales_.size(); ++k) visit(scales_[k], samples[k]);
  });
  upload();
}

template <real T>
void field_scales<T>::upload() {
  std::vector<double> atols(scales_.size());
  std::ranges::transform(scales_, atols.begin(),
                         [this](const field_scale& scale) { return review_.atol_of(scale); });
  if (atols == uploaded_) return;
  uploaded_ = atols;
  copy_bytes(run_.f.context(), uploaded_.data(), const_cast<double*>(allowed_.of_fields),
             uploaded_.size() * sizeof(double));
}

template <real T>
double field_scales<T>::least_atol() const {
  double least = tolerance::usual;
  for (const field_scale& each : scales_) {
    if (each.peak > 0) least = min(least, review_.atol_of(each));
  }
  // In powers of 16, since each change starts such a stepper afresh.
  return tolerance::usual * std::pow(16, std::ceil(std::log2(least / tolerance::usual) / 4));
}

template <real T>
void field_scales<T>::serialize(const archive& ar) {
  if (!ar.reads() && scales_.empty()) return;
  std::vector<scale_review> reviews{review_};
  serialize_scales(ar, reviews, scales_, 1, allowed_.fields.count);
  review_ = reviews.front();
  upload();
}

template class field_scales<float>;
template class field_scales<double>;

}  // namespace rhodes::detail
