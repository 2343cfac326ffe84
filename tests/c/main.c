/* Usage: ndfuse_c_tests TEST */
#include "check.h"

static ndf_array* results[2000];
static int result_count;

void check(int holds, const char* text, const char* file, int line) {
  if (holds) return;
  fprintf(stderr, "%s:%d: %s\nlast error: %s\n", file, line, text, ndf_last_error());
  exit(1);
}

ndf_array** result(void) { return &results[result_count++]; }
ndf_array* back(int distance) { return results[result_count - 1 - distance]; }

ndf_array* matrix(int64_t rows, const double* values, int32_t count) {
  const int64_t shape[] = {rows ? rows : count, rows ? count / rows : 1};
  OK(ndf_from_host(values, count * sizeof *values, NDF_FLOAT64, shape, rows ? 2 : 1, NULL,
                   result()));
  return back(0);
}

ndf_array* integers(const int64_t* values, int32_t count) {
  OK(ndf_from_host(values, count * sizeof *values, NDF_INT64, DIMS(count), NULL, result()));
  return back(0);
}

ndf_array* integer(int64_t value) {
  OK(ndf_scalar_int(value, result()));
  return back(0);
}

ndf_array_info described(const ndf_array* x) {
  ndf_array_info info = {.struct_size = sizeof info};
  OK(ndf_array_describe(x, &info));
  return info;
}

int holds(const ndf_array* x, const double* values, int32_t count) {
  double found[16];
  OK(ndf_to_host(x, NDF_FLOAT64, found, count * sizeof *found));
  for (int32_t i = 0; i < count; ++i) {
    if (!(fabs(found[i] - values[i]) < 1e-9)) return 0;
  }
  return 1;
}

int main(int argc, char** argv) {
  const struct {
    const char* name;
    void (*run)(void);
  } tests[] = {{"errors", test_errors}, {"arrays", test_arrays},   {"views", test_views},
               {"ops", test_ops},       {"memory", test_memory},   {"contexts", test_contexts},
               {"files", test_files},   {"dense", test_dense},     {"sparse", test_sparse},
               {"jit", test_jit},       {"modules", test_modules}, {"full", test_full}};
  size_t chosen = 0;
  CHECK(argc == 2);
  while (strcmp(tests[chosen].name, argv[1]) != 0) CHECK(++chosen < sizeof tests / sizeof *tests);
  tests[chosen].run();

  ndf_context* root = NULL;
  ndf_memory_info memory = {.struct_size = sizeof memory};
  while (result_count > 0) ndf_array_free(results[--result_count]);
  OK(ndf_env(&root));
  OK(ndf_context_memory(root, "cpu", &memory));
  CHECK(memory.in_use == 0);
  ndf_context_free(root);
  return 0;
}
