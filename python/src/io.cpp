#include "ndfuse/io.hpp"

#include <nanobind/stl/filesystem.h>

#include "bindings.hpp"

namespace ndfuse::python {

void bind_io(nb::module_& module) {
  module.def("load", load, "path"_a, WithoutGil(),
             nb::sig("def load(path: ndfuse._typing.PathLike) -> Array"),
             "Reads a .npy file, or a table of numbers (.csv, .tsv or .txt, gzipped or not).");
  module.def(
      "save",
      [](const std::filesystem::path& path, ArrayLike x) {
        const Array values = x.array();
        const nb::gil_scoped_release unlocked;
        save(path, values);
      },
      "path"_a, "x"_a,
      nb::sig("def save(path: ndfuse._typing.PathLike, x: ndfuse._typing.ArrayLike) -> None"),
      "Writes a .npy file. An existing file is replaced only once the new one is complete.");
  module.def("save_trace", save_trace, "path"_a, "profile"_a, WithoutGil(),
             nb::sig("def save_trace(path: ndfuse._typing.PathLike, profile: Profile) -> None"),
             "Writes a profile as JSON for Perfetto and chrome://tracing.");
}

}  // namespace ndfuse::python
