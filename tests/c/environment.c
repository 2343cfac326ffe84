/* Errors, contexts and files. */
#include <errno.h>
#include <pthread.h>
#include <setjmp.h>

#include "check.h"

static void jump(ndf_status status, const char* message, void* place) {
  CHECK(status == NDF_ERROR_NULL && strcmp(message, "ndf_unary: an argument is null") == 0);
  longjmp(*(jmp_buf*)place, 1);
}

static void* fail_elsewhere(void* unused) {
  CHECK(*ndf_last_error() == 0);
  FAILS(ndf_context_exit(), NDF_ERROR_ARGUMENT, "no context");
  return unused;
}

static void test_struct_sizes(const ndf_array* x) {
  struct {
    ndf_create_options known;
    int64_t newer;
  } options = {{.struct_size = sizeof options, .dtype = NDF_INT8}, 0};
  OK(ndf_copy(x, &options.known, result()));
  CHECK(described(back(0)).dtype == NDF_INT8);
  options.newer = 1;
  FAILS(ndf_copy(x, &options.known, result()), NDF_ERROR_ARGUMENT, "newer");
  options.known.struct_size = offsetof(ndf_create_options, dtype);
  OK(ndf_copy(x, &options.known, result()));
  CHECK(described(back(0)).dtype == NDF_FLOAT64);
  options.known.struct_size = 0;
  FAILS(ndf_copy(x, &options.known, result()), NDF_ERROR_ARGUMENT, "struct_size");

  ndf_array_info older = {.struct_size = offsetof(ndf_array_info, size), .size = -5};
  OK(ndf_array_describe(x, &older));
  CHECK(older.ndim == 1 && older.size == -5);
}

void test_errors(void) {
  static jmp_buf place;
  const ndf_array *two = VECTOR(1, 2), *three = VECTOR(1, 2, 3);
  ndf_array* out = back(0);
  pthread_t thread;
  CHECK(strcmp(ndf_status_string(NDF_ERROR_SHAPE), "NDF_ERROR_SHAPE") == 0);
  CHECK(strcmp(ndf_status_string(NDF_ERROR_INTERNAL), "NDF_ERROR_INTERNAL") == 0);
  CHECK(strcmp(ndf_status_string(-1), "unknown status") == 0);
  CHECK(strcmp(ndf_status_string(INT32_MAX), "unknown status") == 0);
  CHECK(strchr(ndf_version(), '.') != NULL);

  FAILS(ndf_binary(NDF_OP_add, two, three, &out), NDF_ERROR_SHAPE, "(3,)");
  CHECK(out == NULL);
  CHECK(pthread_create(&thread, NULL, fail_elsewhere, NULL) == 0 &&
        pthread_join(thread, NULL) == 0);
  CHECK(strstr(ndf_last_error(), "(3,)") != NULL);
  FAILS(ndf_unary(NDF_OP_bitwise_invert, two, &out), NDF_ERROR_DTYPE, "float64");
  FAILS(ndf_flip(two, DIMS(1), &out), NDF_ERROR_AXIS, "axis");
  FAILS(ndf_unary(256, two, &out), NDF_ERROR_ARGUMENT, "256 is not a valid ndf_op");
  FAILS(ndf_unary(NDF_OP_add, two, &out), NDF_ERROR_ARGUMENT, "add");
  FAILS(ndf_astype(two, 0, &out), NDF_ERROR_ARGUMENT, "ndf_dtype");
  FAILS(ndf_zeros((const int64_t[]){1}, -1, NULL, &out), NDF_ERROR_ARGUMENT, "-1 items");
  FAILS(ndf_zeros((const int64_t[]){1}, INT32_MAX, NULL, &out), NDF_ERROR_SHAPE, "rank");
  test_struct_sizes(two);

  OK(ndf_set_error_callback(jump, &place));
  if (setjmp(place) == 0) {
    ndf_unary(NDF_OP_exp, NULL, result());
    CHECK(!"the callback has run");
  }
  OK(ndf_set_error_callback(NULL, NULL));
  FAILS(ndf_unary(NDF_OP_exp, two, NULL), NDF_ERROR_NULL, "null");
}

static void count_errors(int32_t level, const char* message, void* count) {
  *(int*)count += level == 1 && strstr(message, "axis") != NULL;
}

static void test_settings(ndf_context* context) {
  int64_t value = 0;
  for (ndf_setting setting = NDF_MAX_PRIMARY_MEMORY; setting <= NDF_LOG_LEVEL; ++setting) {
    OK(ndf_context_set(context, setting, 1));
    OK(ndf_context_get(context, setting, &value));
    CHECK(value == 1);
    FAILS(ndf_context_set(context, setting, -2), NDF_ERROR_ARGUMENT, "-2");
  }
  OK(ndf_context_set(context, NDF_MAX_PRIMARY_MEMORY, NDF_NO_LIMIT));
  OK(ndf_context_get(context, NDF_MAX_PRIMARY_MEMORY, &value));
  CHECK(value == NDF_NO_LIMIT);
  OK(ndf_context_set(context, NDF_VERBOSE, 0));
}

