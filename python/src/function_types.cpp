// Completes nanobind's functions with what `ndfuse._functions` defines. nanobind has no hook for
// that, so this sets two fields that the objects publish as members. The types are this module's
// alone, as it has a nanobind domain of its own.
#include <span>
#include <string_view>
#include <utility>

#include "slots.hpp"

namespace ndfuse::python {
namespace {

/// The field behind a read-only member of the object's type.
template <class T>
T& field(nb::handle object, std::string_view name) {
  const auto* member = static_cast<PyMemberDef*>(nb::type_get_slot(object.type(), Py_tp_members));
  while (member->name != nullptr && member->name != name) ++member;
  if (member->name == nullptr) throw nb::attribute_error(std::string(name).c_str());
  return *reinterpret_cast<T*>(reinterpret_cast<char*>(object.ptr()) + member->offset);
}

void extend(nb::handle type) {
  const auto additions = nb::cast<nb::dict>(
      nb::module_::import_("ndfuse._functions").attr("additions")(type.attr("__dict__")));
  auto& flags = field<unsigned long>(type, "__flags__");
  const unsigned long immutable = flags & Py_TPFLAGS_IMMUTABLETYPE;
  flags &= ~immutable;
  for (const auto [name, value] : additions) nb::setattr(type, name, value);
  flags |= immutable;
}

/// Replaces nanobind's list of overloads, if there are plainer words for what was wrong.
void reword_error(PyObject* function, PyObject* const* args, std::size_t flags,
                  PyObject* names) noexcept {
  if (PyErr_Occurred() != PyExc_TypeError) return;
  const nb::object error = nb::steal(PyErr_GetRaisedException());
  try {
    const std::string text = nb::str(error).c_str();
    if (text.find("incompatible function arguments") != std::string::npos) {
      const nb::handle keywords = names != nullptr ? names : Py_None;
      const std::size_t count =
          (flags & ~PY_VECTORCALL_ARGUMENTS_OFFSET) + (names != nullptr ? nb::len(names) : 0);
      nb::list types;
      for (const nb::handle argument : std::span(args, count)) types.append(argument.type());
      const nb::object complaint =
          nb::module_::import_("ndfuse._signatures")
              .attr("complaint")(nb::handle(function), nb::tuple(types), keywords);
      if (!complaint.is_none()) error.attr("args") = nb::make_tuple(complaint);
    }
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the first message stands
  }
  PyErr_SetRaisedException(Py_NewRef(error.ptr()));
}

/// nanobind has a few ways to call a function. Each gets a `call` of its own, which costs no
/// search.
std::array<vectorcallfunc, 8> ways = {};

template <std::size_t way>
PyObject* call(PyObject* function, PyObject* const* args, std::size_t flags,
               PyObject* names) noexcept {
  PyObject* const result = ways[way](function, args, flags, names);
  if (result == nullptr) reword_error(function, args, flags, names);
  return result;
}

constexpr std::array<vectorcallfunc, 8> calls = {call<0>, call<1>, call<2>, call<3>,
                                                 call<4>, call<5>, call<6>, call<7>};

void intercept(nb::handle function) {
  auto& entry = field<vectorcallfunc>(function, "__vectorcalloffset__");
  if (std::ranges::find(calls, entry) != calls.end()) return;
  const auto way = std::ranges::find_if(
      ways, [&](vectorcallfunc known) { return known == entry || known == nullptr; });
  *way = std::exchange(entry, calls.at(way - ways.begin()));
}

}  // namespace

void complete_functions(const std::vector<nb::module_>& modules) {
  const nb::object function = modules.at(0).attr("sum");
  const nb::object method = modules.at(0).attr("Array").attr("sum");
  const nb::object bound = method.attr("__get__")(function);
  std::vector<nb::handle> scopes(modules.begin(), modules.end());
  for (std::size_t i = 0; i < scopes.size(); ++i) {
    for (const nb::handle member : scopes[i].attr("__dict__").attr("values")()) {
      if (member.type().is(function.type()) || member.type().is(method.type())) intercept(member);
      else if (i < modules.size() && member.is_type()) scopes.push_back(member);
    }
  }
  for (const nb::handle example : {function, method, bound}) extend(example.type());
}

}  // namespace ndfuse::python
