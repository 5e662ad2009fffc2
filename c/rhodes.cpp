#include "rhodes.h"

#include "options.hpp"

#include <rhodes/integrators/sweep/result.hpp>
#include <rhodes/linalg.hpp>
#include <rhodes/version.hpp>

struct rhodes_context {
  rhodes::context own;
};

struct rhodes_model {
  rhodes::detail::any_model own;
};

namespace {

using namespace rhodes;
using detail::require;

thread_local std::string message;

class callback_error : public error {
 public:
  using error::error;
};

rhodes_status failed(rhodes_status status, const char* cause) noexcept {
  try {
    message = cause;
  } catch (const std::bad_alloc&) {
    message.clear();
  }
  return status;
}

template <class Work>
rhodes_status guarded(const Work& work) noexcept {
  try {
    work();
    return RHODES_OK;
  } catch (const input_error& thrown) {
    return failed(RHODES_BAD_INPUT, thrown.what());
  } catch (const device_error& thrown) {
    return failed(RHODES_DEVICE_ERROR, thrown.what());
  } catch (const memory_error& thrown) {
    return failed(RHODES_OUT_OF_MEMORY, thrown.what());
  } catch (const std::bad_alloc&) {
    return failed(RHODES_OUT_OF_MEMORY, "not enough host memory");
  } catch (const solve_error& thrown) {
    return failed(RHODES_SOLVE_FAILED, thrown.what());
  } catch (const linalg::member_error& thrown) {
    return failed(RHODES_MEMBER_FAILED, thrown.what());
  } catch (const callback_error& thrown) {
    return failed(RHODES_CALLBACK_FAILED, thrown.what());
  } catch (const std::exception& thrown) {
    return failed(RHODES_INTERNAL_ERROR, thrown.what());
  } catch (...) {
    return failed(RHODES_INTERNAL_ERROR, "a callback threw an exception");
  }
}

template <class X>
X* given(X* pointer, const char* what) {
  require(pointer != nullptr, what, " is NULL");
  return pointer;
}

/// `*made` is null if `make` fails.
template <class Handle, class Make>
rhodes_status create(Handle** made, const Make& make) {
  return guarded([&] {
    *given(made, "the place for the handle") = nullptr;
    *made = new Handle{make()};
  });
}

bool is_float(int precision) {
  require(precision == RHODES_FLOAT || precision == RHODES_DOUBLE,
          "the precision is RHODES_FLOAT (4) or RHODES_DOUBLE (8), not ", precision);
  return precision == RHODES_FLOAT;
}

/// The caller's pointers as batches.
struct batch_shape {
  int order;
  index_t count;
  index_t n;

  template <class T>
  view<T> values(T* first, index_t each, const char* what) const {
    return {count == 0 ? first : given(first, what), count * each};
  }
  template <class T>
  linalg::batch<T> matrices(T* first, const char* what) const {
    return linalg::matrices(
        values(first, n * n, what),
        {.count = count, .rows = n, .order = static_cast<linalg::order>(order)});
  }
  template <class T>
  linalg::batch<T> vectors(T* first, const char* what) const {
    return linalg::vectors(values(first, n, what), count, n);
  }
};

template <class Work>
rhodes_status on_batch(rhodes_context* context, int precision, batch_shape shape, int* statuses,
                       const Work& work) {
  return guarded([&] {
    constexpr index_t max_rows = 46340;
    constexpr index_t max_members = index_t{1} << 31;
    const rhodes::context& ctx = given(context, "the context")->own;
    require(shape.order == RHODES_ROW_MAJOR || shape.order == RHODES_COLUMN_MAJOR,
            "the order is RHODES_ROW_MAJOR (0) or RHODES_COLUMN_MAJOR (1), not ", shape.order);
    require(shape.n >= 1 && shape.n <= max_rows, "n is from 1 to ", max_rows, ", not ", shape.n);
    require(shape.count >= 0 && shape.count <= max_members, "count is from 0 to ", max_members,
            ", not ", shape.count);
    const view<linalg::status> told(reinterpret_cast<linalg::status*>(statuses),
                                    statuses != nullptr ? shape.count : 0);
    const linalg::report outcome =
        is_float(precision) ? work(ctx, float{}, told) : work(ctx, double{}, told);
    if (statuses == nullptr) outcome.check();
  });
}

detail::any_model model_of(rhodes_context* context, int precision, const char* model,
                           const char* const* options, std::optional<c::edge_arrays> edges) {
  const rhodes::context& ctx = given(context, "the context")->own;
  const auto definition = model_definition::from(given(model, "the model"));
  detail::model_setting setting = c::setting_of(options, std::move(edges));
  setting.in_float = is_float(precision);
  return {ctx, definition, std::move(setting)};
}

}  // namespace

