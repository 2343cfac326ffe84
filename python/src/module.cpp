#include "ndfuse/context.hpp"
#include "slots.hpp"

namespace {

/// A module of the package, beside this one.
nb::module_ sibling(const char* name, const char* doc) {
  auto module = nb::borrow<nb::module_>(PyImport_AddModule(name));
  if (!module.is_valid()) throw nb::python_error();
  module.doc() = doc;
  return module;
}

}  // namespace

NB_MODULE(_core, module) {
  using namespace ndfuse::python;
  // Arrays that the application leaves alive at exit are its own affair.
  nb::set_leak_warnings(false);
  module.attr("__version__") = ndfuse::to_string(ndfuse::version());
  ndfuse::detail::set_long_work_hook(MaybeWithoutGil::release_now);
  bind_errors();
  bind_dtypes(module);
  ArrayClass array = make_array_type(module);
  make_scalar_types(module);
  bind_dispatchers(module);
  bind_array(module, array);
  bind_methods(array);
  bind_pickling(array);
  bind_protocols(module, array);
  bind_indexing(module);
  bind_elementwise(module);
  bind_math(module);
  bind_dlpack(module, array);
  bind_creation(module);
  bind_manipulation(module);
  bind_reductions(module);
  bind_joining(module);
  bind_splitting(module);
  bind_sorting(module);
  bind_cumulative(module);
  bind_statistics(module);
  bind_comparison(module);
  bind_products(module);
  bind_type_info(module);
  bind_compression(module);
  bind_shape_info(module, array);
  bind_autodiff(module);
  bind_evaluation(module);
  bind_diagnostics(module);
  bind_context(module);
  bind_environment(module);

  nb::module_ cuda =
      sibling("ndfuse.cuda", "GPUs, their streams, and the application's own kernels.");
  bind_cuda(cuda);
  nb::module_ fft = sibling("ndfuse.fft", "Discrete Fourier transforms.");
  bind_fft(fft);
  nb::module_ blas = sibling("ndfuse.blas", "BLAS on arrays of any strides, writing in place.");
  bind_blas(blas);
  nb::module_ linalg = sibling("ndfuse.linalg", "Dense linear algebra on stacks of matrices.");
  bind_linalg(linalg);
  for (const char* name : {"matmul", "matrix_transpose", "tensordot", "vecdot"})
    linalg.attr(name) = module.attr(name);
  linalg.attr("LinAlgError") = nb::module_::import_("ndfuse._errors").attr("LinAlgError");
  nb::module_ random = sibling("ndfuse.random", "Counter-based random numbers, whose draws fuse.");
  bind_random(random);
  nb::module_ nn = sibling("ndfuse.nn", "The operations of neural networks, and their optimisers.");
  bind_nn(nn);
  bind_optimizers(nn);
  nn.attr("tanh") = module.attr("tanh");
  nb::module_ sparse =
      sibling("ndfuse.sparse", "Sparse matrices, and direct and iterative solvers.");
  bind_sparse(sparse);
  bind_io(module, sparse);
  nb::module_ special =
      sibling("ndfuse.special", "Special functions, which fuse like any other op.");
  bind_ops(special, "special");
  find_quick_forms(module);
  complete_functions({module, blas, cuda, fft, linalg, nn, random, sparse, special});
}
