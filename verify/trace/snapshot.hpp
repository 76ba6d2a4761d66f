// What a trace keeps of one run.
#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include "verify/run.hpp"

namespace sfpusim::trace {

/// One tensor, in brief.
struct Fingerprint {
  std::string site;  ///< The launch that made it, or an input's name.
  std::string dtype;
  Shape shape;
  std::string digest;                ///< Of the row-major words, without padding.
  std::vector<std::string> samples;  ///< Each as text that tells its bits. See `sample_index`.
  double cycles_per_tile = 0;

  [[nodiscard]] bool same_values(const Fingerprint& other) const;
};

/// Where sample `n` of `count` lies among `size` elements. This is part of the file format.
size_t sample_index(size_t n, size_t count, size_t size);

struct Figure {
  std::string name;  ///< As in the JSON of `run`.
  double value = 0;
};

/// What a trace is of. A sweep's `launches` are stretches of its inputs. A program's are its ops, and its cycles are
/// totals.
enum class Subject : uint8_t { op, sweep, program };

constexpr std::string_view cycles_name(Subject of) { return of == Subject::program ? "cycles" : "cycles_per_tile"; }
constexpr std::string_view cycles_words(Subject of) { return of == Subject::program ? "cycles" : "cycles per tile"; }

struct Snapshot {
  Subject subject = Subject::op;
  bool passed = true;
  std::vector<Figure> metrics;  ///< Empty without a golden.
  double cycles_per_tile = 0;
  std::vector<std::string> diagnostics;        ///< Their kinds, sorted.
  std::map<std::string, std::string> kernels;  ///< The release that each op resolved to.
  std::map<std::string, std::string> tools;    ///< The versions of "ttnn" and the "compiler", and the "device".
  std::vector<Fingerprint> inputs;
  std::vector<Fingerprint> launches;
  Fingerprint output;

  /// NaN if there is none of that name.
  [[nodiscard]] double metric(std::string_view name) const;
};

struct ObservedRun {
  Result result;
  Snapshot snapshot;
};

ObservedRun observe(const Prepared& prepared, const Threads& host);

/// Fills `diagnostics`, `kernels` and `tools`.
void note_kernels(Snapshot& snapshot, const Case& c, const Op& op, const std::vector<Diagnostic>& diagnostics);

std::string digest_of(const Array& array);

}  // namespace sfpusim::trace
