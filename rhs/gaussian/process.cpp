#include <rhodes/rhs/gaussian/process.hpp>

#include <rhodes/core/random.hpp>
#include <rhodes/linalg/dense/operands.hpp>
#include <rhodes/rhs/gaussian/in_memory.hpp>
#include <rhodes/rhs/gaussian/spacing.hpp>
#include <rhodes/rhs/gaussian/upload.hpp>
#include <rhodes/rhs/parts.hpp>

#include <algorithm>
#include <limits>

namespace rhodes {
namespace {

using detail::in_quotes;
using detail::require;
using detail::text;

layout layout_of(const std::vector<hyperparameter>& all, index_t members,
                 const communicator& ranks) {
  constexpr std::size_t max_hyperparameters = 256;
  require(!all.empty() && all.size() <= max_hyperparameters, "there must be 1 to ",
          max_hyperparameters, " hyperparameters, not ", all.size());
  const index_t max_members = std::numeric_limits<int>::max() / std::ssize(all);
  require(members > 0 && members <= max_members, "there must be 1 to ", max_members,
          " members, not ", members);
  layout shape{members, {}};
  for (const hyperparameter& each : all) {
    require(std::find(shape.fields.begin(), shape.fields.end(), each.name) == shape.fields.end(),
            "two hyperparameters are named ", in_quotes(each.name));
    shape.fields.push_back(each.name);
  }
  return ranks.size() == 1 ? shape : detail::part_of(shape, {members, ranks.share_of(members)});
}

template <real T>
void require_positive(double value, const char* what, std::string_view name) {
  require(value >= std::numeric_limits<T>::min() && value <= std::numeric_limits<T>::max(), what,
          " of ", name, " must be positive and finite", std::is_same_v<T, float> ? " in float" : "",
          ", not ", value);
}

// What is taken from each input before it is rounded to T, as a Unix time needs in float.
template <real T>
std::vector<double> origin_of(const gaussian_data& data, bool is_stationary) {
  std::vector<double> origin(data.dimensions());
  for (int d = 0; std::is_same_v<T, float> && d < std::ssize(origin); ++d) {
    const detail::input_spacing along(data, d);
    if (is_stationary) origin[d] = along.middle;
    for (const double place : along.places) {
      const double shifted = place - origin[d];
      require(abs(static_cast<T>(shifted) - shifted) <= along.gap / 100,
              "float cannot resolve input ", d + 1, ", whose values are about ", along.gap,
              " apart and reach ", place, ": use double",
              is_stationary ? "" : ", or subtract an offset");
    }
  }
  return origin;
}

}  // namespace

int gaussian_data::dimensions() const {
  constexpr index_t most = 46340;  // A matrix spans under 2^31 values.
  require(!y.empty(), "a Gaussian process needs an observation");
  require(std::ssize(y) <= most, "a Gaussian process takes at most ", most, " observations, not ",
          y.size());
  require(!inputs.empty() && inputs.size() % y.size() == 0, "there are ", inputs.size(),
          " inputs, which is not the same number, from 1, for each of ", y.size(), " observations");
  detail::require_numbers<double>(inputs, "the inputs");
  detail::require_numbers<double>(y, "y");
  require(detail::is_number(mean), "the mean is not finite");
  return static_cast<int>(inputs.size() / y.size());
}

double gaussian_data::mean_square() const {
  double sum = 0;
  for (const double each : y) sum += (each - mean) * (each - mean);
  return sum / static_cast<double>(y.size());
}

template <real T>
struct gaussian_process<T>::machinery {
  machinery(const rhodes::context& home, const gaussian_data& data,
            const detail::covariance_program<T>& compiled, index_t members)
      : ctx(home),
        program(compiled),
        mean(data.mean),
        dimensions(data.dimensions()),
        covariance(ctx, program.covariance),
        origin(origin_of<T>(data, program.is_stationary)),
        inputs(upload_inputs(data.inputs)),
        y(detail::upload<T>(ctx, data.y, "y", mean)),
        limits(ctx, std::ssize(program.hyperparameters)),
        model{.covariance = covariance.data(),
              .points = {inputs.data(), dimensions},
              .y = y.data(),
              .n = static_cast<int>(y.size()),
              .limits = limits.data(),
              .hyperparameters = static_cast<int>(limits.size()),
              .members = members,
              .count = members} {
    if (ctx.on_gpu() && program.values.gpu == nullptr) detail::throw_compiled_for_cpu();
    if (!ctx.on_gpu() || !program.in_registers.fits(ctx))
      chunks.emplace(ctx, program, model.n, max<index_t>(members, 1));
    upload_limits();
  }

  [[nodiscard]] std::vector<detail::log_limits<T>> log_limits() const {
    std::vector<detail::log_limits<T>> all;
    for (const hyperparameter& each : program.hyperparameters) {
      const log_normal prior = each.prior.value_or(log_normal{});
      all.push_back({static_cast<T>(log(each.low)), static_cast<T>(log(each.high)),
                     static_cast<T>(log(prior.median)),
                     static_cast<T>(each.prior ? pow(log(prior.factor), -2) : 0)});
    }
    return all;
  }

