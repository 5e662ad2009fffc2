#include <rhodes/run/solve_picture.hpp>

#include <rhodes/equations/quantities.hpp>
#include <rhodes/rhs/parts.hpp>

#include <algorithm>
#include <array>
#include <cstdio>

namespace rhodes::run {
namespace {

using detail::text;
using numbers = std::vector<double>;

constexpr index_t max_samples = 4096;
constexpr index_t max_curves = 8;
constexpr index_t max_cells = 512;

// The far sides of an axis's outer cells.
std::pair<double, double> ends_of(const grid& cells, int which) {
  const double half = cells.along(which).spacing / 2;
  return {cells.position(which, 0) - half,
          cells.position(which, cells.along(which).cells - 1) + half};
}

}  // namespace

template <real T>
solve_picture<T>::solve_picture(const any_model& any, const rhs<T>& model,
                                const columns<T>& written, const description& job)
    : any_(any),
      model_(model),
      cells_(any.setting().cells.value_or(grid())),
      written_(written),
      job_(job) {
  if (written.observed) {
    for (const result_variable& each : written.layout.variables)
      planned_.push_back({"t", each.name, {curve()}});
    sample_ = written.observed;
  } else if (any.family() != family::stencil) {
    plan_series();
  } else if (cells_.dimensions() == 1) {
    sample_ = [this](const snapshot<T>& saved) {
      const numbers all = written_.numbers(saved);
      const index_t count = std::ssize(written_.layout.variables) *
                            std::min(model_.layout().whole().sites, max_cells);
      numbers some(count);
      for (index_t k = 0; k < count && !all.empty(); ++k)
        some[k] = all[k * std::ssize(all) / count];
      return some;
    };
  }
  if (!job.solving.resume || !job.solving.resume->has("picture/times")) return;
  const checkpoint& from = *job.solving.resume;
  times_ = from.get<numbers>("picture/times");
  samples_ = from.get<numbers>("picture/samples");
  seen_ = static_cast<index_t>(from.number("picture/seen"));
  stride_ = std::max<index_t>(static_cast<index_t>(from.number("picture/stride")), 1);
}

// Of the first few nodes, and of the order parameter where there is one.
template <real T>
void solve_picture<T>::plan_series() {
  const result_layout& layout = written_.layout;
  std::vector<field_range> shown;
  for (const result_variable& each : layout.variables) {
    const field_range field = model_.layout().whole().find(each.name);
    shown.push_back({field.first, std::min(field.count, max_curves)});
    panel& added = planned_.emplace_back(panel{"t", each.name});
    if (field.count > max_curves) added.y_label += text(", ", max_curves, " of ", field.count);
    for (index_t k = 0; k < shown.back().count; ++k)
      added.curves.push_back({each.axes.empty() ? "" : layout.axis(each.axes[0]).label(k), {}, {}});
  }
  std::vector<observable<T>> order;
  if (!any_.is_function() && detail::has_phases(any_.definition())) {
    order = detail::observables_of(any_.definition(), {"order"}, model_);
    planned_.push_back({"t", "order parameter r", {curve()}});
  }
  sample_ = [this, shown, order](const snapshot<T>& saved) {
    numbers values;
    for (const field_range& each : shown) {
      const std::vector<T> part =
          detail::fetch(saved.context(), model_.layout(), saved.values(), each);
      values.insert(values.end(), part.begin(), part.end());
    }
    if (!order.empty()) values.push_back(measure(order, saved)[0]);
    return values;
  };
}

template <real T>
void solve_picture<T>::add(const snapshot<T>& saved) {
  const numbers values = sample_(saved);
  times_.push_back(saved.time());
  samples_.insert(samples_.end(), values.begin(), values.end());
}

template <real T>
void solve_picture<T>::take(const snapshot<T>& saved) {
  if (!sample_ || seen_++ % stride_ != 0) return;
  add(saved);
  if (std::ssize(times_) < max_samples) return;
  const index_t width = std::ssize(samples_) / max_samples;
  for (index_t k = 1; k < max_samples / 2; ++k) {
    times_[k] = times_[2 * k];
    std::copy_n(samples_.begin() + 2 * k * width, width, samples_.begin() + k * width);
  }
  times_.resize(max_samples / 2);
  samples_.resize(max_samples / 2 * width);
  stride_ *= 2;
}

template <real T>
void solve_picture<T>::keep(checkpoint& made) const {
  made.put("picture/times", times_);
  made.put("picture/samples", samples_);
  made.put("picture/seen", static_cast<double>(seen_));
  made.put("picture/stride", static_cast<double>(stride_));
}

template <real T>
figure solve_picture<T>::draw(const snapshot<T>& last) {
  if (!sample_) {
    std::array<char, 32> time{};
    std::snprintf(time.data(), time.size(), "%g", last.time());
    return {text(any_.name(), " at t = ", time.data(),
                 cells_.dimensions() == 3 ? ", midway along z" : ""),
            planes(last)};
  }
  if (times_.empty() || times_.back() != last.time()) add(last);
  return {any_.name(), planned_.empty() ? histories() : series()};
}

template <real T>
std::vector<panel> solve_picture<T>::series() const {
  std::vector<panel> panels = planned_;
  const std::size_t width = samples_.size() / times_.size();
  // Saves that were listed over many decades.
  const numbers& listed = job_.solving.save_at;
  const bool is_logarithmic = listed.size() > 3 && listed[0] >= 0 &&
                              listed.back() > 1e3 * listed[1] &&
                              listed[listed.size() / 2] < listed.back() / 10;
  std::size_t column = 0;
  for (panel& each : panels) {
    each.logarithmic_x = is_logarithmic;
    for (curve& line : each.curves) {
      line.x = times_;
      for (std::size_t at = column++; at < samples_.size(); at += width)
        line.y.push_back(samples_[at]);
    }
  }
  return panels;
}

// A line of cells along x, over time.
template <real T>
std::vector<panel> solve_picture<T>::histories() const {
  constexpr index_t rows = 512;
  const index_t cells = std::min(model_.layout().whole().sites, max_cells);
  const index_t width = std::ssize(samples_) / std::ssize(times_);
  const auto [left, right] = ends_of(cells_, 0);
  const double first = times_.front();
  const double last = times_.back();
  std::vector<panel> panels;
  for (const result_variable& each : written_.layout.variables) {
    heat_map map{each.name, cells, {}, left, right, first, last};
    for (index_t row = 0, k = 0; row < rows; ++row) {
      const double t = std::lerp(first, last, (static_cast<double>(row) + 0.5) / rows);
      while (k + 1 < std::ssize(times_) && abs(times_[k + 1] - t) <= abs(times_[k] - t)) ++k;
      const auto from = samples_.begin() + k * width + std::ssize(panels) * cells;
      map.values.insert(map.values.end(), from, from + cells);
    }
    panels.push_back({"x", "t", {}, std::move(map)});
  }
  return panels;
}

template <real T>
std::vector<panel> solve_picture<T>::planes(const snapshot<T>& last) const {
  const auto& model = dynamic_cast<const stencil<T>&>(model_);
  const grid& cells = model.grid();
  const index_t count = cells.x.cells * cells.y.cells;
  const index_t first = cells.z.cells / 2 * count;
  const auto [left, right] = ends_of(cells, 0);
  const auto [bottom, top] = ends_of(cells, 1);
  std::vector<panel> panels;
  written_.row(last, [&, left = left, right = right, bottom = bottom,
                      top = top](const auto& values) {
    if (values.empty()) return;
    for (const result_variable& each : written_.layout.variables) {
      const auto from = values.begin() + std::ssize(panels) * cells.cells() + first;
      heat_map map{each.name, cells.x.cells, {from, from + count}, left, right, bottom, top, true};
      for (index_t k = 0; !model.mask().empty() && k < count; ++k) {
        if (model.mask()[first + k] == 0) map.values[k] = NAN;
      }
      panels.push_back({"x", "y", {}, std::move(map)});
    }
  });
  return panels;
}

template class solve_picture<float>;
template class solve_picture<double>;

}  // namespace rhodes::run
