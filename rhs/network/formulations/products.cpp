// Formulations in which the sum of the messages is a matrix product that knows nothing of the
// equations. Messages and sums are n by width matrices, row after row.
#include <rhodes/core/device/products.hpp>
#include <rhodes/rhs/network/formulations/engine.hpp>
#include <rhodes/rhs/network/formulations/matrices.hpp>
#include <rhodes/rhs/network/sum_but_one.hpp>

#include <utility>

namespace rhodes::detail {
namespace {

// Sets each sum to `entry(node, k)`, where a node's entries take about `work`.
template <class T, class Entry>
void for_each_sum(const context& ctx, int nodes, int width, index_t work, T* sums,
                  const Entry& entry) {
  const index_t grain = divide_up(tuning::cpu_grain, work);
  for_each_range(ctx, nodes, grain, [&](index_t first, index_t last) {
    for (index_t node = first; node < last; ++node) {
      for (int k = 0; k < width; ++k) sums[node * width + k] = entry(static_cast<int>(node), k);
    }
  });
}

template <class T>
matrix_product<T> sparse_on_cpu(const context& ctx, const adjacency<T>& rows, int width) {
  return [=](const T* messages, T* sums) {
    for_each_sum(ctx, rows.nodes, width, 1 + rows.links / rows.nodes, sums, [&](int node, int k) {
      const int first = rows.first_link(node);
      const auto message = [&](int i) {
        return messages[index_t{rows.sources[first + i]} * width + k];
      };
      if (rows.weights == nullptr || rows.weights_by_row) {
        return rows.weight(first, node) * sum_in_lanes<T>(rows.degree(node), message);
      }
      return sum_in_lanes<T>(rows.degree(node),
                             [&](int i) { return rows.weights[first + i] * message(i); });
    });
  };
}

template <class T>
matrix_product<T> dense_on_cpu(const context& ctx, const T* matrix, int nodes, int width) {
  const auto columns = std::make_shared<buffer<T>>(ctx, index_t{nodes} * width);
  return [=](const T* messages, T* sums) {
    rows_to_columns(ctx, messages, columns->data(), nodes, width, nodes);
    for_each_sum(ctx, nodes, width, nodes, sums, [&](int node, int k) {
      const T* row = matrix + index_t{node} * nodes;
      const T* column = columns->data() + index_t{k} * nodes;
      return sum_in_lanes<T>(nodes, [=](int j) { return row[j] * column[j]; });
    });
  };
}

template <class T>
matrix_product<T> complete_on_cpu(const context& ctx, const adjacency<T>& rows, int width) {
  return [=](const T* messages, T* sums) {
    for (int k = 0; k < width; ++k) {
      sum_but_one total{};
      for (index_t j = 0; j < rows.nodes; ++j) total += sum_but_one::of(messages[j * width + k]);
      for_each_range(ctx, rows.nodes, tuning::cpu_grain, [&](index_t first, index_t last) {
        for (auto node = static_cast<int>(first); node < last; ++node) {
          const index_t at = index_t{node} * width + k;
          sums[at] = received_from_all(rows, node, total, messages[at]);
        }
      });
    }
  };
}

// A product of any width from one of width 1.
template <class T>
matrix_product<T> column_by_column(const context& ctx, const matrix_product<T>& of_one, int nodes,
                                   int width) {
  if (width == 1) return of_one;
  const index_t stride = divide_up(nodes, 4) * 4;  // Keeps each column aligned.
  const auto columns = std::make_shared<buffer<T>>(ctx, 2 * stride * width);
  return [=](const T* messages, T* sums) {
    T* const in = columns->data();
    T* const out = in + stride * width;
    rows_to_columns(ctx, messages, in, nodes, width, stride);
    for (int k = 0; k < width; ++k) of_one(in + k * stride, out + k * stride);
    columns_to_rows(ctx, out, sums, nodes, width, stride);
  };
}

template <real T>
class multiplying final : public engine<T> {
 public:
  multiplying(const engine_inputs<T>& from, formulation which)
      : context_(from.problem.ctx),
        width_(from.program.separated.shown_width),
        receive_(from.program.receive),
        sums_(from.message_buffer()) {
    if (which == formulation::gather) {
      multiply_ = sparse_on_cpu(context_, from.rows, width_);
    } else if (which == formulation::all_to_all) {
      multiply_ = complete_on_cpu(context_, from.rows, width_);
    } else if (from.rows.links == 0) {
      sums_ = buffer<T>(context_, std::vector<T>(sums_.size()));
    } else if (which == formulation::cusparse) {
      prepare_sparse(from.links.with_repeats_merged());
    } else if (from.problem.graph.known_distinct) {
      prepare_dense(from.links);
    } else {
      prepare_dense(from.links.with_repeats_merged());
    }
  }

  void run(stage_arguments<T>& arguments) override {
    const int nodes = arguments.links.nodes;
    T* const sums = sums_.data() + arguments.place * nodes * width_;
    if (multiply_) multiply_(arguments.shown, sums);
    if (matrix_.size() > 0) {
      mend_dense_sums(context_, matrix_.data(), nodes, width_, arguments.shown, sums);
    }
    arguments.messages = sums;
    receive_.run(context_, nodes, arguments);
  }

 private:
  void prepare_sparse(const incoming_links& distinct) {
    merged_ = stored_links<T>(context_, distinct, {});
    if (merged_.offsets.size() == 0) merged_.offsets = buffer<int>(context_, distinct.offsets);
    const sparse_matrix<T> a{distinct.nodes(), distinct.offsets.back(), merged_.offsets.data(),
                             merged_.sources.data(), merged_.weights.data()};
    multiply_ = column_by_column(context_, cusparse_product(context_, a), a.size, width_);
  }

  void prepare_dense(const incoming_links& distinct) {
    matrix_ = dense_matrix(context_, distinct, T(0));
    multiply_ = context_.on_gpu()
                    ? cublas_product<T>(context_, matrix_.data(), distinct.nodes(), width_)
                    : dense_on_cpu<T>(context_, matrix_.data(), distinct.nodes(), width_);
  }

  context context_;
  int width_;
  compiled_job<stage_arguments<T>> receive_;
  buffer<T> sums_;
  stored_links<T> merged_;
  buffer<T> matrix_;
  matrix_product<T> multiply_;
};

}  // namespace

template <real T>
engine_ptr<T> product_engine(const engine_inputs<T>& from, formulation which) {
  return std::make_unique<multiplying<T>>(from, which);
}

template engine_ptr<float> product_engine(const engine_inputs<float>&, formulation);
template engine_ptr<double> product_engine(const engine_inputs<double>&, formulation);

}  // namespace rhodes::detail
