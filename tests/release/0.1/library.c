/* The C library, declared as a caller in another language does: this holds its binary interface. */
#include <math.h>
#include <stdint.h>
#include <stdio.h>

const char* rhodes_message(void);
int rhodes_context_create(int device, void** made);
void rhodes_context_destroy(void* context);
int rhodes_cholesky(void* context, int precision, int order, int64_t count, int64_t n,
                    const void* k, void* l, int* statuses);
int rhodes_network_create(void* context, int precision, const char* model, int64_t nodes,
                          int64_t edges, const int32_t* sources, const int32_t* targets,
                          const double* weights, const char* const* options, void** made);
int rhodes_model_set(void* model, const char* name, const double* values, int64_t count);
void rhodes_model_destroy(void* model);

struct result {
  double time;
  int64_t ending, saves, steps, rejections, evaluations, events, reserved[9];
  int64_t past_the_end;
};
int rhodes_solve(void* model, void* x, double t0, double t1, const char* const* options,
                 int64_t count, const double* times, void* saves, struct result* result);

#define EXPECT(holds) \
  if (!(holds)) return fprintf(stderr, "not so: %s (%s)\n", #holds, rhodes_message()), 1

int main(void) {
  void* cpu = NULL;
  EXPECT(rhodes_context_create(1, &cpu) == 0);

  float k[] = {4, 2, 2, 5, 1, 2, 2, 1};
  int statuses[2];
  EXPECT(rhodes_cholesky(cpu, 4, 1, 2, 2, k, k, statuses) == 0);
  EXPECT(k[1] == 1 && k[2] == 0 && statuses[0] == 0 && statuses[1] == 2);

  const int32_t ends[] = {0, 1};
  const char* graph[] = {"directed=false", NULL};
  void* model = NULL;
  EXPECT(rhodes_network_create(cpu, 8, "diffusion", 2, 1, ends, ends + 1, NULL, graph, &model) ==
         0);
  const double half = 0.5;
  EXPECT(rhodes_model_set(model, "diffusivity", &half, 1) == 0);
  EXPECT(rhodes_model_set(model, "unknown", &half, 1) == 1);

  const char* options[] = {"method=rk4", "dt=0.01", NULL};
  double x[] = {1, 0};
  double saved[2];
  struct result result = {.past_the_end = 7};
  EXPECT(rhodes_solve(model, x, 0, 1, options, 1, &half, saved, &result) == 0);
  EXPECT(fabs(x[0] - x[1] - exp(-1)) < 1e-9 && fabs(saved[0] - saved[1] - exp(-0.5)) < 1e-9);
  EXPECT(result.time == 1 && result.ending == 0 && result.saves == 1 && result.steps == 100);
  EXPECT(result.past_the_end == 7);
  rhodes_model_destroy(model);
  rhodes_context_destroy(cpu);
  return 0;
}
