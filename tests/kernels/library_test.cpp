#include <array>

#include "base/error.hpp"
#include "kernels/language/catalog.hpp"
#include "kernels/language/op.hpp"
#include "tests/support/catch.hpp"

namespace sfpusim {
namespace {

constexpr std::array dtypes{DType::bfloat16, DType::float32, DType::bfloat8_b,
                            DType::int32,    DType::uint32,  DType::uint16};

std::vector<OpSettings> settings_to_try(const CatalogEntry& entry) {
  std::vector<Release> releases = entry.releases;
  releases.emplace_back();
  std::vector<OpSettings> all;
  for (const Arch arch : entry.chips) {
    for (const Release release : releases) {
      all.push_back({.arch = arch, .release = release});
      if (entry.name == "logit") all.push_back({.arch = arch, .release = release, .params = {{"eps", 0.25}}});
      if (entry.name != "typecast") continue;
      for (const DType output : dtypes) all.push_back({.arch = arch, .release = release, .output_dtype = output});
    }
  }
  return all;
}

/// Nothing for a combination that is refused as unsupported. Any other error fails the test.
std::optional<Op> resolved(const std::string& name, const OpSettings& settings, DType dtype) {
  try {
    const size_t operands = op_signature({name}, settings).operands.size();
    return resolve_op({name}, settings, std::vector<TensorType>(operands, {{32, 32}, dtype}), {{32, 32}, dtype});
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::unsupported) throw;
    return std::nullopt;
  }
}

void require_no_diagnostics(const Op& op) {
  for (const Node& node : op.graph.nodes) {
    const auto* launch = std::get_if<Executable>(&node.action);
    if (launch == nullptr) continue;
    for (const Diagnostic& diagnostic : launch->diagnostics()) {
      FAIL_CHECK(diagnostic.file << ":" << diagnostic.line << ": " << diagnostic.message);
    }
  }
}

TEST_CASE("no built-in op has a diagnostic, on any chip, release or dtype") {
  for (const CatalogEntry& entry : catalog()) {
    if (entry.name.find("prod") != std::string::npos) continue;  // Like tt-metal's, its kernel writes past its tile.
    size_t runnable = 0;
    for (OpSettings settings : settings_to_try(entry)) {
      for (const DType dtype : dtypes) {
        for (const bool approx : {false, true}) {
          settings.approx = approx;
          CAPTURE(entry.name, name(settings.arch), to_string(settings.release), name(dtype), approx);
          const std::optional<Op> op = resolved(entry.name, settings, dtype);
          if (!op) break;
          ++runnable;
          require_no_diagnostics(*op);
          if (!op->uses_approx) break;
        }
      }
    }
    CAPTURE(entry.name);
    CHECK(runnable > 0);
  }
}

}  // namespace
}  // namespace sfpusim
