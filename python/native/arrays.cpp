// Arrays to and from NumPy, and .pt files through PyTorch.
#include <nanobind/ndarray.h>

#include "base/error.hpp"
#include "io/tensor_file.hpp"
#include "python/native/bridge.hpp"

namespace sfpusim::python {
namespace {

template <class T>
using Contiguous = nb::ndarray<const T, nb::c_contig, nb::device::cpu>;

Array from_words(const Shape& shape, Element element, const Contiguous<uint32_t>& words) {
  return {shape, element, Words(words.data(), words.data() + words.size())};
}

Array from_doubles(const Shape& shape, const Contiguous<double>& values) {
  return {shape, Doubles(values.data(), values.data() + values.size())};
}

nb::bytearray storage(const Array& array) {
  const auto bytes =
      array.element() == Element::float64 ? std::as_bytes(array.doubles()) : std::as_bytes(array.words());
  return nb::bytearray(bytes.data(), bytes.size());
}

Array read_torch_file(std::string_view bytes, std::string_view member) {
  const nb::gil_scoped_acquire held;
  try {
    return nb::cast<Array>(nb::module_::import_("sfpusim._arrays")
                               .attr("load_torch_file")(nb::bytes(bytes.data(), bytes.size()), std::string(member)));
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_Exception)) throw;
    fail(ErrorKind::input, "{}", nb::str(error.value()).c_str());
  }
}

}  // namespace

void bind_arrays(nb::module_& module) {
  nb::enum_<Element> elements(module, "Element");
  for (const Element element :
       {Element::float64, Element::float32, Element::bfloat16, Element::int32, Element::uint32, Element::uint16}) {
    elements.value(std::string(name(element)).c_str(), element);
  }
  nb::class_<Array>(module, "Array")
      .def_static("from_words", from_words)
      .def_static("from_doubles", from_doubles)
      .def_prop_ro("shape", &Array::shape)
      .def_prop_ro("element", &Array::element)
      .def("storage", storage);
  set_torch_reader(read_torch_file);
}

}  // namespace sfpusim::python
