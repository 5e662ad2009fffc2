#include <rhodes/integrators/checks/spectral_radius.hpp>

#include <rhodes/core/random.hpp>
#include <rhodes/integrators/drivers/member_probe.hpp>
#include <rhodes/integrators/vectors/segments.hpp>

#include <limits>

namespace rhodes::detail {
namespace {

/// out = base + weight * vector, or noise if that is null. A weight of 0 leaves the member alone.
template <class T>
struct adding_by_member {
  index_t size;
  T* out;
  const T* base;
  const double* weights;
  const T* vector;

  RHODES_FN void operator()(index_t i) const {
    const double weight = weights[i / size];
    if (weight == 0) return;
    const double term = vector != nullptr ? vector[i] : 2 * random_sequence{}.uniform(i % size) - 1;
    out[i] = static_cast<T>(base[i] + weight * term);
  }
};

/// The largest magnitude, so that a mode in a few cells is not nudged too far.
struct peak {
  double value = 0;

  RHODES_INLINE peak& operator+=(const peak& other) {
    value = max(value, other.value);
    return *this;
  }
};

template <class T>
struct finding_peak {
  const T* values;

  RHODES_FN peak operator()(index_t /*member*/, index_t i) const {
    return {is_finite(values[i]) ? abs(values[i]) : infinity};
  }
};

template <real T>
class radius_search {
 public:
  radius_search(counted_rhs<T> f, const T* x, std::span<const time_grid> steps,
                const std::array<T*, 3>& room)
      : f_(f),
        x_(x),
        steps_(steps),
        direction_(room[0]),
        nudged_(room[1]),
        dxdt_(room[2]),
        probe_(f),
        weights_(f.context(), f.count()),
        peaks_(f.context(), f.count()) {}

  std::vector<double> find(std::vector<index_t> members) {
    constexpr int min_turns = 4;
    constexpr int max_turns = 25;
    begin(members);
    std::vector<double> rates(f_.count());
    for (int turn = 0; turn < max_turns && !members.empty(); ++turn) {
      // Two steps at a time also suit a wave, whose fields trade places in each.
      const numbers first = step(members);
      const numbers second = step(members);
      std::erase_if(members, [&](index_t m) {
        const double gain = first[m] * second[m];
        const double before = std::exchange(rates[m], is_finite(gain) ? std::sqrt(gain) : 0);
        return turn >= min_turns && abs(rates[m] - before) <= 0.01 * rates[m];
      });
    }
    return rates;
  }

 private:
  using numbers = std::vector<double>;
  static constexpr double epsilon = std::numeric_limits<T>::epsilon();

  void begin(std::vector<index_t> members) {
    const auto or_one = [](double size) { return size > 0 ? size : 1; };
    const auto scatter = [&] {
      add(members, direction_, direction_, nullptr,
          [&](index_t m) { return or_one(4 * lengths_[m]); });
      lengths_ = norms(direction_);
    };
    evaluate(members, x_, dxdt_);
    const numbers sizes = norms(dxdt_);
    nudges_ = norms(x_);
    for (double& nudge : nudges_) nudge = std::sqrt(epsilon) * or_one(nudge);
    add(members, direction_, dxdt_, nullptr, [&](index_t m) { return or_one(1e-4 * sizes[m]); });
    lengths_ = norms(direction_);
    const auto furthest = [&](index_t m) {
      return std::sqrt(epsilon) * sizes[m] * abs(steps_[m].dt);
    };
    while (!members.empty()) {
      scatter();
      std::erase_if(members, [&](index_t m) { return !(nudges_[m] < furthest(m)); });
      const numbers gains = step(members);
      std::erase_if(
          members, [&](index_t m) { return !(gains[m] * nudges_[m] < 1000 * epsilon * sizes[m]); });
      for (const index_t m : members) nudges_[m] = min(furthest(m), 1000 * nudges_[m]);
    }
  }

  // Gives the factors by which the vectors have grown, or 0 where one has vanished or overflowed.
  numbers step(std::vector<index_t> members) {
    std::erase_if(members, [this](index_t m) {
      return !is_finite(static_cast<T>(nudges_[m] / lengths_[m])) || !is_finite(lengths_[m]);
    });
    numbers gains(f_.count());
    if (members.empty()) return gains;
    add(members, nudged_, x_, direction_, [this](index_t m) { return nudges_[m] / lengths_[m]; });
    evaluate(members, nudged_, direction_);
    add(members, direction_, direction_, dxdt_, [](index_t /*member*/) { return -1.0; });
    lengths_ = norms(direction_);
    for (const index_t m : members) gains[m] = lengths_[m] / nudges_[m];
    return gains;
  }

  void evaluate(std::span<const index_t> members, const T* x, T* out) {
    probe_.aim(members, [this](index_t m) { return one_step(steps_[m].origin, steps_[m].origin); });
    probe_.evaluate(x, out);
  }

  void add(std::span<const index_t> members, T* out, const T* base, const T* vector,
           const auto& weight_of) {
    std::ranges::fill(weights_, 0);
    for (const index_t m : members) weights_[m] = weight_of(m);
    weights_.upload();
    f_.context().for_each(
        f_.size(), adding_by_member<T>{f_.model->size(), out, base, weights_.on_device(), vector});
  }

  numbers norms(const T* values) {
    sum_segments(f_.context(), whole_members(f_.count(), f_.model->size()), finding_peak<T>{values},
                 peaks_.on_device());
    peaks_.download();
    numbers found;
    for (const peak& each : peaks_) found.push_back(each.value);
    return found;
  }

  counted_rhs<T> f_;
  const T* x_;
  std::span<const time_grid> steps_;
  T* direction_;
  T* nudged_;
  T* dxdt_;
  member_probe<T> probe_;
  mirrored<double> weights_;
  mirrored<peak> peaks_;
  numbers lengths_;
  numbers nudges_;
};

}  // namespace

template <real T>
std::vector<double> spectral_radii(counted_rhs<T> f, const T* x, std::span<const index_t> members,
                                   std::span<const time_grid> steps,
                                   const std::array<T*, 3>& room) {
  return radius_search<T>(f, x, steps, room).find({members.begin(), members.end()});
}

template std::vector<double> spectral_radii(counted_rhs<float>, const float*,
                                            std::span<const index_t>, std::span<const time_grid>,
                                            const std::array<float*, 3>&);
template std::vector<double> spectral_radii(counted_rhs<double>, const double*,
                                            std::span<const index_t>, std::span<const time_grid>,
                                            const std::array<double*, 3>&);

}  // namespace rhodes::detail
