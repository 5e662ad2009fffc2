#include <rhodes/integrators/drivers/field_scales.hpp>

#include <rhodes/integrators/checkpoint/fields.hpp>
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

using need = review_task::need;

// Writes the state at which to find the `rounding` of a sample, or else its `source`.
template <class T>
struct moving_for_probe {
  segments all;
  bool rounds;
  const review_task* tasks;
  const field_scale* scales;
  double direction;
  const T* x;
  const T* dxdt;
  T* moved;

  RHODES_FN void operator()(index_t i) const {
    moved[i] = rounds ? scale_review::rounded(x[i], i % all.size())
                      : tasks[i / all.size()].review.without_lost(x[i], dxdt[i], scales[all.of(i)],
                                                                  direction);
  }
};

// From f at those states. All but `x` may be null.
template <class T>
struct sampling_fields {
  const T* x;
  const T* dxdt;
  const T* rounded;
  const T* source;

  RHODES_FN field_sample operator()(index_t /*segment*/, index_t i) const {
    return {abs(x[i]), dxdt != nullptr ? abs(dxdt[i]) : 0,
            rounded != nullptr ? abs(rounded[i] - dxdt[i]) : 0,
            source != nullptr ? abs(source[i]) : 0};
  }
};

// A first look has only the fields' sizes. Where those are not enough, it asks for a probe.
template <class T>
struct reviewing {
  need which;
  step_limits interval;
  int fields;
  review_task* tasks;
  const value_kind* kinds;
  const field_sample* samples;
  field_scale* scales;
  double* atols;

  RHODES_FN void operator()(index_t member) const {
    review_task& task = tasks[member];
    if (task.needs != which) return;
    const field_sample* const now = samples + member * fields;
    field_scale* const own = scales + member * fields;
    if (task.has_scales == 0) begin(now, own);
    const bool rounds = task.review.probes_rounding(task.driver);
    const bool has_lost = task.review.has_lost != 0;
    bool has_fallen = false;
    for (int k = 0; k < fields; ++k)
      has_fallen = has_fallen || scale_review::has_fallen(own[k], now[k].size);
    task.has_scales = 1;
    task.needs =
        which == need::look && (rounds || has_lost || has_fallen) ? need::probe : need::none;
    if (task.needs == need::probe) return;
    task.review.run(task.driver, interval, task.was_changed != 0, [&](const auto& visit) {
      for (int k = 0; k < fields; ++k)
        visit(own[k], {now[k].size, now[k].speed, rounds ? now[k].rounding : 0,
                       has_lost ? now[k].source : 0});
    });
    for (int k = 0; k < fields; ++k) atols[member * fields + k] = task.review.atol_of(own[k]);
  }

  RHODES_INLINE void begin(const field_sample* now, field_scale* own) const {
    field_sample largest;
    for (int k = 0; k < fields; ++k) largest += now[k];
    for (int k = 0; k < fields; ++k)
      own[k] = field_scale::at_start<T>(now[k].size, largest.size, kinds[k]);
  }
};

