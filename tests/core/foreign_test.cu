// Memory and streams that Rhodes does not own.
#include "support/checks.hpp"
#include "support/devices.hpp"

#include <rhodes/integrators/fit.hpp>
#include <rhodes/integrators/odeint.hpp>
#include <rhodes/linalg.hpp>
#include <rhodes/models/covariances.hpp>
#include <rhodes/models/kuramoto.hpp>
#include <rhodes/rhs/gaussian/score_flow.hpp>
#include <rhodes/rhs/sum.hpp>

#include <boost/numeric/odeint/stepper/euler.hpp>

#include <atomic>
#include <chrono>
#include <thread>

namespace rhodes::test {
namespace {

// x' = x, on the stream that the context had when this was made.
struct growth : rhs<double> {
  using rhs::rhs;
  void evaluate(view<const double> x, view<double> dxdt, stage_time /*t*/) override {
    cudaMemcpyAsync(dxdt.data(), x.data(), size() * sizeof(double), cudaMemcpyDeviceToDevice, kept);
  }
  [[nodiscard]] bool capturable() const override { return true; }

  cudaStream_t kept = context().stream();
};

class ForeignGpu : public on_gpu {
 protected:
  void TearDown() override {
    for (void* memory : taken_) cudaFree(memory);
    if (stream_ != nullptr) cudaStreamDestroy(stream_);
  }

  view<double> on_device(const std::vector<double>& values) {
    void*& memory = taken_.emplace_back();
    EXPECT_EQ(cudaMalloc(&memory, values.size() * sizeof(double)), cudaSuccess);
    cudaMemcpy(memory, values.data(), values.size() * sizeof(double), cudaMemcpyHostToDevice);
    cudaDeviceSynchronize();
    return {static_cast<double*>(memory), std::ssize(values)};
  }

  void leave_only(std::size_t bytes) {
    std::size_t free = 0;
    std::size_t total = 0;
    cudaMemGetInfo(&free, &total);
    EXPECT_EQ(cudaMalloc(&taken_.emplace_back(), free - bytes), cudaSuccess);
  }

  context on_own_stream() {
    EXPECT_EQ(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking), cudaSuccess);
    return context({.stream = stream_});
  }

 private:
  std::vector<void*> taken_;
  cudaStream_t stream_ = nullptr;
};

// The stream is held up until the calls have returned, and only then gets their input.
TEST_F(ForeignGpu, WorkIsQueuedOnTheCallersStreamWithoutAWait) {
  const context adopted = on_own_stream();
  for (const int n : {2, 300}) {
    std::vector<double> entries(n * n);
    for (int i = 0; i < n; ++i) entries[i * n + i] = 4;
    const view<double> source = on_device(entries);
    const view<double> values = on_device(entries);
    const view<double> out = on_device({0});
    const auto k = linalg::matrices(values, {.rows = n});
    const auto queue = [&] {
      static_cast<void>(linalg::inverse(adopted, k, k));
      static_cast<void>(linalg::log_determinant(adopted, k, out));
    };
    queue();  // The first call loads kernels, which may wait.
    adopted.synchronize();

    std::atomic<bool> returned = false;
    const auto hold = [](void* flag) {
      for (int turn = 0; turn < 5000 && !*static_cast<std::atomic<bool>*>(flag); ++turn)
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
    };
    cudaLaunchHostFunc(adopted.stream(), hold, &returned);
    cudaMemcpyAsync(values.data(), source.data(), n * n * sizeof(double), cudaMemcpyDeviceToDevice,
                    adopted.stream());
    queue();
    EXPECT_EQ(cudaStreamQuery(adopted.stream()), cudaErrorNotReady) << n;
    returned = true;
    EXPECT_NEAR(adopted.to_host(out)[0], -n * std::log(4.0), 1e-10);
  }
}

TEST_F(ForeignGpu, EveryEntryPointTakesTheCallersMemory) {
  const context adopted = on_own_stream();
  const view<double> variances = on_device({2, 2});
  score_flow<double> pull(adopted, linalg::vectors(variances, 1, 2),
                          linalg::vectors(on_device({1, 1}), 1, 2));
  const view<double> x = on_device({2, 3});
  solve(pull, x, {0, 1}, {.rtol = 1e-10});
  state<double> borrowed = borrow(adopted, x);
  boost::numeric::odeint::euler<state<double>>().do_step(std::ref(pull), borrowed, 0.0, 1.0);
  EXPECT_NEAR(adopted.to_host(x)[1], 1 + std::exp(-0.5), 1e-8);

  models::kuramoto<double> free(adopted, graph(2, {}));
  free.set("omega", on_device({5, 6}));
  free(variances, x, 0);
  EXPECT_EQ(adopted.to_host(x), (std::vector{5.0, 6.0}));

  models::gp<double> model(adopted, gaussian_data::from(adopted, x, on_device({3, -3})),
                           models::noise());
  const view<double> theta = on_device({0});
  fit(model, theta);
  EXPECT_NEAR(model.values(theta, 0)[0], 9, 1e-2);
}

TEST_F(ForeignGpu, ASumReplaysATermThatKeptTheStream) {
  for (const context& home : {ctx(), on_own_stream(), context({.stream = nullptr})}) {
    growth term(home, 2);
    score_flow<double> pull(home, gaussian{{0, 0}, {2}});
    auto both = pull + term;
    state<double> x(home, 2, 1.0);
    solve(both, x, {0, 2}, {.method = method::rk4, .dt = 0.005});
    EXPECT_NEAR(x.at(1), std::exp(1.0), 1e-10);
  }
}

TEST_F(ForeignGpu, WorkspacesFitInWhatOthersLeave) {
  constexpr int n = 300;
  constexpr index_t count = 1400;
  std::vector<double> entries(n * n);
  for (int i = 0; i < n; ++i) entries[i * n + i] = 4;
  const auto k = linalg::matrices(on_device(entries), {.rows = n});
  const view<double> out = on_device(std::vector<double>(count));
  linalg::log_determinant(ctx(), k, out.part(0, 3)).check();
  leave_only(400 << 20);
  linalg::log_determinant(ctx(), k, out).check();
  EXPECT_NEAR(ctx().to_host(out).back(), n * std::log(4.0), 1e-10);
}

TEST_F(ForeignGpu, AHostPointerIsAnErrorAndTheContextGoesOn) {
  std::vector<double> values{1, 0, 0, 1};
  const auto good = linalg::matrices(on_device(values), {.rows = 2});
  score_flow<double> pull(ctx(), gaussian{values, {1}});
  for (const memory_space label : {memory_space::unknown, memory_space::device}) {
    const view<double> host(values.data(), 4, label);
    EXPECT_REFUSED("not in the memory",
                   linalg::inverse(ctx(), linalg::matrices(host, {.rows = 2}), good));
    EXPECT_REFUSED("not in the memory", linalg::log_determinant(ctx(), good, host.part(0, 1)));
    EXPECT_REFUSED("not in the memory", solve(pull, host, {0, 1}));
    EXPECT_REFUSED("not in the memory", borrow(ctx(), host));
    EXPECT_REFUSED("not in the memory", gaussian_data::from(ctx(), host, host));
  }
  linalg::inverse(ctx(), good, good).check();
  EXPECT_REFUSED("A is not in the memory", linalg::inverse(context(device::cpu), good, good));
}

}  // namespace
}  // namespace rhodes::test
