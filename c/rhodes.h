/* Rhodes from C, and from any language that can call it; docs/c.md describes this.
 *
 * No function throws. Each that can fail returns a status, and `rhodes_message` then says why. One
 * thread at a time may use a context and its models. */
#ifndef RHODES_H
#define RHODES_H

/* NOLINTBEGIN(modernize-*) */
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
  RHODES_OK = 0,
  RHODES_BAD_INPUT = 1,
  RHODES_DEVICE_ERROR = 2, /* The GPU or a compiler is absent, or has failed. */
  RHODES_OUT_OF_MEMORY = 3,
  RHODES_SOLVE_FAILED = 4,
  RHODES_MEMBER_FAILED = 5, /* The results of a batch's or a sweep's other members are good. */
  RHODES_CALLBACK_FAILED = 6,
  RHODES_INTERNAL_ERROR = 7
} rhodes_status;

enum { RHODES_AUTO_DEVICE = 0, RHODES_CPU = 1, RHODES_GPU = 2 };
/* A precision is the size of one value. */
enum { RHODES_FLOAT = 4, RHODES_DOUBLE = 8 };
enum { RHODES_ROW_MAJOR = 0, RHODES_COLUMN_MAJOR = 1 };
/* What became of one member of a batch. */
enum {
  RHODES_MEMBER_OK = 0,
  RHODES_MEMBER_NOT_FINITE = 1,
  RHODES_MEMBER_INDEFINITE = 2,
  RHODES_MEMBER_SINGULAR = 3
};

typedef struct rhodes_context rhodes_context;
typedef struct rhodes_model rhodes_model;

const char* rhodes_version(void);

/* Of this thread's last failure, in UTF-8. It is valid until the next. */
const char* rhodes_message(void);

rhodes_status rhodes_context_create(int device, rhodes_context** made);
/* On the current GPU. `stream` is a cudaStream_t that outlives the context and its models. */
rhodes_status rhodes_context_on_stream(void* stream, rhodes_context** made);
/* Its models may outlive it. It takes NULL, as `rhodes_model_destroy` does. */
void rhodes_context_destroy(rhodes_context* context);
int rhodes_context_on_gpu(const rhodes_context* context);
/* Waits for all queued work. */
rhodes_status rhodes_context_synchronize(rhodes_context* context);

/* These three take `count` matrices of n by n, one after another, in the context's memory. They
 * read the lower triangle of K. An output may be the same memory as its input. A member that fails
 * gets NaN.
 *
 * With `statuses`, an int for each member in the context's memory, they queue the work and return.
 * With NULL they wait, and return RHODES_MEMBER_FAILED if any member did. */

rhodes_status rhodes_cholesky(rhodes_context* context, int precision, int order, int64_t count,
                              int64_t n, const void* k, void* l, int* statuses);
rhodes_status rhodes_inverse(rhodes_context* context, int precision, int order, int64_t count,
                             int64_t n, const void* a, void* inverse, int* statuses);
/* Of a Gaussian, at `count` vectors y. `mean` has as many, or is NULL for zero. */
rhodes_status rhodes_log_density(rhodes_context* context, int precision, int order, int64_t count,
                                 int64_t n, const void* k, const void* y, const void* mean,
                                 void* out, int* statuses);

/* Options are a list of texts "NAME=VALUE" that ends with NULL; or NULL for none. */

/* `model` is a model's text, the path of a file of it, or a built-in name. */
rhodes_status rhodes_model_create(rhodes_context* context, int precision, const char* model,
                                  const char* const* options, rhodes_model** made);
/* The same on a graph in host memory, where node sources[e] drives node targets[e]. Nodes count
 * from 0. `weights` is NULL for ones. */
rhodes_status rhodes_network_create(rhodes_context* context, int precision, const char* model,
                                    int64_t nodes, int64_t edges, const int32_t* sources,
                                    const int32_t* targets, const double* weights,
                                    const char* const* options, rhodes_model** made);

/* Writes f(t, x) to dxdt and returns 0, or else ends the solve. Both are in the context's memory.
 * On a GPU it queues its work on `stream`, and need not wait. */
typedef int (*rhodes_rhs)(double t, const void* x, void* dxdt, void* stream, void* user);
rhodes_status rhodes_callback_create(rhodes_context* context, int precision, int64_t size,
                                     rhodes_rhs f, void* user, rhodes_model** made);

void rhodes_model_destroy(rhodes_model* model);
/* The values in a state: field after field. */
int64_t rhodes_model_size(const rhodes_model* model);
/* A parameter: one number, or one for each node, edge or cell, in host memory. */
rhodes_status rhodes_model_set(rhodes_model* model, const char* name, const double* values,
                               int64_t count);
/* Writes the model's usual start to x, which may be the host's memory or the context's. */
rhodes_status rhodes_model_start(const rhodes_model* model, void* x);

/* How a solve ended. Those from RHODES_ENDING_NOT_FINITE on come with RHODES_SOLVE_FAILED. */
enum {
  RHODES_ENDING_REACHED = 0,
  RHODES_ENDING_EVENT = 1,
  RHODES_ENDING_STEADY = 2,
  RHODES_ENDING_CANCELLED = 3, /* Bad input, the callback or the device cut it short. */
  RHODES_ENDING_NOT_FINITE = 4,
  RHODES_ENDING_STEP_TOO_SMALL = 5,
  RHODES_ENDING_TOO_MANY_STEPS = 6,
  RHODES_ENDING_UNSTABLE = 7,
  RHODES_ENDING_EVENTS_ACCUMULATE = 8,
  RHODES_ENDING_UNRESOLVED = 9,
  RHODES_ENDING_BELOW_ATOL = 10
};

typedef struct {
  double time; /* Of x. It is t1, unless the solve was ended by an event, rest or failure. */
  int64_t ending;
  int64_t saves; /* How many were made. */
  int64_t steps; /* This and the rest are 0 after a failure. */
  int64_t rejections;
  int64_t evaluations;
  int64_t events;
  int64_t reserved[9]; /* Zeros, which later releases may use. */
} rhodes_result;

/* Integrates x in place, and waits. At each of `count` times, in host memory, it writes a state to
 * `saves`. x and `saves` may be the host's memory or the context's; `result` may be NULL. After
 * RHODES_SOLVE_FAILED, x is the last good state. */
rhodes_status rhodes_solve(rhodes_model* model, void* x, double t0, double t1,
                           const char* const* options, int64_t count, const double* times,
                           void* saves, rhodes_result* result);

/* What a sweep varies: a parameter, a field's start, "noise", "seed", "weight" or "delay". */
typedef struct {
  const char* name;
  const double* values; /* In host memory, row after row. */
  int64_t rows;
  int64_t width; /* 1, or in each row a value for each node, edge or cell. */
} rhodes_axis;

/* Integrates the states of `members`, which lie one after another in x, in place, and waits. There
 * is a member for each combination of the axes' rows, with the last axis varying fastest, times the
 * option "repeats"; `members` must be that number. With neither, it may be any.
 *
 * x and `saves` may be the host's memory or the context's. `saves` gets `count` states for
 * each member, which are NaN after its end. `results` has room for all members, or is NULL; their
 * `evaluations` are 0. If any fail, each keeps its last good state, and the status is
 * RHODES_MEMBER_FAILED. */
rhodes_status rhodes_sweep(rhodes_model* model, int64_t members, void* x, double t0, double t1,
                           int64_t axis_count, const rhodes_axis* axes, const char* const* options,
                           int64_t count, const double* times, void* saves, rhodes_result* results);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*) */

#endif
