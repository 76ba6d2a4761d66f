#include "kernels/sfpi/toolchain.hpp"

#include <elf.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "base/error.hpp"
#include "base/files.hpp"
#include "kernels/sfpi/headers.hpp"
#include "kernels/sfpi/python.hpp"

namespace sfpusim::sfpi {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view system_sfpi = "/opt/tenstorrent/sfpi";
constexpr std::string_view conda_tree = "libexec/tt-metalium";

// Under tt_metal/, for 0.59 and for the layouts since. {0} is the chip, and {1} its name with the stepping.
constexpr std::string_view header_folders[] = {
    "hostdevcommon/api",
    "hw/inc",
    "hw/inc/debug",
    "hw/inc/{0}",
    "hw/inc/{0}/noc",
    "hw/inc/{0}/{1}_defines",
    "hw/inc/tt-1xx",
    "hw/inc/tt-1xx/{0}",
    "hw/inc/tt-1xx/{0}/noc",
    "hw/inc/tt-1xx/{0}/{1}_defines",
    "hw/inc/internal/tt-1xx",
    "hw/inc/internal/tt-1xx/{0}",
    "hw/inc/internal/tt-1xx/{0}/noc",
    "hw/inc/internal/tt-1xx/{0}/{1}_defines",
    "hw/ckernels/{1}/metal/common",
    "hw/ckernels/{1}/metal/llk_io",
    "hw/ckernels/{1}/metal/llk_api",
    "hw/ckernels/{1}/metal/llk_api/llk_sfpu",
    "third_party/tt_llk/common",
    "third_party/tt_llk/tt_llk_{1}/common/inc",
    "third_party/tt_llk/tt_llk_{1}/llk_lib",
    "third_party/tt_llk/tt_llk_{1}/common/inc/sfpu",
    "tt-llk/common",
    "tt-llk/tools/include",
    "tt-llk/tt_llk_{1}/common/inc",
    "tt-llk/tt_llk_{1}/llk_lib",
    "tt-llk/tt_llk_{1}/llk_lib/hal",
    "tt-llk/tt_llk_{1}/common/inc/sfpu",
    "api",
};

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

bool is_there(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

bool is_tt_metal(const fs::path& folder) { return is_there(folder / "tt_metal/hw/inc"); }

fs::path private_tree() {
  const fs::path cache = cache_folder();
  return cache.empty() ? cache : cache / "toolchain" / conda_tree;
}

std::optional<Toolchain> with_compiler(std::string_view found_by, const fs::path& tt_metal, const fs::path& sfpi) {
  for (const char* driver_name : {"riscv-tt-elf-g++", "riscv32-tt-elf-g++"}) {
    const fs::path driver = sfpi / "compiler/bin" / driver_name;
    if (is_there(driver)) return Toolchain{std::string(found_by), tt_metal, sfpi, driver, read_file(driver)};
  }
  return std::nullopt;
}

/// A tree's own compiler, or else the system's, as tt-metal itself chooses.
std::optional<Toolchain> in_tree(std::string_view found_by, const fs::path& tree) {
  if (!is_tt_metal(tree)) return std::nullopt;
  std::optional<Toolchain> own = with_compiler(found_by, tree, tree / "runtime/sfpi");
  return own ? own : with_compiler(found_by, tree, system_sfpi);
}

/// The folder of a Python environment's ttnn package, if it has one.
fs::path ttnn_in(const fs::path& environment) {
  std::error_code ignored;
  for (const fs::directory_entry& python : fs::directory_iterator(environment / "lib", ignored)) {
    if (fs::path package = python.path() / "site-packages/ttnn"; is_tt_metal(package)) return package;
  }
  return environment;
}

/// The user may name a tt-metal tree, a conda or Python environment that has one, or SFPI alone.
Toolchain named(std::string_view found_by, const std::string& text) {
  const fs::path folder = fs::absolute(text).lexically_normal();
  for (const fs::path& tree : {folder, folder / conda_tree, ttnn_in(folder)}) {
    if (std::optional<Toolchain> found = in_tree(found_by, tree)) return std::move(*found);
    if (is_tt_metal(tree)) {
      fail(ErrorKind::usage, "{} is '{}', which has no SFPI compiler in runtime/sfpi, and there is none in {}",
           found_by, text, system_sfpi);
    }
  }
  for (const fs::path& sfpi : {folder, folder / "runtime/sfpi"}) {
    if (std::optional<Toolchain> found = with_compiler(found_by, {}, sfpi)) return std::move(*found);
  }
  fail(ErrorKind::usage, "{} is '{}', which {}", found_by, text,
       is_there(folder) ? "is neither a tt-metal folder nor an SFPI install" : "does not exist");
}

/// GCC's driver holds the name of every option and processor that it accepts.
bool knows(const Toolchain& toolchain, std::string_view option) {
  return toolchain.driver_bytes.find(option) != std::string::npos;
}

/// Where the header is of a read-only segment that is mapped over the end of the dynamic section, which the loader
/// must write. patchelf leaves a program so.
std::optional<size_t> faulty_segment(std::string_view program) {
  constexpr uint64_t page = 4096;
  Elf64_Ehdr file;
  if (program.size() < sizeof file || !program.starts_with(ELFMAG) || program[EI_CLASS] != ELFCLASS64)
    return std::nullopt;
  std::memcpy(&file, program.data(), sizeof file);
  if (file.e_phoff > program.size() || file.e_phnum > (program.size() - file.e_phoff) / sizeof(Elf64_Phdr))
    return std::nullopt;
  std::vector<Elf64_Phdr> segments(file.e_phnum);
  for (size_t i = 0; i < segments.size(); ++i) {
    std::memcpy(&segments[i], &program[file.e_phoff + i * sizeof(Elf64_Phdr)], sizeof(Elf64_Phdr));
  }
  for (const Elf64_Phdr& dynamic : segments) {
    if (dynamic.p_type != PT_DYNAMIC) continue;
    for (size_t i = 0; i < segments.size(); ++i) {
      const Elf64_Phdr& load = segments[i];
      const bool overlaps =
          load.p_vaddr > dynamic.p_vaddr && load.p_vaddr / page * page < dynamic.p_vaddr + dynamic.p_memsz;
      if (load.p_type == PT_LOAD && load.p_flags == PF_R && overlaps) return file.e_phoff + i * sizeof(Elf64_Phdr);
    }
  }
  return std::nullopt;
}

}  // namespace

fs::path cache_folder() {
  if (const std::string own = variable("SFPUSIM_CACHE"); !own.empty()) return fs::absolute(own);
  if (const fs::path shared = variable("XDG_CACHE_HOME"); shared.is_absolute()) return shared / "sfpusim";
  const fs::path home = variable("HOME");
  return home.is_absolute() ? home / ".cache/sfpusim" : fs::path();
}

fs::path private_ttnn_environment() {
  fs::path newest;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(cache_folder(), ignored)) {
    const fs::path& folder = entry.path();
    const std::string own = folder.filename();
    const bool released = own.starts_with("ttnn-") && own.find_first_not_of("0123456789.", 5) == std::string::npos;
    const bool complete = released && is_there(ttnn_in(folder) / "runtime/sfpi");
    if (complete && strverscmp(folder.c_str(), newest.c_str()) > 0) newest = folder;
  }
  return newest;
}

