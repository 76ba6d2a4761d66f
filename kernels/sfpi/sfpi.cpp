#include "kernels/sfpi/sfpi.hpp"

#include <algorithm>
#include <optional>

#include "arch/isa.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "kernels/embedded.hpp"
#include "kernels/sfpi/compilation.hpp"
#include "kernels/sfpi/messages.hpp"
#include "sim/launch/capture.hpp"

namespace sfpusim {
namespace sfpi {
namespace {

namespace fs = std::filesystem;

/// The LLK's loop over a tile's faces starts by setting the Dst offset, and so does the harness's.
bool has_two_face_loops(const Program& program) {
  constexpr uint32_t set_dst_offset = 0xb201;
  return std::ranges::count(program.tile, set_dst_offset, [](const Step& step) { return step.word >> 16; }) > 1;
}

/// With the first toolchain that has the source and compiles it.
SfpiKernel first_to_compile(const std::string& path, const SfpiOptions& options, const SfpiTarget& target) {
  std::vector<Compilation> candidates;
  std::string earlier;
  std::exception_ptr unsuited;
  for (Toolchain& toolchain : find_toolchains(options.tt_metal, fs::absolute(path))) {
    const std::string name = toolchain.tt_metal / toolchain.driver.relative_path();
    try {
      candidates.emplace_back(path, options, std::move(toolchain), target, earlier);
    } catch (const Error&) {
      if (!unsuited) unsuited = std::current_exception();
      continue;
    }
    if (std::optional<std::string> elf = candidates.back().kept()) return candidates.back().kernel(std::move(*elf));
    earlier += name;
  }
  if (candidates.empty() && unsuited) std::rethrow_exception(unsuited);
  if (candidates.empty()) fail(ErrorKind::unsupported, "cannot compile {}: {}", path, no_toolchain_advice);
  for (Compilation& candidate : candidates) {
    if (std::optional<std::string> elf = candidate.compile()) return candidate.kernel(std::move(*elf));
  }
  std::ranges::min_element(candidates, is_nearer, &Compilation::output)->fail_to_compile();
}

}  // namespace
}  // namespace sfpi

std::string_view harness_text() { return harness_files().front().text; }

SfpiKernel compile_sfpi(const std::string& path, const SfpiOptions& options, const SfpiTarget& target) {
  if (options.call.empty()) {
    fail(ErrorKind::usage,
         "{} needs --call (call= in a .op file): the C++ that runs one face, such as 'calculate_abs<false, 8>()'",
         path);
  }
  if (target.arch == Arch::grayskull) {
    fail(ErrorKind::unsupported,
         "the SFPI compiler no longer supports grayskull: give {} as assembly, or as an .elf built with a compiler of "
         "its time",
         path);
  }
  try {
    SfpiKernel kernel = sfpi::first_to_compile(path, options, target);
    const auto sets_faces = [](const std::string& define) { return define.starts_with("SFPUSIM_FACES"); };
    if (sfpi::has_two_face_loops(kernel.program) && std::ranges::none_of(options.defines, sets_faces)) {
      SfpiOptions whole = options;
      whole.defines.emplace_back("SFPUSIM_FACES=0");
      kernel = sfpi::first_to_compile(path, whole, target);
    }
    const auto computes = [](const Step& step) { return is_sfpu(opcode_of(step.word)); };
    if (std::ranges::any_of(kernel.program.tile, computes)) return kernel;
    if (options.call.find('(') == std::string::npos) {
      fail(ErrorKind::usage, "--call '{0}' calls nothing; did you mean '{0}()'?", options.call);
    }
    if (options.call.find("_pack") != std::string::npos) {
      fail(
          ErrorKind::unsupported,
          "--call '{}' runs on the pack thread, and only the math thread is built. Call the same kernel from there, as "
          "gelu_tile for gelu_tile_pack",
          options.call);
    }
    return kernel;
  } catch (const std::filesystem::filesystem_error& error) {
    fail(ErrorKind::input, "cannot compile {}: {}", path, error.what());
  }
}

Program load_elf(const std::string& path, Arch arch) { return capture_elf(read_file(path), path, arch); }

}  // namespace sfpusim
