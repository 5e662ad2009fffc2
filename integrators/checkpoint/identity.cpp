#include <rhodes/integrators/checkpoint/identity.hpp>

#include <rhodes/integrators/checkpoint/entries.hpp>
#include <rhodes/integrators/drivers/trajectory.hpp>
#include <rhodes/integrators/vectors/vector_ops.hpp>
#include <rhodes/rhs/forced.hpp>
#include <rhodes/rhs/parameters.hpp>
#include <rhodes/rhs/time_use.hpp>

namespace rhodes::detail {
namespace {

void serialize_hash(const archive& ar, const std::string& name, std::uint64_t hash) {
  std::string kept = std::to_string(hash);
  ar.lenient().list("identity/" + name, kept);
  require(kept == std::to_string(hash) || kept == "0" || hash == 0, of_another_run,
          ": they differ in the ", name);
}

// At rest f is only rounding, so the state is disturbed.
template <real T>
std::vector<double> sketch_near(rhs<T>& model, view<const T> x, double t) {
  const context& ctx = model.context();
  const double share = std::is_same_v<T, float> ? 1e-3 : 1e-6;
  try {
    const buffer<T> near(ctx, x.size());
    const buffer<T> dxdt(ctx, x.size());
    vector_ops<T>::jitter(ctx, x.data(), share * vector_norms<T>::max_norm(ctx, x), near.values());
    model.evaluate(near.values(), dxdt.values(), t);
    return vector_ops<T>::sketch(ctx, dxdt.values());
  } catch (const memory_error&) {
    return {};
  }
}

}  // namespace

template <real T>
void serialize_identity(const archive& ar, const rhs<T>& model) {
  const parameter_store<T>* store = store_of(model);
  if (store == nullptr) return;
  serialize_hash(ar, "equations", store->text_hash());
  serialize_hash(ar, "graph", store->graph_hash());
}

template <real T>
void serialize_response(const archive& ar, rhs<T>& model, view<const T> x, double t,
                        const solve_options& options) {
  if (x.size() == 0 || model.layout().is_split() || longest_delay_of(model) ||
      listener_of(&model) != nullptr || !options.events.empty() || time_use_of(model).has_events)
    return;
  // Devices round differently.
  const std::string name = model.context().on_gpu() ? "identity/gpu" : "identity/cpu";
  const std::vector<double> now = sketch_near(model, x, t);
  std::vector<double> kept = now;
  ar.lenient().list(name, kept);
  double size = 0;
  double difference = 0;
  for (std::size_t k = 0; k < std::min(now.size(), kept.size()); ++k) {
    size += abs(kept[k]);
    difference += abs(now[k] - kept[k]);
  }
  const bool differs = difference > (std::is_same_v<T, float> ? 1e-2 : 1e-6) * size;
  require(!differs, of_another_run,
          ": its equations, constants or walls give another "
          "derivative");
}

void forget_identity(checkpoint& from) {
  std::erase_if(checkpoint_access::entries(from), [](const auto& entry) {
    return entry.first.find("/identity/") != std::string::npos;
  });
}

template void serialize_identity(const archive&, const rhs<float>&);
template void serialize_identity(const archive&, const rhs<double>&);
template void serialize_response(const archive&, rhs<float>&, view<const float>, double,
                                 const solve_options&);
template void serialize_response(const archive&, rhs<double>&, view<const double>, double,
                                 const solve_options&);

}  // namespace rhodes::detail
