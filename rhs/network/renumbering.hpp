// A second copy of a network, in which neighbours have nearby numbers.
#pragma once

#include <rhodes/rhs/model_kernels.hpp>
#include <rhodes/rhs/network/formulations/engine.hpp>
#include <rhodes/rhs/rhs.hpp>

namespace rhodes::detail {

/// Whether a graph is a mesh whose numbering hides that. It looks at a small sample.
bool is_scattered_mesh(const incoming_links& links);

/// The nodes in breadth-first order, which keeps each link within a level's width.
std::vector<int> locality_order(const incoming_links& links);

template <real T>
class renumbered_network final : public rhs<T>, private model_kernels<T> {
 public:
  /// `rows` must hold its lists, and `program` and `original` must outlive this.
  renumbered_network(const network_problem& problem, const network_program<T>& program,
                     const adjacency<T>& rows, bool separated, model_kernels<T>& original);

  /// The user's number of each node.
  [[nodiscard]] view<const int> order() const { return ids_.values(); }
  void take_parameters(const parameter_store<T>& users);

  void evaluate(view<const T> x, view<T> dxdt, stage_time t) override {
    run_stage(evaluation_stage(x.data(), dxdt.data(), t));
  }
  [[nodiscard]] bool capturable() const override { return true; }
  void run_stage(const stage<T>& work) override;
  [[nodiscard]] kernel_traits traits() const override { return original_.traits(); }
  [[nodiscard]] std::optional<time_use> use_of_time() const override {
    return original_.use_of_time();
  }
  [[nodiscard]] std::string name_of_site(index_t site) const override {
    return original_.name_of_site(this->context().to_host(order().part(site, 1))[0]);
  }
  void look_ahead(input_job<T> job) override { original_.look_ahead(job); }

 private:
  model_kernels<T>& original_;
  buffer<int> ids_;
  stored_links<T> links_;
  graph_layouts<T> layouts_;
  engine_ptr<T> engine_;
  std::unique_ptr<parameter_store<T>> parameters_;
};

}  // namespace rhodes::detail
