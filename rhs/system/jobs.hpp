// A system's kernels. A thread owns one item, and needs no other thread. `run` does item i.
#pragma once

#include <rhodes/core/device/kernels.hpp>
#include <rhodes/methods/member_loop.hpp>
#include <rhodes/rhs/system/kernel_arguments.hpp>
#include <rhodes/rhs/system/problem.hpp>

namespace rhodes::detail {

template <class Equations, class T>
RHODES_INLINE system_problem<Equations, T> problem_of(const member_equations& all, index_t member) {
  return {all.of<Equations>(member), all.first_member + member};
}

/// A member's steps. Its state, derivatives and parameters stay in the thread's registers.
template <class Equations, class T, class Stepper>
struct stepping_job {
  using arguments = stepping_arguments<T, typename Stepper::coefficients>;
  /// A tiny system gains more from a further block than it loses in registers.
  static constexpr int blocks =
      sizeof(typename Stepper::storage) <= tuning::max_dxdt_bytes_for_four_blocks &&
              sizeof(system_value<Equations, T>) <= tuning::max_state_bytes_for_four_blocks &&
              stl::is_same_v<typename Stepper::coefficients, tableau> &&
              count_events<Equations, T>() == 0
          ? 4
          : 1;

  RHODES_INLINE static void run(const arguments& given, index_t member) {
    using problem_type = system_problem<Equations, T>;
    problem_type problem = problem_of<Equations, T>(given.run.equations, member);
    member_loop<problem_type, Stepper>::run(problem, given.method, given.run, member);
    if constexpr (problem_type::events > 0)
      given.run.equations.template of<Equations>(member) = problem.equations;
  }
};

/// A member's fixed steps of a subdiagonal tableau, which keeps only a running sum.
template <class Equations, class T, bool IsNoisy>
struct fixed_job {
  using arguments = fixed_arguments<T>;
  static constexpr int blocks = 1;

  RHODES_INLINE static void run(const arguments& given, index_t member) {
    using value = system_value<Equations, T>;
    const auto problem = problem_of<Equations, T>(given.equations, member);
    auto x = load_fields<value>(given.from + member * width<value>, 1, 0);
    if constexpr (IsNoisy) {
      held_noise<value, T, 1> noise(given.noise, member, 0, 1);
      for (int number = 0; number < given.subdiagonal.count(); ++number) {
        noise.draw(given.subdiagonal.steps.first + number);
        x = given.subdiagonal.step(number, x, [&](const value& input, double t, int stage) {
          return noise.added_to(problem.f(input, t), problem.amplitude(input, t), stage);
        });
      }
    } else {
      const auto f = [&](const value& input, double t, int) { return problem.f(input, t); };
      for (int number = 0; number < given.subdiagonal.count(); ++number)
        x = given.subdiagonal.step(number, x, f);
    }
    store_fields(given.to + member * width<value>, 1, 0, x);
  }
};

enum class wanted { dxdt, amplitude, column };

/// A member's f, the amplitude of its noise, or one column of its Jacobian.
template <class Equations, class T, wanted What>
struct evaluating_job {
  using arguments = evaluating_arguments<T>;
  static constexpr int blocks = 1;

  RHODES_INLINE static void run(const arguments& given, index_t i) {
    using value = system_value<Equations, T>;
    constexpr int n = width<value>;
    const index_t member = What == wanted::column ? i / n : i;
    if (given.members.is_idle(member)) return;
    const auto problem = problem_of<Equations, T>(given.members.equations, member);
    const auto x = load_fields<value>(given.x + member * n, 1, 0);
    const double t = given.time.of(member);
    if constexpr (What == wanted::column)
      store_fields(given.out + i * n, 1, 0, problem.column(x, t, static_cast<int>(i % n)));
    else if constexpr (What == wanted::amplitude)
      store_fields(given.out + i * n, 1, 0, problem.amplitude(x, t));
    else
      store_fields(given.out + i * n, 1, 0, problem.f(x, t));
  }
};

template <class Equations, class T>
struct system_inputs_of : system_inputs<T> {
  RHODES_INLINE void operator()(index_t member) const {
    const auto in_state = [](const auto& own, const T* x, index_t /*site*/,
                             const input_query& query) {
      return own.template site_inputs<T>(load_fields<system_value<Equations, T>>(x, 1, 0),
                                         system_site(0, 0), query);
    };
    this->job.template run<Equations>(member, 1, in_state);
  }
};

template <class Job>
void system_loop(const typename Job::arguments& arguments, index_t first, index_t last) {
  for (index_t i = first; i < last; ++i) Job::run(arguments, i);
}

#ifdef __CUDACC__
template <class Job>
__global__ void __launch_bounds__(tuning::system_threads, Job::blocks)
    system_kernel(index_t count, const __grid_constant__ typename Job::arguments arguments) {
  const index_t i = index_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < count) Job::run(arguments, i);
}
#endif

}  // namespace rhodes::detail
