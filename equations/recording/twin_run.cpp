#include <rhodes/equations/recording/twin_run.hpp>

#include <algorithm>

namespace rhodes::detail {

template <real T>
twin_run<T>::twin_run(const rhs<T>& model, std::shared_ptr<rhs<T>> twin, const members* all)
    : model_(model), twin_(std::move(twin)) {
  require(twin_->size() == model.size(), "the twin of a model must have its graph or its grid");
  if (all == nullptr) return;
  members& own = members_.emplace(*all);
  const parameter_store<T>& named = *store_of(*twin_);
  const std::vector<parameter_info> known = named.list();
  const bool has_edges = named.sites().edges > 0;
  std::vector<std::string> names;
  for (const sweep_axis& each : all->axes()) names.push_back(each.name());
  for (const site_function& each : all->site_functions()) names.push_back(each.name);
  for (const std::string& name : names) {
    const auto found = std::ranges::find(known, name, &parameter_info::name);
    const bool is_of_edges = found == known.end() || found->kind == parameter_kind::per_edge ||
                             found->columns == series_per::edge;
    const bool is_weight = name == "weight" && traits_of(*twin_).reads_weights;
    if ((found == known.end() && !is_weight) || (is_of_edges && !has_edges)) own.erase(name);
  }
}

template <real T>
twin_run<T>::~twin_run() {
  if (variation_) kernels_of(*twin_).close_batch();
}

// Only now has a checkpoint given the model its parameters.
template <real T>
void twin_run<T>::take_parameters() {
  const parameter_store<T>& from = *store_of(model_);
  parameter_store<T>& to = *store_of(*twin_);
  const std::vector<parameter_info> known = to.list();
  for (const parameter_info& each : from.list()) {
    const bool is_of_edges =
        each.kind == parameter_kind::per_edge || each.columns == series_per::edge;
    if (is_internal(each.name) || (is_of_edges && to.sites().edges == 0) ||
        std::ranges::count(known, each.name, &parameter_info::name) == 0)
      continue;
    if (each.value)
      to.set(each.name, *each.value);
    else
      to.set(each.name, std::span<const double>(from.get(each.name)));
  }
  if (members_) variation_.emplace(*twin_, *members_, view<const T>()).try_extremes([] {});
  has_parameters_ = true;
}

template <real T>
const T* twin_run<T>::evaluate(const T* states, double t, index_t first, index_t count) {
  if (!has_parameters_) take_parameters();
  const index_t size = twin_->size();
  if (values_.size() < count * size) values_ = {twin_->context(), count * size};
  const bool is_open = open_.first == first && open_.count == count;
  open_ = {first, count};
  model_kernels<T>& kernels = kernels_of(*twin_);
  if (variation_ && count > 1 &&
      (is_open ? equations_.first != nullptr : kernels.plan_batch(variation_->shape()).possible)) {
    if (!is_open) equations_ = variation_->open(first, count, false);
    stage<T> work = evaluation_stage(states, values_.data(), t);
    work.members = {count, size, equations_};
    kernels.run_stage(work);
    return values_.data();
  }
  equations_ = {};
  for (index_t member = 0; member < count; ++member) {
    if (variation_ && (!is_open || count > 1)) variation_->open_alone(first + member);
    kernels.run_stage(evaluation_stage(states + member * size, values_.data() + member * size, t));
  }
  return values_.data();
}

template class twin_run<float>;
template class twin_run<double>;

}  // namespace rhodes::detail