  [[nodiscard]] detail::buffer<T> upload_inputs(std::vector<double> given) const {
    require(given.size() % dimensions == 0, "there are ", given.size(),
            " inputs, but each point has ", dimensions);
    for (std::size_t e = 0; e < given.size(); ++e) given[e] -= origin[e % dimensions];
    return detail::upload<T>(ctx, given, "the inputs");
  }

  void predict(std::span<const double> values, std::vector<double> places, view<T> means,
               view<T> variances, view<T> observed_variances) const {
    const std::vector<hyperparameter>& all = program.hyperparameters;
    require(values.size() == all.size(), "there are ", values.size(), " values for ", all.size(),
            " hyperparameters");
    for (std::size_t p = 0; p < values.size(); ++p)
      require_positive<T>(values[p], "the value", all[p].name);
    const detail::buffer<T> points = upload_inputs(std::move(places));
    detail::operands given(ctx, points.size() / dimensions);
    const auto output = [&given](view<T> out, const char* what) {
      if (out.size() != 0) given.write(out, what);
      return out.size() != 0 ? out.data() : nullptr;
    };
    const detail::buffer<T> theta = detail::upload<T>(ctx, values, "the values");
    detail::predict<T>(
        ctx, program, model,
        {theta.values(), points.values(), static_cast<T>(mean), output(means, "the mean"),
         output(variances, "the variance"), output(observed_variances, "the observed variance")});
  }

  void upload_limits() const {
    const auto all = log_limits();
    detail::copy_bytes(ctx, all.data(), limits.data(), all.size() * sizeof all[0]);
    ctx.synchronize();
  }

  hyperparameter& named(std::string_view name) {
    std::string known;
    for (hyperparameter& each : program.hyperparameters) {
      if (each.name == name) return each;
      known += text(known.empty() ? "" : ", ", each.name);
    }
    throw input_error(text("there is no hyperparameter ", in_quotes(name), "; there are ", known));
  }

  void run(const detail::likelihood_job<T>& job) const {
    if (job.count == 0) return;
    if (chunks) return chunks->run(job);
    static_cast<void>(program.in_registers.launch(ctx, job.count, job));
  }

