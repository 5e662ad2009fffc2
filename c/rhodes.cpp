#include "rhodes.h"

#include <rhodes/io/checkpoint_file.hpp>
#include <rhodes/io/input/fields.hpp>
#include <rhodes/linalg.hpp>
#include <rhodes/run/checkpoints.hpp>
#include <rhodes/run/members.hpp>
#include <rhodes/run/options.hpp>
#include <rhodes/run/outputs.hpp>
#include <rhodes/run/set_up.hpp>
#include <rhodes/run/sweep.hpp>
#include <rhodes/version.hpp>

struct rhodes_context {
  rhodes::context own;
};

struct rhodes_model {
  rhodes::run::any_model own;
  std::vector<std::string> given{};  ///< The parameters that have been set.
};

namespace {

using namespace rhodes;
using detail::require;

thread_local std::string message;

class callback_error : public error {
 public:
  using error::error;
};

class failed_members : public error {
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
  } catch (const failed_members& thrown) {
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

void read_options(run::description& job, const char* const* options) {
  for (; options != nullptr && *options != nullptr; ++options) {
    const std::string_view words = *options;
    const std::size_t equals = words.find('=');
    require(equals != std::string::npos, "an option is NAME=VALUE, not ", detail::in_quotes(words));
    give(job, option_named(job, std::string(detail::trim(words.substr(0, equals)))),
         std::string(detail::trim(words.substr(equals + 1))));
  }
}

/// `listed` is empty, or makes the graph of the caller's arrays.
run::any_model model_of(rhodes_context* context, int precision, const char* model,
                        const char* const* options, const std::function<graph(direction)>& listed) {
  const rhodes::context& ctx = given(context, "the context")->own;
  const auto definition = model_definition::from(given(model, "the model"));
  run::description job(run::c_model);
  read_options(job, options);
  check_options(job, definition.family(), definition.name());
  job.setting.in_float = is_float(precision);
  if (listed) {
    job.setting.topology = std::make_shared<const graph>(
        graph_of(job, listed(job.graph_options.direction.value_or(direction::directed))));
  }
  return make_model(ctx, definition, job);
}

/// The caller's times to save at, and the memory for that.
struct wanted_saves {
  int64_t count;
  const double* times;
  void* states;
};

run::description describe(run::call call, const rhodes_model& model, time_span span,
                          const char* const* options, wanted_saves saves) {
  require(saves.count >= 0, "there cannot be ", saves.count, " saves");
  require(saves.count == 0 || (saves.times != nullptr && saves.states != nullptr),
          "the times or the saves are NULL");
  run::description job(call);
  job.span = span;
  job.given = model.given;
  job.solving.seed = model.own.setting().seed;
  job.solving.save_at.assign(saves.times, saves.times + saves.count);
  read_options(job, options);
  check_options(job, model.own.family(), model.own.name());
  require(!job.out.empty() || !job.plot.empty() ||
              (job.summaries.empty() && job.observe.empty() && !job.solving.save_every),
          "observe, summarise and save_every are for files: give out or plot");
  if (!job.resumed_file.empty())
    resume_from(job, read_checkpoint(job.resumed_file), job.resumed_file);
  read_past(job, model.own);
  return job;
}

sweep_axis axis_of(const rhodes_axis& axis) {
  const std::string name = given(axis.name, "an axis's name");
  require(axis.rows > 0 && axis.width > 0 && axis.rows <= members::most / axis.width, "the axis ",
          detail::in_quotes(name), " cannot have ", axis.rows, " rows of ", axis.width);
  const double* first = given(axis.values, "an axis's array");
  std::vector<double> values(first, first + axis.rows * axis.width);
  return axis.width == 1 ? sweep_axis(name, std::move(values))
                         : sweep_axis::rows(name, std::move(values), axis.width);
}

template <real T>
void report_members(const sweep_result<T>& swept, rhodes_result* results) {
  for (index_t m = 0; results != nullptr && m < swept.size(); ++m) {
    const member_report& each = swept.reports()[m];
    results[m] = {
        each.time, static_cast<int64_t>(each.ending), each.saves, each.steps, each.rejections, 0, 0,
        {}};
  }
  for (const event_record& each : swept.events) {
    if (results != nullptr) ++results[each.member].events;
  }
  if (swept.failure_count() == 0) return;
  const auto first = std::ranges::find_if(
      swept.reports(), [](const member_report& each) { return is_failure(each.ending); });
  throw failed_members(detail::text(swept.failure_count(), " of ", swept.size(),
                                    " members failed; the first is ",
                                    swept.describe(first - swept.reports().begin())));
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
    return model_of(context, precision, model, options, [&](direction way) {
      return graph(nodes, {sources, sources + edges}, {targets, targets + edges},
                   {weights, weights + (weights != nullptr ? edges : 0)}, way);
    });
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
    return run::any_model(ctx, is_float(precision), size, call);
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
    if (std::ranges::count(model->given, name) == 0) model->given.emplace_back(name);
  });
}

rhodes_status rhodes_model_start(const rhodes_model* model, void* x) {
  return guarded([&] {
    const run::any_model& own = given(model, "the model")->own;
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
    const run::description job = describe(run::c_solve, *given(model, "the model"), {t0, t1},
                                          options, {count, times, saves});
    const auto claims = claim_outputs(job);
    run::supervisor plain;
    const run::solve_outcome outcome = run::solve(model->own, job,
                                                  {.start = given(x, "x"),
                                                   .end = x,
                                                   .saves = count > 0 ? saves : nullptr,
                                                   .room = count,
                                                   .lists_saves = count > 0},
                                                  plain);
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

rhodes_status rhodes_sweep(rhodes_model* model, int64_t members, void* x, double t0, double t1,
                           int64_t axis_count, const rhodes_axis* axes, const char* const* options,
                           int64_t count, const double* times, void* saves,
                           rhodes_result* results) {
  return guarded([&] {
    const rhodes::members alike(members);
    if (results != nullptr)
      std::fill_n(results, members, rhodes_result{t0, RHODES_ENDING_CANCELLED, 0, 0, 0, 0, 0, {}});
    run::description job = describe(run::c_sweep, *given(model, "the model"), {t0, t1}, options,
                                    {count, times, saves});
    require(axis_count >= 0, "there cannot be ", axis_count, " axes");
    for (index_t k = 0; k < axis_count; ++k)
      job.axes.push_back(axis_of(given(axes, "the list of axes")[k]));
    for (const std::string& field : model->own.layout().all_fields()) job.given.push_back(field);
    const bool varies = axis_count > 0 || !job.sweeps.empty() || job.repeats;
    const rhodes::members all = varies ? members_of(job, model->own) : alike;
    require(all.size() == members, "the axes and the repeats make ", all.size(), " members, not ",
            members);
    const auto claims = claim_outputs(job);
    run::supervisor plain;
    run::sweep(model->own, job, all, {given(x, "x"), members, x, count > 0 ? saves : nullptr},
               plain)
        .with([results](const auto& swept) { report_members(swept, results); });
  });
}

}  // extern "C"