extern "C" {

const char* rhodes_version() { return RHODES_VERSION; }

const char* rhodes_message() { return message.c_str(); }

rhodes_status rhodes_context_create(int device, rhodes_context** made) {
  return create(made, [&] {
    require(device >= RHODES_AUTO_DEVICE && device <= RHODES_GPU, "there is no device ", device);
    return context(static_cast<rhodes::device>(device));
  });
}

rhodes_status rhodes_context_on_stream(void* stream, rhodes_context** made) {
  return create(made, [&] { return context({.stream = static_cast<CUstream_st*>(stream)}); });
}

void rhodes_context_destroy(rhodes_context* context) { delete context; }

int rhodes_context_on_gpu(const rhodes_context* context) {
  return context != nullptr && context->own.on_gpu() ? 1 : 0;
}

rhodes_status rhodes_context_synchronize(rhodes_context* context) {
  return guarded([&] { given(context, "the context")->own.synchronize(); });
}

rhodes_status rhodes_cholesky(rhodes_context* context, int precision, int order, int64_t count,
                              int64_t n, const void* k, void* l, int* statuses) {
  const batch_shape shape{order, count, n};
  return on_batch(context, precision, shape, statuses, [&]<class T>(const auto& ctx, T, auto told) {
    return linalg::cholesky(ctx, shape.matrices(static_cast<const T*>(k), "k"),
                            shape.matrices(static_cast<T*>(l), "l"), {.statuses = told});
  });
}

rhodes_status rhodes_inverse(rhodes_context* context, int precision, int order, int64_t count,
                             int64_t n, const void* a, void* inverse, int* statuses) {
  const batch_shape shape{order, count, n};
  return on_batch(context, precision, shape, statuses, [&]<class T>(const auto& ctx, T, auto told) {
    return linalg::inverse(ctx, shape.matrices(static_cast<const T*>(a), "a"),
                           shape.matrices(static_cast<T*>(inverse), "the inverse"), told);
  });
}

rhodes_status rhodes_log_density(rhodes_context* context, int precision, int order, int64_t count,
                                 int64_t n, const void* k, const void* y, const void* mean,
                                 void* out, int* statuses) {
  const batch_shape shape{order, count, n};
  return on_batch(context, precision, shape, statuses, [&]<class T>(const auto& ctx, T, auto told) {
    return linalg::log_density(ctx, shape.matrices(static_cast<const T*>(k), "k"),
                               shape.vectors(static_cast<const T*>(y), "y"),
                               mean != nullptr
                                   ? shape.vectors(static_cast<const T*>(mean), "the mean")
                                   : linalg::batch<const T>{},
                               shape.values(static_cast<T*>(out), 1, "out"), {.statuses = told});
  });
}

rhodes_status rhodes_model_create(rhodes_context* context, int precision, const char* model,
                                  const char* const* options, rhodes_model** made) {
  return create(made, [&] { return model_of(context, precision, model, options, {}); });
}

rhodes_status rhodes_network_create(rhodes_context* context, int precision, const char* model,
                                    int64_t nodes, int64_t edges, const int32_t* sources,
                                    const int32_t* targets, const double* weights,
                                    const char* const* options, rhodes_model** made) {
  return create(made, [&] {
    require(edges >= 0 && edges <= graph::max_items, "a graph cannot have ", edges, " edges");
    require(edges == 0 || (sources != nullptr && targets != nullptr),
            "the sources or the targets are NULL");
    return model_of(context, precision, model, options,
                    c::edge_arrays{nodes,
                                   {sources, sources + edges},
                                   {targets, targets + edges},
                                   {weights, weights + (weights != nullptr ? edges : 0)}});
  });
}

rhodes_status rhodes_callback_create(rhodes_context* context, int precision, int64_t size,
                                     rhodes_rhs f, void* user, rhodes_model** made) {
  return create(made, [&] {
    const rhodes::context& ctx = given(context, "the context")->own;
    const auto call = [f = given(f, "the callback"), user,
                       stream = ctx.on_gpu() ? ctx.stream() : nullptr](double t, const void* x,
                                                                       void* dxdt) {
      if (const int code = f(t, x, dxdt, stream, user); code != 0)
        throw callback_error(detail::text("the callback returned ", code, " at t = ", t));
    };
    return detail::any_model(ctx, is_float(precision), size, call);
  });
}

void rhodes_model_destroy(rhodes_model* model) { delete model; }

int64_t rhodes_model_size(const rhodes_model* model) {
  return model != nullptr ? model->own.layout().size() : 0;
}

rhodes_status rhodes_model_set(rhodes_model* model, const char* name, const double* values,
                               int64_t count) {
  return guarded([&] {
    require(count >= 0, "a parameter cannot have ", count, " values");
    given(model, "the model")
        ->own.set(given(name, "the name"),
                  {given(values, "the array"), static_cast<std::size_t>(count)});
  });
}

rhodes_status rhodes_model_start(const rhodes_model* model, void* x) {
  return guarded([&] {
    const detail::any_model& own = given(model, "the model")->own;
    const std::vector<double> start = own.start(own.setting().seed);
    own.visit([&]<class T>(const rhs<T>& typed) {
      const std::vector<T> values(start.begin(), start.end());
      detail::copy_bytes(typed.context(), values.data(), given(x, "x"), values.size() * sizeof(T));
      typed.context().synchronize();
    });
  });
}

rhodes_status rhodes_solve(rhodes_model* model, void* x, double t0, double t1,
                           const char* const* options, int64_t count, const double* times,
                           void* saves, rhodes_result* result) {
  static_assert(RHODES_ENDING_BELOW_ATOL == static_cast<int>(ending::below_atol));
  return guarded([&] {
    if (result != nullptr) *result = {t0, RHODES_ENDING_CANCELLED, 0, 0, 0, 0, 0, {}};
    require(count >= 0, "there cannot be ", count, " saves");
    require(count == 0 || (times != nullptr && saves != nullptr),
            "the times or the saves are NULL");
    solve_options settings =
        c::solve_options_of(options, given(model, "the model")->own.setting().seed);
    settings.save_at.assign(times, times + count);
    const detail::solve_outcome outcome = given(model, "the model")
                                              ->own.solve({.start = given(x, "x"),
                                                           .end = x,
                                                           .saves = count > 0 ? saves : nullptr,
                                                           .room = count},
                                                          {t0, t1}, settings);
    if (result != nullptr) {
      *result = {outcome.time,
                 static_cast<int64_t>(outcome.ending),
                 std::ssize(outcome.times),
                 outcome.steps,
                 outcome.rejections,
                 outcome.evaluations,
                 std::ssize(outcome.events),
                 {}};
    }
    if (is_failure(outcome.ending))
      throw solve_error(outcome.ending, outcome.time, outcome.failure);
  });
}

}  // extern "C"
