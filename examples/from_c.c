/* A model as text, a sweep of it, and the same equation as a C function. */
#include <rhodes.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static void check(rhodes_status status) {
  if (status == RHODES_OK) return;
  fprintf(stderr, "%s\n", rhodes_message());
  exit(1);
}

static int logistic(double t, const void* x, void* dxdt, void* stream, void* user) {
  const double y = *(const double*)x;
  *(double*)dxdt = *(const double*)user * y * (1 - y);
  (void)t;
  (void)stream;
  return 0;
}

int main(void) {
  const char* text =
      "[parameters]\n"
      "rate = 1\n"
      "[equations]\n"
      "y = 'rate * y * (1 - y)'\n";
  const char* options[] = {"method=dop853", "rtol=1e-10", NULL};
  double rate = 2;

  rhodes_context* any = NULL;
  rhodes_model* model = NULL;
  double y = 0.1;
  check(rhodes_context_create(RHODES_AUTO_DEVICE, &any));
  check(rhodes_model_create(any, RHODES_DOUBLE, text, NULL, &model));
  check(rhodes_model_set(model, "rate", &rate, 1));
  check(rhodes_solve(model, &y, 0, 1, options, 0, NULL, NULL, NULL));

  const double rates[] = {1, 2, 3};
  const rhodes_axis axis = {.name = "rate", .values = rates, .rows = 3, .width = 1};
  double ys[] = {0.1, 0.1, 0.1};
  check(rhodes_sweep(model, 3, ys, 0, 1, 1, &axis, options, 0, NULL, NULL, NULL));

  rhodes_model_destroy(model);
  rhodes_context_destroy(any);

  rhodes_context* cpu = NULL;
  double z = 0.1;
  check(rhodes_context_create(RHODES_CPU, &cpu));
  check(rhodes_callback_create(cpu, RHODES_DOUBLE, 1, logistic, &rate, &model));
  check(rhodes_solve(model, &z, 0, 1, options, 0, NULL, NULL, NULL));
  rhodes_model_destroy(model);
  rhodes_context_destroy(cpu);

  const double exact = 1 / (1 + 9 * exp(-rate));
  printf("text %.10f, callback %.10f, exact %.10f\n", y, z, exact);
  for (int k = 0; k < 3; ++k) {
    if (!(fabs(ys[k] - 1 / (1 + 9 * exp(-rates[k]))) < 1e-8)) return 1;
  }
  return fabs(y - exact) < 1e-8 && fabs(z - exact) < 1e-8 ? 0 : 1;
}
