// What the bindings share: arrays, cases and the interpreter's lock.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <optional>
#include <string>
#include <vector>

#include "verify/case.hpp"

namespace sfpusim::python {

namespace nb = nanobind;

/// A Case, and how many threads may run it.
struct Job {
  Case c;
  int threads = 0;
};

/// Runs `work` without the GIL. Its Threads stops it when a signal handler raises, and that exception is passed on.
void run_released(int threads, const std::function<void(const Threads&)>& work);

template <class Work>
auto released(int threads, Work work) {
  std::optional<decltype(work(Threads{}))> result;
  run_released(threads, [&](const Threads& host) { result = work(host); });
  return std::move(result).value();
}

/// Bytes that are not UTF-8, as in a file's name, are replaced.
nb::str to_str(const std::string& text);

void translate_errors();
void bind_arrays(nb::module_& module);
void bind_jobs(nb::module_& module);
void bind_commands(nb::module_& module);

}  // namespace sfpusim::python
