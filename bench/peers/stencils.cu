// The stencils as plain kernels with a thread for each cell: alone, in a graph, and under Odeint.
#include "thrust_odeint.cuh"

#include <boost/numeric/odeint/stepper/euler.hpp>

namespace rhodes::bench {
namespace {

constexpr int tile_width = 64;
constexpr int tile_height = 4;

struct plane_cell {
  int n;
  int x;
  int y;

  [[nodiscard]] __device__ int place() const { return y * n + x; }
  [[nodiscard]] __device__ double laplacian(const double* u) const {
    const int west = x > 0 ? x - 1 : n - 1;
    const int east = x + 1 < n ? x + 1 : 0;
    const int south = y > 0 ? y - 1 : n - 1;
    const int north = y + 1 < n ? y + 1 : 0;
    return u[y * n + west] + u[y * n + east] + u[south * n + x] + u[north * n + x] - 4 * u[place()];
  }
};

__device__ plane_cell own_cell(int n) {
  return {n, static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x),
          static_cast<int>(blockIdx.y * blockDim.y + threadIdx.y)};
}

// `keep` is 0 for the slope, and 1 for a whole Euler step of 1.
__global__ void plane_heat(const double* u, double* out, int n, double keep) {
  const plane_cell cell = own_cell(n);
  if (cell.x >= n || cell.y >= n) return;
  out[cell.place()] = keep * u[cell.place()] + plane_diffusivity * cell.laplacian(u);
}

// Tiles divide n.
__global__ void plane_gray_scott(const double* u, double* out, int n) {
  const plane_cell cell = own_cell(n);
  const int i = cell.place();
  const double* v = u + n * n;
  const double reaction = u[i] * v[i] * v[i];
  const double du = 0.16 * cell.laplacian(u) - reaction + 0.04 * (1 - u[i]);
  const double dv = 0.08 * cell.laplacian(v) + reaction - 0.1 * v[i];
  out[i] = du;
  out[n * n + i] = dv;
}

// n is a power of two.
__global__ void cube_heat(const double* u, double* out, int n) {
  const plane_cell cell = own_cell(n);
  const int z = static_cast<int>(blockIdx.z);
  const auto at = [&](int dx, int dy, int dz) {
    return u[(((z + dz) & (n - 1)) * n + ((cell.y + dy) & (n - 1))) * n +
             ((cell.x + dx) & (n - 1))];
  };
  out[(z * n + cell.y) * n + cell.x] =
      cube_diffusivity * (at(-1, 0, 0) + at(1, 0, 0) + at(0, -1, 0) + at(0, 1, 0) + at(0, 0, -1) +
                          at(0, 0, 1) - 6 * at(0, 0, 0));
}

struct plain_launch {
  int side;
  int planes = 1;
  cudaStream_t stream = nullptr;

  template <class Kernel, class... Others>
  void operator()(Kernel kernel, const device_vector& u, device_vector& out,
                  Others... others) const {
    const dim3 tiles((side + tile_width - 1) / tile_width, (side + tile_height - 1) / tile_height,
                     planes);
    kernel<<<tiles, dim3(tile_width, tile_height), 0, stream>>>(u.data().get(), out.data().get(),
                                                                side, others...);
  }
};

device_vector random_planes(const grid_workload& job, int planes) {
  return uniform(1, index_t{planes} * job.side * job.side);
}

// The number of steps is even, so the state ends in the memory that it began in, as a graph needs.
void step_by_kernel(benchmark::State& timer, const grid_workload& job, bool in_graph) {
  const device_vector start = random_planes(job, 1);
  device_vector x = start;
  device_vector next(x.size());
  const auto stream = owned(cudaStreamCreate, cudaStreamDestroy);
  const plain_launch launch{job.side, 1, stream.get()};
  const auto queue = [&] {
    for (int step = 0; step < job.steps; ++step, x.swap(next)) launch(plane_heat, x, next, 1.0);
    return job.steps;
  };
  if (!in_graph) return measure_on_device(timer, x, start, queue);

  cudaGraph_t captured = nullptr;
  succeed(cudaStreamBeginCapture(stream.get(), cudaStreamCaptureModeGlobal));
  queue();
  succeed(cudaStreamEndCapture(stream.get(), &captured));
  const auto replay = owned(cudaGraphInstantiateWithFlags, cudaGraphExecDestroy, captured, 0ULL);
  succeed(cudaGraphDestroy(captured));
  measure_on_device(timer, x, start, [&] {
    succeed(cudaGraphLaunch(replay.get(), stream.get()));
    return job.steps;
  });
}

template <class Stepper, class Kernel, class... Others>
void add_under_odeint(const grid_workload& job, int fields, int planes, Kernel kernel,
                      Others... others) {
  add_peer(job.name, "Odeint", [=](benchmark::State& timer) {
    const auto system = [&](const device_vector& x, device_vector& dxdt, double /*t*/) {
      plain_launch{job.side, planes}(kernel, x, dxdt, others...);
    };
    measure_steps<Stepper>(timer, system, random_planes(job, fields * planes), job.steps, job.dt);
  });
}

}  // namespace

void add_stencil_peers() {
  using rk4 = odeint::runge_kutta4<device_vector>;
  for (const grid_workload& job : {small_heat, large_heat}) {
    add_peer(job.name, "kernel",
             [job](benchmark::State& timer) { step_by_kernel(timer, job, false); });
  }
  add_peer(small_heat.name, "kernel in a graph",
           [](benchmark::State& timer) { step_by_kernel(timer, small_heat, true); });
  add_under_odeint<odeint::euler<device_vector>>(small_heat, 1, 1, plane_heat, 0.0);
  add_under_odeint<rk4>(large_gray_scott, 2, 1, plane_gray_scott);
  add_under_odeint<rk4>(cubic_heat, 1, cubic_heat.side, cube_heat);
}

}  // namespace rhodes::bench