std::vector<value_kind> kinds_of_fields(const layout& shape, int fields) {
  const std::vector<std::string> names = shape.all_fields();
  std::vector<value_kind> kinds(fields);
  for (std::size_t k = 0; k < kinds.size(); ++k) {
    const std::size_t field =
        kinds.size() == names.size() ? k : std::min<std::size_t>(k / shape.sites, names.size() - 1);
    if (std::ranges::count(shape.populations, names[field]) > 0) kinds[k] = value_kind::population;
  }
  return kinds;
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
field_scales<T>::field_scales(trajectory<T>& run, member_probe<T>& f, const tolerance& allowed,
                              bool has_one_atol)
    : run_(run),
      f_(f),
      fields_(allowed.fields),
      has_one_atol_(has_one_atol),
      tasks_(run.f.context(), run.f.count()),
      kinds_(run.f.context(), kinds_of_fields(run.f.model->layout(), fields_.count)),
      scales_(zeroed_buffer<field_scale>(run.f.context(), run.f.count() * fields_.count)),
      samples_(run.f.context(), scales_.size()),
      atols_(zeroed_buffer<double>(run.f.context(), scales_.size())) {}

template <real T>
void field_scales<T>::review(const step_limits& interval, need which, const T* dxdt,
                             const T* rounded, const T* source) {
  const context& ctx = run_.f.context();
  sum_segments(ctx, {tasks_.size(), fields_},
               sampling_fields<T>{run_.current().data(), dxdt, rounded, source}, samples_.data());
  ctx.for_each(tasks_.size(),
               reviewing<T>{which, interval, fields_.count, tasks_.on_device(), kinds_.data(),
                            samples_.data(), scales_.data(), atols_.data()});
  tasks_.download();
}

template <real T>
void field_scales<T>::probe(std::span<const index_t> listed, const step_limits& interval) {
  const context& ctx = run_.f.context();
  const T* const x = run_.current().data();
  T* const dxdt = run_.next().data();
  bool is_wanted[2] = {};
  f_.aim(listed, [&](index_t member) {
    const review_task& task = tasks_[member];
    is_wanted[0] = is_wanted[0] || task.review.probes_rounding(task.driver);
    is_wanted[1] = is_wanted[1] || task.review.has_lost != 0;
    return one_step(task.driver.t, task.driver.t);
  });
  f_.evaluate(x, dxdt);
  const buffer<T> moved(ctx, is_wanted[0] || is_wanted[1] ? run_.f.size() : 0);
  buffer<T> found[2];
  for (int kind = 0; kind < 2; ++kind) {
    if (!is_wanted[kind]) continue;
    found[kind] = zeroed_buffer<T>(ctx, run_.f.size());
    ctx.for_each(moved.size(), moving_for_probe<T>{{tasks_.size(), fields_},
                                                   kind == 0,
                                                   tasks_.on_device(),
                                                   scales_.data(),
                                                   interval.direction,
                                                   x,
                                                   dxdt,
                                                   moved.data()});
    f_.evaluate(moved.data(), found[kind].data());
  }
  review(interval, need::probe, dxdt, found[0].data(), found[1].data());
}

template <real T>
bool field_scales<T>::update(std::span<const index_t> listed, std::span<member_state> members,
                             const step_limits& interval) {
  std::vector<index_t> due;
  for (const index_t member : listed) {
    const member_state& mine = members[member];
    scale_review& own = tasks_[member].review;
    if (mine.knows_dxdt <= 0) own.hasten();
    if (!own.is_due(mine.driver, interval)) continue;
    tasks_[due.emplace_back(member)] = {mine.driver, own, need::look, mine.has_scales,
                                        mine.knows_dxdt < 0 || run_.has_listener() ? 1 : 0};
  }
  if (due.empty()) return false;
  tasks_.upload();
  review(interval, need::look, nullptr, nullptr, nullptr);
  std::vector<index_t> unclear = due;
  std::erase_if(unclear, [this](index_t member) { return tasks_[member].needs != need::probe; });
  if (!unclear.empty()) probe(unclear, interval);
  for (const index_t member : due) {
    members[member].driver.how = tasks_[member].driver.how;
    members[member].has_scales = 1;
  }
  return true;
}

template <real T>
void field_scales<T>::tell(adaptive_stepper<T>& method) const {
  if (!has_one_atol_) return;
  double least = tolerance::usual;
  for (const field_scale& each : run_.f.context().to_host(scales_.values())) {
    if (each.peak > 0) least = min(least, review(0).atol_of(each));
  }
  // In powers of 16, since each change starts such a stepper afresh.
  method.follow_atol(tolerance::usual *
                     std::pow(16, std::ceil(std::log2(least / tolerance::usual) / 4)));
}

template <real T>
void field_scales<T>::serialize(const archive& ar, std::span<member_state> members) {
  // A sweep keeps `has_scales` with its members.
  if (!run_.is_batch() && ar.reads()) members[0].has_scales = 1;
  if (!run_.is_batch() && members[0].has_scales == 0) return;
  std::vector<scale_review> reviews(tasks_.size());
  std::ranges::transform(tasks_, reviews.begin(), &review_task::review);
  std::vector<field_scale> scales;
  if (!ar.reads()) scales = run_.f.context().to_host(scales_.values());
  serialize_scales(ar, reviews, scales, tasks_.size(), fields_.count);
  if (!ar.reads()) return;
  std::vector<double> atols(scales.size());
  for (index_t k = 0; k < std::ssize(scales); ++k)
    atols[k] = (tasks_[k / fields_.count].review = reviews[k / fields_.count]).atol_of(scales[k]);
  ar.upload("field_scales", scales, scales_.values());
  ar.upload("field_scales", atols, atols_.values());
}

template class field_scales<float>;
template class field_scales<double>;

}  // namespace rhodes::detail
