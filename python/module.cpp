// The module itself: errors, notes, contexts and memory.
#include "binding.hpp"

#include <rhodes/run/options.hpp>
#include <rhodes/version.hpp>

#include <mutex>

namespace rhodes::python {
namespace {

struct note_box {
  std::mutex guard;
  std::vector<std::string> notes;
};

note_box& kept_notes() {
  static note_box box;
  return box;
}

// A message may quote a file that is not UTF-8.
nb::object decoded(const std::string& words) {
  return nb::steal(PyUnicode_DecodeUTF8(words.data(), std::ssize(words), "replace"));
}

nb::list take_notes() {
  std::vector<std::string> taken;
  {
    const std::scoped_lock alone(kept_notes().guard);
    taken.swap(kept_notes().notes);
  }
  nb::list all;
  for (const std::string& each : taken) all.append(decoded(each));
  return all;
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  const auto raise = [](const char* name, const error& cause) {
    PyErr_SetObject(nb::module_::import_("rhodes._errors").attr(name).ptr(),
                    decoded(cause.what()).ptr());
  };
  try {
    std::rethrow_exception(thrown);
  } catch (const run::unknown_option& cause) {
    PyErr_SetObject(PyExc_TypeError, decoded(cause.what()).ptr());
  } catch (const input_error& cause) {
    raise("InputError", cause);
  } catch (const device_error& cause) {
    raise("DeviceError", cause);
  } catch (const memory_error& cause) {
    raise("OutOfMemoryError", cause);
  } catch (const solve_error& cause) {
    raise("SolveError", cause);
  } catch (const error& cause) {
    raise("Error", cause);
  }
}

/// A DLPack capsule of memory on the GPU, which several of them may share.
class device_memory {
 public:
  device_memory(const context& ctx, std::vector<std::size_t> shape, bool in_float)
      : shape_(std::move(shape)),
        type_(in_float ? nb::dtype<float>() : nb::dtype<double>()),
        device_id_(detail::gpu_of(ctx).properties().device_id) {
    std::size_t bytes = type_.bits / 8;
    for (const std::size_t each : shape_) bytes *= each;
    memory_ = detail::gpu_of(ctx).allocate_lasting(std::max<std::size_t>(bytes, 1));
  }

  [[nodiscard]] nb::object capsule() const {
    const nb::capsule owner(new std::shared_ptr<void>(memory_), [](void* kept) noexcept {
      delete static_cast<std::shared_ptr<void>*>(kept);
    });
    return nb::ndarray<>(memory_.get(), shape_.size(), shape_.data(), owner, nullptr, type_,
                         nb::device::cuda::value, device_id_)
        .cast();
  }

 private:
  std::vector<std::size_t> shape_;
  nb::dlpack::dtype type_;
  int device_id_;
  std::shared_ptr<void> memory_;
};

void bind_context(nb::module_& module) {
  nb::class_<context>(module, "Context")
      .def("__init__",
           [](context* made, int which, int threads) {
             new (made) context(released([&] {
               return context({.device = static_cast<device>(which),
                               .threads = threads,
                               .on_warning = keep_note});
             }));
           })
      .def_prop_ro("on_gpu", &context::on_gpu)
      .def_prop_ro(
          "stream",
          [](const context& ctx) { return reinterpret_cast<std::uintptr_t>(ctx.stream()); })
      .def_prop_ro("device_id",
                   [](const context& ctx) { return detail::gpu_of(ctx).properties().device_id; })
      .def("describe", &context::describe);
  nb::class_<device_memory>(module, "CardMemory")
      .def(nb::init<const context&, std::vector<std::size_t>, bool>())
      .def("capsule", &device_memory::capsule);
}

}  // namespace

void keep_note(const std::string& note) {
  const std::scoped_lock alone(kept_notes().guard);
  kept_notes().notes.push_back(note);
}

void check_array(const context& ctx, const array& given, bool in_float) {
  detail::require(given.dtype() == (in_float ? nb::dtype<float>() : nb::dtype<double>()),
                  "the array is not ", in_float ? "float32" : "float64");
  if (!is_on_host(given)) {
    detail::require(given.device_type() == nb::device::cuda::value ||
                        given.device_type() == nb::device::cuda_managed::value,
                    "the array is neither on the host nor on an NVIDIA GPU: copy it to the host");
    detail::require(ctx.on_gpu(), "the array is on a GPU, but the work is on the CPU");
    const int device_id = detail::gpu_of(ctx).properties().device_id;
    detail::require(given.device_id() == device_id, "the array is on GPU ", given.device_id(),
                    ", but the work is on GPU ", device_id);
  }
  std::int64_t expected = 1;
  for (std::size_t axis = given.ndim(); axis-- > 0 && given.size() > 0;) {
    detail::require(given.shape(axis) == 1 || given.stride(axis) == expected,
                    "the array is not contiguous in C's order");
    expected *= static_cast<std::int64_t>(given.shape(axis));
  }
}

bool interruption::goes_on() {
  // Taking the GIL may mean waiting for another thread's turn to end.
  constexpr std::chrono::milliseconds patience(50);
  if (raised_ || std::chrono::steady_clock::now() - last_ < patience) return !raised_;
  const nb::gil_scoped_acquire held;
  if (PyErr_CheckSignals() != 0) raised_ = std::make_exception_ptr(nb::python_error());
  last_ = std::chrono::steady_clock::now();
  return !raised_;
}

}  // namespace rhodes::python

// NOLINTNEXTLINE(performance-unnecessary-value-param, misc-use-anonymous-namespace)
NB_MODULE(_core, module) {
  using namespace rhodes::python;
  // Models that are still alive when Python ends are no fault.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate);
  module.attr("version") = RHODES_VERSION;
  module.def("take_notes", take_notes);
  bind_context(module);
  bind_runs(module);
  bind_graphs(module);
  bind_models(module);
  bind_solves(module);
  bind_sweeps(module);
  bind_batches(module);
  bind_fitting(module);
}
