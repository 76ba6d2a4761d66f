#include "python/native/bridge.hpp"

#include <chrono>
#include <thread>

#include "base/error.hpp"
#include "base/float_mode.hpp"
#include "base/simd.hpp"
#include "base/version.hpp"

namespace sfpusim::python {

void run_released(int threads, const std::function<void(const Threads&)>& work) {
  using Clock = std::chrono::steady_clock;
  // Taking the GIL can mean waiting for another Python thread, so it is done only now and then.
  constexpr std::chrono::milliseconds interval(50);
  std::optional<nb::python_error> interruption;
  Threads host{.count = threads};
  host.cancelled = [&, caller = std::this_thread::get_id(), polled = Clock::now()]() mutable {
    if (std::this_thread::get_id() != caller) return false;
    if (!interruption && Clock::now() - polled >= interval) {
      const nb::gil_scoped_acquire held;
      if (PyErr_CheckSignals() != 0) interruption.emplace();
      polled = Clock::now();
    }
    return interruption.has_value();
  };
  try {
    const nb::gil_scoped_release free;
    const DefaultFloatMode mode;
    simd_target();
    work(host);
  } catch (const Error&) {
    if (!interruption) throw;
  }
  if (interruption) throw std::move(*interruption);
}

nb::str to_str(const std::string& text) {
  return nb::steal<nb::str>(PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "replace"));
}

void translate_errors() {
  nb::register_exception_translator([](const std::exception_ptr& thrown, void* /*payload*/) {
    try {
      std::rethrow_exception(thrown);
    } catch (const Error& error) {
      const char* type = error.kind() == ErrorKind::usage         ? "UsageError"
                         : error.kind() == ErrorKind::unsupported ? "UnsupportedError"
                                                                  : "InputError";
      PyErr_SetObject(nb::module_::import_("sfpusim.errors").attr(type).ptr(), to_str(error.what()).ptr());
    }
  });
}

}  // namespace sfpusim::python

// NOLINTNEXTLINE(performance-unnecessary-value-param)
NB_MODULE(_native, module) {
  using namespace sfpusim::python;
  module.attr("version") = std::string(sfpusim::version());
  translate_errors();
  bind_arrays(module);
  bind_jobs(module);
  bind_commands(module);
}
