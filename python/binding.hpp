// What the parts of the module `rhodes._core` share. The package around it checks shapes, picks
// the arrays' library, and keeps threads apart.
#pragma once

#include <rhodes/run/description.hpp>
#include <rhodes/run/solve.hpp>

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <chrono>
#include <map>

namespace rhodes::python {

namespace nb = nanobind;
using run::any_model;

/// Of any library, on any device, with no gaps.
using array = nb::ndarray<nb::ro>;
using doubles = nb::ndarray<const double, nb::c_contig, nb::device::cpu>;

/// Keeps a note or a warning until Python asks for it. Any thread may call it.
void keep_note(const std::string& note);

inline bool is_on_host(const array& given) {
  return given.device_type() == nb::device::cpu::value ||
         given.device_type() == nb::device::cuda_host::value;
}

/// Throws `input_error` for an array of another precision or of another GPU, or with gaps.
void check_array(const context& ctx, const array& given, bool in_float);

/// The same, and for another size.
template <real T>
view<T> values_of(const context& ctx, const array& given, index_t size) {
  check_array(ctx, given, std::is_same_v<T, float>);
  detail::require(std::cmp_equal(given.size(), size), "an array has ", given.size(),
                  " values, where ", size, " are needed");
  return {static_cast<T*>(const_cast<void*>(given.data())), size};
}

/// An array where the context can reach it: a host array is copied to a GPU, and back on request.
template <real T>
class reachable {
 public:
  reachable(const context& ctx, const array& given, bool is_input)
      : context_(ctx), given_(values_of<T>(ctx, given, static_cast<index_t>(given.size()))) {
    if (ctx.on_gpu() && is_on_host(given)) own_ = {ctx, given_.size()};
    if (is_input) detail::copy<T>(ctx, given_, values());
  }

  [[nodiscard]] view<T> values() const { return own_.size() > 0 ? own_.values() : given_; }
  /// It waits.
  void deliver() const {
    detail::copy<T>(context_, values(), given_);
    context_.synchronize();
  }

 private:
  context context_;
  view<T> given_;
  detail::buffer<T> own_;
};

template <class X>
nb::object to_numpy(std::vector<X> values) {
  auto* kept = new std::vector<X>(std::move(values));
  const nb::capsule owner(
      kept, [](void* memory) noexcept { delete static_cast<std::vector<X>*>(memory); });
  return nb::ndarray<nb::numpy, X>(kept->data(), {kept->size()}, owner).cast();
}

inline std::vector<double> to_vector(const doubles& given) {
  return {given.data(), given.data() + given.size()};
}

/// Lets Python's signal handlers run during work that has released the GIL.
class interruption {
 public:
  /// False once a handler has raised, or `keep` has been called.
  bool goes_on();
  /// The exception in hand.
  void keep() { raised_ = raised_ ? raised_ : std::current_exception(); }
  void rethrow() const {
    if (raised_) std::rethrow_exception(raised_);
  }
  /// Throws unless it goes on.
  void check() {
    if (!goes_on()) rethrow();
  }
  /// Forgets the exception, for further work.
  void clear() { raised_ = nullptr; }
  [[nodiscard]] bool has_raised() const { return raised_ != nullptr; }

 private:
  std::chrono::steady_clock::time_point last_ = std::chrono::steady_clock::now();
  std::exception_ptr raised_;
};

/// The function, its direction, and whether it ends the solve.
using function_event = std::tuple<nb::callable, int, bool>;
/// Progress and the past, each a function or None, and events. The caller keeps them alive.
using callbacks = std::tuple<nb::handle, nb::handle, std::vector<function_event>>;

/// Turns messages into notes, and lets a signal or the function for progress stop a run.
class caller final : public run::supervisor {
 public:
  /// Adds the past and the events to `options`, which must not outlive this.
  caller(const callbacks& given, const any_model& model, solve_options& options);
  caller(const caller&) = delete;
  caller& operator=(const caller&) = delete;
  ~caller() override = default;

  void begin(index_t members) override;
  bool goes_on(const progress& now) override;
  [[nodiscard]] bool is_interrupted() const override {
    return is_cancelled_ || stopped_.has_raised();
  }
  void report(const char* label, const std::string& message) override;
  /// With the GIL: notes where a stopped run's rows are, and throws what a function has raised.
  void finish(const run::file_outcome& files);

 private:
  nb::handle on_progress_;
  interruption stopped_;
  bool is_cancelled_ = false;
  std::chrono::steady_clock::time_point reported_at_;
  std::map<double, std::vector<double>> past_;  ///< The engine asks for it value after value.
};

/// Calls `work` without the GIL.
template <class Work>
auto released(const Work& work) {
  const nb::gil_scoped_release others_may_run;
  return work();
}

/// The columns member, event, index and time.
nb::tuple columns_of(const std::vector<event_record>& events);

void bind_batches(nb::module_& module);
void bind_fitting(nb::module_& module);
void bind_graphs(nb::module_& module);
void bind_models(nb::module_& module);
void bind_runs(nb::module_& module);
void bind_solves(nb::module_& module);
void bind_sweeps(nb::module_& module);

/// For each: its name, whether it is over time, what it has a value for each of, how many those
/// are, whether it is a matrix of them, and the values, which it gives up.
nb::list take_recorded(std::vector<recorded>& all);

}  // namespace rhodes::python
