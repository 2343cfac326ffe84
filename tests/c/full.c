/* One use of each part of ndfuse_full.h, and of each kind of value that it passes. */
#include <ndfuse_full.h>

#include "check.h"

static ndf_array* kept(ndf_array* x) { return *result() = x; }

static void sorts_and_statistics(void) {
  ndf_array* x = MATRIX(2, 3, 1, 2, 0, 5, 4);
  OK(ndfuse_sort(x, NULL, result()));
  HOLDS(back(0), 1, 2, 3, 0, 4, 5);
  const ndfuse_sort_options_t down = {sizeof down, .axis = NDFUSE_INT(0), .descending = 1};
  OK(ndfuse_sort(x, &down, result()));
  HOLDS(back(0), 3, 5, 4, 0, 1, 2);
  ndfuse_top_k_result_t top;
  OK(ndfuse_top_k(x, 1, NULL, &top));
  HOLDS(kept(top.values), 3, 5);
  HOLDS(kept(top.indices), 0, 1);
  const ndfuse_reduce_options_t rows = {sizeof rows, .axis = NDFUSE_INTS(1)};
  OK(ndfuse_median(x, &rows, result()));
  HOLDS(back(0), 2, 4);
  ndf_array* pair = VECTOR(1, 2);
  OK(ndfuse_cumulative_sum(pair, NULL, result()));
  HOLDS(back(0), 1, 3);
  ndf_array* two = integer(2);
  OK(ndfuse_clip(x, NULL, two, result()));
  HOLDS(back(0), 2, 1, 2, 0, 2, 2);
  const ndfuse_pad_options_t edge = {sizeof edge, .mode = NDFUSE_PAD_MODE_EDGE};
  const ndfuse_int_pair_t widths[] = {{1, 0}};
  OK(ndfuse_pad(pair, (ndfuse_int_pair_list_t){widths, 1}, &edge, result()));
  HOLDS(back(0), 1, 1, 2);
  const ndfuse_pad_options_t wrong = {sizeof wrong, .mode = 99};
  FAILS(ndfuse_pad(pair, (ndfuse_int_pair_list_t){widths, 1}, &wrong, result()), NDF_ERROR_ARGUMENT,
        "ndfuse_pad_mode_t");
  CHECK(back(0) == NULL);
}

static void elements_and_parts(void) {
  ndf_array* x = MATRIX(2, 1, 2, 3, 4);
  double value = 0;
  OK(ndfuse_set_real(x, NDFUSE_INTS(1, 0), 7));
  OK(ndfuse_get_real(x, NDFUSE_INTS(-1, 0), &value));
  CHECK(value == 7);
  FAILS(ndfuse_get_real(x, NDFUSE_INTS(2, 0), &value), NDF_ERROR_INDEXING, "2");
  ndfuse_array_list_t rows;
  OK(ndfuse_unstack(x, NULL, &rows));
  CHECK(rows.count == 2);
  HOLDS(kept(rows.items[0]), 1, 2);
  HOLDS(kept(rows.items[1]), 7, 4);
  ndfuse_sub_arrays_t* columns = NULL;
  OK(ndfuse_subarrays(x, NDFUSE_INTS(0), &columns));
  OK(ndfuse_sub_arrays_at(columns, 1, result()));
  HOLDS(back(0), 2, 4);
  ndfuse_sub_arrays_free(columns);
  ndfuse_shape_info_t info;
  ndfuse_int_list_t words;
  OK(ndfuse_array_shape_info(x, &info));
  OK(ndfuse_shape_info_pack(&info, NDFUSE_OPTION_TABLE_CURRENT, &words));
  CHECK(info.dtype == NDF_FLOAT64 && words.count == 8 && words.items[7] == 'c');
  OK(ndfuse_compress(x, NULL, result()));
  HOLDS(back(0), 1, 2, 7, 4);
}

static void algebra_and_draws(void) {
  ndf_array* a = MATRIX(2, 2, 1, 4, 3);
  ndf_array* x = VECTOR(1, 1);
  const ndfuse_blas_trmv_options_t unit = {sizeof unit, .diag = NDFUSE_BLAS_DIAG_UNIT};
  OK(ndfuse_blas_trmv(a, x, &unit));
  HOLDS(x, 1, 5);
  const ndfuse_linalg_matrix_norm_or_real_t one = {.as_real = NDFUSE_REAL(1)};
  const ndfuse_linalg_matrix_norm_options_t norm = {sizeof norm, .ord = &one};
  OK(ndfuse_linalg_matrix_norm(a, &norm, result()));
  HOLDS(back(0), 6);
  ndfuse_random_generator_t* rng = NULL;
  const ndfuse_random_draw_options_t three = {sizeof three, .size = NDFUSE_INTS(3)};
  ndf_array *five = integer(5), *six = integer(6);
  OK(ndfuse_random_generator_new(1, 0, &rng));
  OK(ndfuse_random_generator_integers(rng, five, six, &three, result()));
  HOLDS(back(0), 5, 5, 5);
  ndfuse_random_generator_free(rng);
}

static ndf_status sum_of_squares(void* user, ndfuse_array_list_t arrays,
                                 ndfuse_loss_function_reply_t* reply) {
  ndf_array* total = NULL;
  if (user != NULL) return NDF_ERROR_RANGE;
  ndf_status status = ndfuse_linalg_dot(arrays.items[0], arrays.items[0], &total);
  if (status == NDF_OK) status = ndfuse_loss_function_return(reply, total);
  ndf_array_free(total);
  return status;
}

static void gradients(void) {
  ndf_array* x = VECTOR(1, 2);
  ndfuse_loss_function_t *loss = NULL, *failing = NULL;
  ndfuse_value_and_grad_t found;
  OK(ndfuse_loss_function_new(sum_of_squares, NULL, &loss));
  OK(ndfuse_value_and_grad(loss, NDFUSE_ARRAYS(x), &found));
  HOLDS(kept(found.value), 5);
  HOLDS(kept(found.gradients.items[0]), 2, 4);
  OK(ndfuse_loss_function_new(sum_of_squares, (void*)&loss, &failing));
  FAILS(ndfuse_value_and_grad(failing, NDFUSE_ARRAYS(x), &found), NDF_ERROR_RANGE, "callback");
  ndfuse_loss_function_free(loss);
  ndfuse_loss_function_free(failing);
  OK(ndf_profile_scope_enter("relu"));
  ndf_array* signs = VECTOR(-1, 1);
  OK(ndfuse_nn_relu(signs, result()));
  HOLDS(back(0), 0, 1);
  OK(ndf_profile_scope_exit());
  FAILS(ndf_profile_scope_exit(), NDF_ERROR_ARGUMENT, "no scope");
}

static void eigenvalues(void) {
  ndf_array* dense = MATRIX(2, 2, 1, 1, 2);
  ndf_sparse* a = NULL;
  ndfuse_linalg_eig_result_t found;
  const ndfuse_sparse_eigs_options_t one = {sizeof one, .k = NDFUSE_INT(1)};
  OK(ndfuse_sparse_csr_array(dense, &a));
  OK(ndfuse_sparse_eigsh(a, &one, &found));
  HOLDS(kept(found.eigenvalues), 3);
  kept(found.eigenvectors);
  ndf_sparse_free(a);
}

void test_full(void) {
  eigenvalues();
  sorts_and_statistics();
  elements_and_parts();
  algebra_and_draws();
  gradients();
}