std::vector<Toolchain> find_toolchains(const std::string& tt_metal, const fs::path& source) {
  if (!tt_metal.empty()) return {named("--tt-metal", tt_metal)};
  if (const std::string home = variable("TT_METAL_HOME"); !home.empty()) return {named("$TT_METAL_HOME", home)};
  for (fs::path folder = source.parent_path(); folder.has_relative_path(); folder = folder.parent_path()) {
    // Only for a header of the tree itself: anyone could leave a "compiler" somewhere above a kernel in /tmp.
    if (folder.filename() != "tt_metal") continue;
    if (std::optional<Toolchain> found = in_tree("the kernel's own tree", folder.parent_path())) return {*found};
  }
  std::vector<Toolchain> toolchains;
  const auto add = [&](std::string_view found_by, const fs::path& tree) {
    const bool is_new = !tree.empty() && std::ranges::count(toolchains, tree, &Toolchain::tt_metal) == 0;
    if (std::optional<Toolchain> found = is_new ? in_tree(found_by, tree) : std::nullopt) toolchains.push_back(*found);
  };
  // A wheel is a tree itself, and a checkout has the package in ttnn/ttnn.
  const fs::path package = installed_ttnn();
  add("the installed ttnn", is_tt_metal(package) ? package : package.parent_path().parent_path());
  add("make toolchain", private_tree());
  if (const fs::path own = private_ttnn_environment(); !own.empty()) add("scripts/ttnn_env.py", ttnn_in(own));
  if (std::optional<Toolchain> found = with_compiler("the system's SFPI", {}, system_sfpi))
    toolchains.push_back(*found);
  return toolchains;
}

