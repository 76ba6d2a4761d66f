#include "inspect/doctor.hpp"

#include "base/error.hpp"
#include "base/simd.hpp"
#include "base/threads.hpp"
#include "kernels/sfpi/sfpi.hpp"
#include "kernels/sfpi/toolchain.hpp"
#include "kernels/sfpi/version.hpp"

namespace sfpusim {
namespace {

ToolchainCheck describe(const sfpi::Toolchain& toolchain) {
  ToolchainCheck check{.found_by = toolchain.found_by,
                       .tt_metal = toolchain.tt_metal,
                       .compiler = toolchain.driver,
                       .driver_crashes = sfpi::driver_crashes(toolchain)};
  for (const Arch arch : {Arch::wormhole, Arch::blackhole}) {
    std::vector<std::string>& flags = check.flags[arch] = sfpi::compiler_flags(toolchain, arch);
    for (const auto& folder : sfpi::include_folders(toolchain, arch)) flags.push_back("-I" + folder.string());
  }
  return check;
}

/// The reciprocal is the header that needs the most of the LLK.
void try_a_kernel(const sfpi::Toolchain& toolchain) {
  const bool alone = toolchain.tt_metal.empty();
  const SfpiOptions options{.call = "dst_reg[0] = vFloat(dst_reg[0]) + 1.0f",
                            .tt_metal = alone ? toolchain.sfpi : toolchain.tt_metal};
  for (const Arch arch : {Arch::wormhole, Arch::blackhole}) {
    compile_sfpi(alone ? "sfpi.h" : "ckernel_sfpu_recip.h", options, {arch});
  }
}

}  // namespace

Checkup check_installation(const std::string& tt_metal) {
  Checkup checkup{.simd = std::string(simd_target()), .threads = thread_count({}), .cache = sfpi::cache_folder()};
  try {
    const std::vector<sfpi::Toolchain> toolchains = sfpi::find_toolchains(tt_metal);
    if (toolchains.empty()) fail(ErrorKind::unsupported, "{}", sfpi::no_toolchain_advice);
    ToolchainCheck& check = checkup.toolchain.emplace(describe(toolchains[0]));
    check.version = sfpi::compiler_version(toolchains[0]);
    try_a_kernel(toolchains[0]);
  } catch (const std::runtime_error& error) {
    if (!tt_metal.empty() && !checkup.toolchain) throw;
    checkup.problem = error.what();
  }
  return checkup;
}

}  // namespace sfpusim
