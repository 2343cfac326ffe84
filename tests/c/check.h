/* What the tests of the C interface share. A failed check ends the program. */
#ifndef NDFUSE_TESTS_CHECK_H
#define NDFUSE_TESTS_CHECK_H

#include <math.h>
#include <ndfuse.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) check((condition), #condition, __FILE__, __LINE__)
#define OK(call) CHECK((call) == NDF_OK)
#define FAILS(call, status, words) \
  CHECK((call) == (status) && strstr(ndf_last_error(), words) != NULL)

#define LIST(type, ...) \
  (const type[]){__VA_ARGS__}, (int32_t)(sizeof((const type[]){__VA_ARGS__}) / sizeof(type))
#define DIMS(...) LIST(int64_t, __VA_ARGS__)
#define VECTOR(...) matrix(0, LIST(double, __VA_ARGS__))
#define MATRIX(rows, ...) matrix(rows, LIST(double, __VA_ARGS__))
#define HOLDS(x, ...) CHECK(holds(x, LIST(double, __VA_ARGS__)))

void check(int holds, const char* text, const char* file, int line);
/* A place for a result, which is freed when the test ends. */
ndf_array** result(void);
/* What was put in the place that many before the newest. */
ndf_array* back(int distance);
/* With no rows, a vector. */
ndf_array* matrix(int64_t rows, const double* values, int32_t count);
ndf_array* integers(const int64_t* values, int32_t count);
ndf_array* integer(int64_t value);
ndf_array_info described(const ndf_array* x);
int holds(const ndf_array* x, const double* values, int32_t count);

void test_errors(void);
void test_arrays(void);
void test_views(void);
void test_ops(void);
void test_memory(void);
void test_contexts(void);
void test_files(void);
void test_dense(void);
void test_sparse(void);
void test_jit(void);
void test_modules(void);
void test_full(void);

#endif