std::vector<fs::path> include_folders(const Toolchain& toolchain, Arch arch) {
  std::vector<fs::path> folders{toolchain.sfpi / "include"};
  if (toolchain.tt_metal.empty()) return folders;
  const std::string_view stepping = arch == Arch::wormhole ? "wormhole_b0" : name(arch);
  for (const std::string_view pattern : header_folders) {
    fs::path folder = toolchain.tt_metal / "tt_metal" / fmt::format(fmt::runtime(pattern), name(arch), stepping);
    if (is_there(folder)) folders.push_back(std::move(folder));
  }
  return folders;
}

std::vector<std::string> compiler_flags(const Toolchain& toolchain, Arch arch) {
  const bool wormhole = arch == Arch::wormhole;
  const bool tensix_cpus = knows(toolchain, "tt-wh-tensix");
  std::vector<std::string> flags{fmt::format("-mcpu=tt-{}{}", wormhole ? "wh" : "bh", tensix_cpus ? "-tensix" : ""),
                                 "-O3",
                                 "-std=c++17",
                                 "-flto=1",
                                 "-flto-partition=one",
                                 "-ffast-math",
                                 "-fno-exceptions",
                                 "-fno-use-cxa-atexit",
                                 "-nostartfiles",
                                 "-DKERNEL_BUILD",
                                 "-DTENSIX_FIRMWARE",
                                 wormhole ? "-DARCH_WORMHOLE" : "-DARCH_BLACKHOLE"};
  // Left to the assembler, the line table puts each .ttinsn on the line before its own.
  flags.insert(flags.end(), {"-g1", "-gno-as-loc-support"});
  if (tensix_cpus) {
    flags.insert(flags.end(), {"-fno-finite-math-only", "-fsigned-zeros", "-fno-associative-math", "-fno-rtti"});
    // lltt.h names the buffer whether or not ckernel.h is there.
    flags.insert(flags.end(), {"-DSFPUSIM_UINT32_BUFFER", "-Wl,--defsym=__instrn_buffer=0xffe40000"});
  } else if (!wormhole && knows(toolchain, "-frvtt-sfpu-replay")) {
    flags.emplace_back("-fno-rvtt-sfpu-replay");
  }
  for (const char* extension : {"-ftt-nttp", "-ftt-constinit", "-ftt-consteval"}) {
    if (knows(toolchain, extension)) flags.emplace_back(extension);
  }
  if (is_todays_tree(toolchain.tt_metal)) {
    // The math thread of a worker core. The banks matter only to code that moves data.
    flags.insert(flags.end(), {"-DCOMPILE_FOR_TRISC=1", "-DPROCESSOR_INDEX=3", "-DPROGRAMMABLE_CORE_TYPE=0",
                               "-DNUM_DRAM_BANKS=12", "-DNUM_L1_BANKS=64"});
  }
  for (const fs::path& folder : include_folders(toolchain, arch)) {
    const fs::path header = folder / "ckernel.h";
    if (!is_there(header) || read_file(header).find("__instrn_buffer") == std::string::npos) continue;
    flags.insert(flags.end(), {"-DSFPUSIM_LINKED_BUFFER", "-Wl,--defsym=__instrn_buffer=0xffe40000"});
  }
  return flags;
}

bool driver_crashes(const Toolchain& toolchain) { return faulty_segment(toolchain.driver_bytes).has_value(); }

fs::path working_driver(const Toolchain& toolchain, const fs::path& scratch) {
  const std::optional<size_t> segment = faulty_segment(toolchain.driver_bytes);
  if (!segment) return toolchain.driver;
  // The driver finds the rest of the compiler from its own place, so the copy gets links to all of that.
  const fs::path root = scratch / "compiler";
  fs::create_directories(root / "bin");
  for (const fs::directory_entry& entry : fs::directory_iterator(toolchain.sfpi / "compiler")) {
    if (entry.path().filename() != "bin") fs::create_symlink(entry.path(), root / entry.path().filename());
  }
  std::string repaired = toolchain.driver_bytes;
  repaired[*segment + offsetof(Elf64_Phdr, p_flags)] = PF_R | PF_W;
  fs::path driver = root / "bin" / toolchain.driver.filename();
  write_file(driver, {repaired});
  fs::permissions(driver, fs::perms::owner_all);
  return driver;
}

}  // namespace sfpusim::sfpi
