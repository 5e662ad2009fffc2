#include <rhodes/rhs/network/renumbering.hpp>

#include <algorithm>
#include <span>
#include <unordered_set>

namespace rhodes::detail {
namespace {

std::span<const int> sources_of(const incoming_links& links, int node) {
  return {links.sources.data() + links.offsets[node],
          links.sources.data() + links.offsets[node + 1]};
}

// In a good order, most of what a node reads lies beside something that the node before has read.
bool is_scattered(const incoming_links& links) {
  constexpr int samples = 256;
  static constexpr int max_sources = 32;
  constexpr int nearby = 16;
  const auto first_sources = [&links](int node) {
    return sources_of(links, node).first(std::min(links.degree(node), max_sources));
  };
  int reads = 0;
  int shared = 0;
  for (int sample = 0; sample < samples; ++sample) {
    const auto node = static_cast<int>(index_t{links.nodes() - 1} * sample / samples);
    for (const int source : first_sources(node + 1)) {
      const auto is_near = [source](int other) { return std::abs(other - source) <= nearby; };
      ++reads;
      shared += std::ranges::any_of(first_sources(node), is_near) ? 1 : 0;
    }
  }
  return 4 * shared < reads;
}

// Most of a ball in a mesh is inside it. Most of one in a random graph is its surface.
bool has_thin_surface(const incoming_links& links, int centre) {
  constexpr std::size_t ball_nodes = 4096;
  std::vector<int> ball{centre};
  std::unordered_set<int> seen{centre};
  std::size_t inside = 0;
  for (; inside < ball.size() && ball.size() < ball_nodes; ++inside) {
    for (const int source : sources_of(links, ball[inside])) {
      if (ball.size() < ball_nodes && seen.insert(source).second) ball.push_back(source);
    }
  }
  return 3 * inside > 2 * ball_nodes;
}

template <real T>
incoming_links download(const context& ctx, const adjacency<T>& rows) {
  const auto fetch = [&ctx]<class X>(const X* values, index_t count) {
    return ctx.to_host(view<const X>(values, count));
  };
  incoming_links links;
  links.sources = fetch(rows.sources, rows.links);
  if (rows.offsets != nullptr) links.offsets = fetch(rows.offsets, rows.nodes + 1);
  while (links.nodes() < rows.nodes)
    links.offsets.push_back(links.offsets.back() + rows.max_degree);
  links.weights = {rows.common_weight};
  if (rows.weights == nullptr) return links;
  links.kind = rows.weights_by_row ? weighting::by_row : weighting::by_link;
  const std::vector<T> weights = fetch(rows.weights, rows.weights_by_row ? rows.nodes : rows.links);
  links.weights.assign(weights.begin(), weights.end());
  return links;
}

// Each row keeps the order of its links, and so the rounding of its sum.
incoming_links in_order(const incoming_links& old, const std::vector<int>& order, int threads) {
  const int nodes = old.nodes();
  std::vector<int> numbers(nodes);
  incoming_links links{old};
  for (int node = 0; node < nodes; ++node) {
    numbers[order[node]] = node;
    links.offsets[node + 1] = links.offsets[node] + old.degree(order[node]);
  }
#pragma omp parallel for num_threads(threads)
  for (int node = 0; node < nodes; ++node) {
    if (old.kind == weighting::by_row) links.weights[node] = old.weights[order[node]];
    int from = old.offsets[order[node]];
    for (int slot = links.offsets[node]; slot < links.offsets[node + 1]; ++slot, ++from) {
      links.sources[slot] = numbers[old.sources[from]];
      if (old.kind == weighting::by_link) links.weights[slot] = old.weights[from];
    }
  }
  return links;
}

}  // namespace

bool is_scattered_mesh(const incoming_links& links) {
  return links.nodes() > 1 && is_scattered(links) && has_thin_surface(links, links.nodes() / 3) &&
         has_thin_surface(links, links.nodes() / 2);
}

std::vector<int> locality_order(const incoming_links& links) {
  constexpr std::size_t ahead = 8;
  std::vector<int> order;
  order.reserve(links.nodes());
  std::vector<bool> seen(links.nodes());
  const auto visit = [&](int node) {
    if (seen[node]) return;
    seen[node] = true;
    order.push_back(node);
    __builtin_prefetch(&links.offsets[node]);
  };
  std::size_t next = 0;
  for (int root = 0; root < links.nodes(); ++root) {
    for (visit(root); next < order.size(); ++next) {
      if (next + ahead < order.size())
        __builtin_prefetch(sources_of(links, order[next + ahead]).data());
      for (const int source : sources_of(links, order[next])) visit(source);
    }
  }
  return order;
}

template <real T>
renumbered_network<T>::renumbered_network(const network_problem& problem,
                                          const network_program<T>& program,
                                          const adjacency<T>& rows, bool separated,
                                          model_kernels<T>& original)
    : rhs<T>(problem.ctx, {.sites = rows.nodes,
                           .fields = program.variables,
                           .angles = program.equations.angles,
                           .populations = program.equations.populations}),
      original_(original) {
  kernel_access::of<rhs<T>>(*this) = this;
  const context& ctx = problem.ctx;
  incoming_links links = download(ctx, rows);
  const std::vector<int> order = locality_order(links);
  links = in_order(links, order, ctx.threads());
  network_problem ordered = problem;
  ordered.graph = {links, nodes_in_cache(ctx, sizeof(T)), ctx.threads()};
  ids_ = buffer<int>(ctx, order);
  links_ = {ctx, links, {.total_weights = separated}};
  links_.rows.ids = ids_.data();
  const auto listed = [&links]() -> const incoming_links& { return links; };
  engine_ = make_engine<T>({ordered, program, listed, layouts_, links_.rows, separated},
                           needs_balancing(ordered) ? formulation::balanced : formulation::gather);
}

template <real T>
void renumbered_network<T>::take_parameters(const parameter_store<T>& users) {
  if (parameters_ && parameters_->version() == users.version()) return;
  parameters_ = std::make_unique<parameter_store<T>>(users, this->context().to_host(order()));
}

template <real T>
void renumbered_network<T>::run_stage(const stage<T>& work) {
  stage_arguments<T> arguments = arguments_for(parameters_->equations(), links_.rows, work);
  engine_->run(arguments);
}

template class renumbered_network<float>;
template class renumbered_network<double>;

}  // namespace rhodes::detail
