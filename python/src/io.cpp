#include "ndfuse/io.hpp"

#include <nanobind/stl/filesystem.h>

#include "bindings.hpp"

namespace ndfuse::python {

void bind_io(nb::module_& module) {
  module.def("load", load, "path"_a, WithoutGil(),
             "Reads a .npy file, or a table of numbers (.csv, .tsv or .txt, gzipped or not).");
  module.def(
      "save",
      [](const std::filesystem::path& path, ArrayLike x) {
        const Array values = x.array();
        const nb::gil_scoped_release unlocked;
        save(path, values);
      },
      "path"_a, "x"_a,
      "Writes a .npy file. An existing file is replaced only once the new one is complete.");
}

}  // namespace ndfuse::python
