// The optimisers of `ndfuse.nn`.
#include <nanobind/stl/pair.h>

#include "define.hpp"
#include "ndfuse/nn_optimizers.hpp"

namespace ndfuse::python {
namespace {

using nn::Optimizer;

// It works on a copy, so that no other thread sees the optimiser change without the GIL.
nb::object update(Optimizer& self, nb::handle params, nb::handle grads) {
  const nb::object step =
      nb::cpp_function([&](const std::vector<Array>& values, const std::vector<Array>& slopes) {
        Optimizer next = self;
        std::vector<Array> updated;
        {
          const GilRelease unlocked;
          updated = next.update(values, slopes);
        }
        self = std::move(next);
        return updated;
      });
  return nb::module_::import_("ndfuse._trees").attr("map_pairs")(step, params, grads);
}

}  // namespace

void bind_optimizers(nb::module_& module) {
  nb::class_<Optimizer>(module, "Optimizer",
                        "Made by `sgd`, `adagrad`, `rmsprop`, `adam` and `adamw`.")
      .def(
          "update", update, "params"_a, "grads"_a,
          nb::sig("def update(self, params: typing.Any, grads: typing.Any) -> typing.Any"),
          "The next parameters. Both arguments are arrays, or lists or dicts of them, of one form.")
      .def_rw("lr", &Optimizer::lr, "The learning rate, which may be changed between steps.")
      .def_rw("steps", &Optimizer::steps, "The number of updates so far.")
      .def_prop_rw(
          "state", [](const Optimizer& self) { return Arrays{self.state}; },
          [](Optimizer& self, const Converted<std::vector<Array>>::Given& given) {
            std::vector<Array> state = Converted<std::vector<Array>>(given).value;
            for (Array& x : state) x = copy(x);
            self.state = std::move(state);
          },
          "The running averages or sums of each parameter in turn.")
      .def("__copy__", [](const Optimizer& self) { return self; })
      .def("__deepcopy__", [](const Optimizer& self, nb::handle /*memo*/) { return self; });
  module.def(
      "sgd",
      [](double lr, double momentum, double decay, bool nesterov) {
        return nn::sgd({lr, momentum, decay, nesterov});
      },
      "lr"_a = 1e-3, "momentum"_a = 0.0, nb::kw_only(), "weight_decay"_a = 0.0,
      "nesterov"_a = false, "Stochastic gradient descent.");
  module.def(
      "adagrad", [](double lr, double decay, double eps) { return nn::adagrad({lr, decay, eps}); },
      "lr"_a = 1e-2, nb::kw_only(), "weight_decay"_a = 0.0, "eps"_a = 1e-10,
      "AdaGrad, which divides each gradient by the root of the sum of its squares so far.");
  module.def(
      "rmsprop",
      [](double lr, double alpha, double eps, double decay, double momentum) {
        return nn::rmsprop({lr, alpha, eps, decay, momentum});
      },
      "lr"_a = 1e-2, "alpha"_a = 0.99, "eps"_a = 1e-8, "weight_decay"_a = 0.0, "momentum"_a = 0.0,
      "RMSProp, which divides each gradient by the root of its running mean square.");
  for (const bool is_decoupled : {false, true}) {
    module.def(
        is_decoupled ? "adamw" : "adam",
        [make = is_decoupled ? nn::adamw : nn::adam](double lr, std::pair<double, double> betas,
                                                     double eps, double decay) {
          return make({lr, betas, eps, decay});
        },
        "lr"_a = 1e-3, "betas"_a = std::pair(0.9, 0.999), "eps"_a = 1e-8,
        "weight_decay"_a = is_decoupled ? 0.01 : 0.0,
        is_decoupled ? "AdamW, whose weight decay shrinks the parameters directly."
                     : "Adam, whose weight decay is added to the gradient.");
  }
}

}  // namespace ndfuse::python