  rhodes::context ctx;
  detail::covariance_program<T> program;
  double mean;
  int dimensions;
  detail::buffer<std::byte> covariance;
  std::vector<double> origin;
  detail::buffer<T> inputs;
  detail::buffer<T> y;
  detail::buffer<detail::log_limits<T>> limits;
  detail::likelihood_job<T> model;
  std::optional<detail::chunked_likelihoods<T>> chunks;
};

template <real T>
gaussian_process<T>::gaussian_process(const context& ctx, const gaussian_data& data,
                                      const detail::covariance_program<T>& program, index_t members)
    : rhs<T>(ctx, layout_of(program.hyperparameters, members, ctx.ranks())) {
  ctx.ranks().together([&] {
    parts_ = std::make_unique<machinery>(ctx, data, program, this->members());
    if (ctx.ranks().size() == 1) return;
    detail::fingerprint seen;
    seen.add(data.inputs);
    seen.add(data.y);
    seen.add(std::vector{data.mean, static_cast<double>(members)});
    seen.require_same(ctx.ranks(), "data or numbers of members");
  });
}

template <real T>
gaussian_process<T>::~gaussian_process() = default;

template <real T>
const std::vector<hyperparameter>& gaussian_process<T>::hyperparameters() const {
  return parts_->program.hyperparameters;
}

template <real T>
bool gaussian_process<T>::in_registers() const {
  return !parts_->chunks;
}

template <real T>
void gaussian_process<T>::set(std::string_view name, double start) {
  hyperparameter& changed = parts_->named(name);
  require_positive<T>(start, "the start", name);
  if (changed.low == changed.high) return fix(name, start);
  require(start >= changed.low && start <= changed.high, "the start ", start, " of ", name,
          " is outside its bounds, ", changed.low, " to ", changed.high, ": widen them first");
  changed.start = start;
  changed.likely.clear();
}

template <real T>
void gaussian_process<T>::bound(std::string_view name, double low, double high) {
  hyperparameter& changed = parts_->named(name);
  require_positive<T>(low, low == high ? "the value" : "the lower bound", name);
  require_positive<T>(high, "the upper bound", name);
  require(low <= high, "the lower bound ", low, " of ", name, " is above its upper bound ", high);
  changed.low = low;
  changed.high = high;
  changed.start = std::clamp(changed.start, low, high);
  parts_->upload_limits();
}

template <real T>
void gaussian_process<T>::set_prior(std::string_view name, std::optional<log_normal> prior) {
  hyperparameter& changed = parts_->named(name);
  if (prior) {
    require_positive<T>(prior->median, "the prior's median", name);
    require(prior->factor > 1 && detail::is_number(prior->factor), "the prior's factor of ", name,
            " must be finite and above 1, not ", prior->factor);
  }
  changed.prior = prior;
  parts_->upload_limits();
}

template <real T>
state<T> gaussian_process<T>::starts(std::uint64_t seed, double deviation) const {
  require(deviation >= 0 && detail::is_number(deviation),
          "the deviation must be finite and not negative, not ", deviation);
  state<T> theta(this->context(), this->size());
  std::vector<T> logarithms;
  std::uint64_t field = 0;
  for (const detail::log_limits<T>& limit : parts_->log_limits()) {
    const hyperparameter& each = hyperparameters()[field];
    std::vector<double> likely = each.likely;
    std::erase_if(likely, [&each](double value) { return value < each.low || value > each.high; });
    const random_sequence draws{seed, field++};
    for (index_t own = 0; own < members(); ++own) {
      const index_t member = this->layout().site_number(own);
      double at = log(each.start);
      if (member > 0 && (likely.empty() || deviation == 0))
        at += deviation * draws.normal(member);
      else if (member > 0)
        at = log(likely[static_cast<std::size_t>(draws.uniform(member) * std::ssize(likely))]);
      logarithms.push_back(limit.clamp(static_cast<T>(at)));
    }
  }
  theta.assign(logarithms);
  return theta;
}

template <real T>
std::vector<double> gaussian_process<T>::values(view<const T> theta, index_t member) const {
  this->check(theta, "theta");
  const index_t count = this->layout().whole().sites;
  detail::check_index(member, count);
  std::vector<double> found;
  for (const detail::log_limits<T>& limit : parts_->log_limits()) {
    const hyperparameter& each = hyperparameters()[found.size()];
    const T at = detail::fetch(this->context(), this->layout(), theta,
                               {std::ssize(found) * count + member, 1})[0];
    found.push_back(at <= limit.low ? each.low : at >= limit.high ? each.high : exp(double{at}));
  }
  return found;
}

template <real T>
linalg::report gaussian_process<T>::log_likelihood(view<const T> theta, view<T> out) {
  this->check(theta, "theta");
  if (members() == 0) return {this->context(), 0, {}};
  detail::operands given(this->context(), members());
  given.read(detail::gapless(theta, members(), parts_->model.hyperparameters, 1), "theta",
             parts_->model.hyperparameters, 1);
  given.write(out, "the result");
  linalg::report outcome(this->context(), members(), {});
  detail::likelihood_job<T> job = parts_->model;
  job.x = theta.data();
  job.heights = out.data();
  job.statuses = outcome.statuses().data();
  job.with_prior = false;
  parts_->run(job);
  return outcome;
}

template <real T>
void gaussian_process<T>::predict(std::span<const double> values, view<const T> inputs,
                                  view<T> mean, view<T> variance, view<T> observed_variance) {
  detail::require_memory(this->context(), inputs, "the view of inputs");
  const std::vector<T> places = this->context().to_host(inputs);
  parts_->predict(values, {places.begin(), places.end()}, mean, variance, observed_variance);
}

template <real T>
prediction gaussian_process<T>::predict(std::span<const double> values,
                                        std::span<const double> inputs) {
  const rhodes::context& ctx = this->context();
  const index_t points = std::ssize(inputs) / parts_->dimensions;
  const detail::buffer<T> results(ctx, 3 * points);
  const auto part = [&](int which) { return results.values().part(which * points, points); };
  parts_->predict(values, {inputs.begin(), inputs.end()}, part(0), part(1), part(2));
  const auto fetch = [&](int which) {
    const std::vector<T> found = ctx.to_host(part(which));
    return std::vector<double>(found.begin(), found.end());
  };
  return {fetch(0), fetch(1), fetch(2)};
}

template <real T>
void gaussian_process<T>::evaluate(view<const T> x, view<T> dxdt, stage_time /*t*/) {
  value_and_gradient(x, {}, {}, dxdt);
}

template <real T>
std::vector<vec<T, 2>> gaussian_process<T>::limits() const {
  std::vector<vec<T, 2>> all;
  for (const detail::log_limits<T>& limit : parts_->log_limits())
    all.push_back({limit.low, limit.high});
  return all;
}

template <real T>
void gaussian_process<T>::value_and_gradient(view<const T> x, view<const index_t> listed,
                                             view<T> heights, view<T> derivatives) {
  detail::likelihood_job<T> job = parts_->model;
  job.x = x.data();
  job.listed = listed.data();
  if (job.listed != nullptr) job.count = listed.size();
  job.heights = heights.data();
  job.flow = derivatives.data();
  parts_->run(job);
}

template class gaussian_process<float>;
template class gaussian_process<double>;

}  // namespace rhodes