void test_contexts(void) {
  ndf_context *root = NULL, *context = NULL;
  ndf_memory_info memory = {.struct_size = sizeof memory};
  ndf_error_info error = {.struct_size = sizeof error};
  const char* text = NULL;
  int logged = 0;
  OK(ndf_context_current(&root));
  OK(ndf_context_child(root, &context));
  test_settings(context);
  OK(ndf_context_set_default_device(context, "cpu"));
  OK(ndf_context_default_device(context, &text));
  CHECK(strcmp(text, "cpu") == 0);
  OK(ndf_context_set_device_limit(context, "cpu", 1000000));
  OK(ndf_context_enter(context));

  OK(ndf_empty(DIMS(100000), NULL, result()));
  FAILS(ndf_empty(DIMS(100000), NULL, result()), NDF_ERROR_MEMORY_LIMIT, "800000 bytes");
  OK(ndf_last_error_info(&error));
  CHECK(error.requested >= 800000 && error.allowed == 1000000 && error.pivot == -1);
  OK(ndf_context_reset_device_peak(context, "cpu"));
  OK(ndf_context_memory(context, "cpu", &memory));
  CHECK(memory.in_use >= 800000 && memory.peak == memory.in_use && memory.limit == 1000000);

  const ndf_array* x = VECTOR(-1);
  FAILS(ndf_unary(NDF_OP_sqrt, x, result()), NDF_ERROR_NON_FINITE, "sqrt");
  OK(ndf_context_cancel(context));
  FAILS(ndf_unary(NDF_OP_exp, x, result()), NDF_ERROR_CANCELLED, "cancel");
  OK(ndf_set_log_sink(count_errors, &logged));
  FAILS(ndf_flip(x, DIMS(1), result()), NDF_ERROR_AXIS, "axis");
  OK(ndf_set_log_sink(NULL, NULL));
  CHECK(logged == 1);
  OK(ndf_context_profile(context, &text));
  CHECK(strstr(text, "sqrt") != NULL);
  OK(ndf_context_leak_report(context, &text));
  CHECK(strstr(text, "(100000,)") != NULL);

  OK(ndf_context_exit());
  OK(ndf_empty(DIMS(100000), NULL, result()));
  OK(ndf_trim());
  ndf_context_free(context);
  ndf_context_free(root);
}

static void test_archives(const ndf_array* x) {
  ndf_archive* archive = NULL;
  const char* const* names = NULL;
  int64_t count = 0;
  OK(ndf_archive_new(&archive));
  OK(ndf_archive_add(archive, "x", x));
  OK(ndf_archive_add(archive, "größe", VECTOR(7)));
  OK(ndf_archive_save("both.npz", archive, NULL));
  ndf_archive_free(archive);
  OK(ndf_archive_load("both.npz", NULL, &archive));
  OK(ndf_archive_names(archive, &names, &count));
  CHECK(count == 2 && strcmp(names[1], "größe") == 0);
  OK(ndf_archive_at(archive, names[1], result()));
  HOLDS(back(0), 7);
  FAILS(ndf_archive_at(archive, "y", result()), NDF_ERROR_INDEXING, "y");
  ndf_archive_free(archive);
}

static void test_tables(void) {
  const ndf_csv_options second = {.struct_size = sizeof second,
                                  .column_names = (const char*[]){"b"},
                                  .column_count = 1,
                                  .decimal = ','};
  const char* const* names = NULL;
  int64_t count = 0;
  FILE* file = fopen("table.csv", "w");
  CHECK(file != NULL && fputs("a;b\nx;2,5\ny;4\n", file) >= 0 && fclose(file) == 0);
  OK(ndf_read_csv("table.csv", &second, result(), &names, &count));
  CHECK(count == 1 && strcmp(names[0], "b") == 0);
  HOLDS(back(0), 2.5, 4);
  FAILS(ndf_load("table.csv", NULL, result()), NDF_ERROR_FORMAT, "table.csv");

  const ndf_csv_options marked = {.struct_size = sizeof marked,
                                  .na_values = (const char*[]){"***"},
                                  .na_value_count = 1,
                                  .skipfooter = 1,
                                  .encoding = "cp1252"};
  file = fopen("table.csv", "w");
  CHECK(file != NULL && fputs("T\xb0\n***\n4\nEnd\n", file) >= 0 && fclose(file) == 0);
  OK(ndf_read_csv("table.csv", &marked, result(), &names, &count));
  CHECK(count == 1 && strcmp(names[0], "T\xc2\xb0") == 0);
}

void test_files(void) {
  const ndf_file_options mapped = {.struct_size = sizeof mapped, .format = "npy", .mmap_mode = 'r'};
  ndf_error_info error = {.struct_size = sizeof error};
  ndf_sparse* sparse = NULL;
  const ndf_array* x = MATRIX(2, 1, 0, 3, 4);
  OK(ndf_save("x.data", x, &mapped));
  OK(ndf_load("x.data", &mapped, result()));
  HOLDS(back(0), 1, 0, 3, 4);
  CHECK(described(back(0)).is_read_only);
  FAILS(ndf_load("missing.npy", NULL, result()), NDF_ERROR_FILE, "missing.npy");
  OK(ndf_last_error_info(&error));
  CHECK(error.error_number == ENOENT);

  OK(ndf_sparse_from_dense(NDF_CSR, x, &sparse));
  OK(ndf_sparse_save("x.mtx", sparse, NULL));
  ndf_sparse_free(sparse);
  OK(ndf_sparse_load("x.mtx", NULL, &sparse));
  OK(ndf_sparse_toarray(sparse, result()));
  HOLDS(back(0), 1, 0, 3, 4);
  ndf_sparse_free(sparse);
  test_archives(x);
  test_tables();
}
