#include "kernels/sfpi/sfpi.hpp"

#include <algorithm>
#include <array>

#include "arch/isa.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/process.hpp"
#include "kernels/embedded.hpp"
#include "kernels/sfpi/cache.hpp"
#include "kernels/sfpi/toolchain.hpp"
#include "sim/launch/capture.hpp"

namespace sfpusim {
namespace sfpi {
namespace {

namespace fs = std::filesystem;

constexpr size_t max_message_lines = 40;

/// The harness's SFPUSIM_HEADERS: how much of tt-metal comes before the kernel.
enum class Headers { sfpi_only, ckernel, llk };

size_t occurrences(std::string_view text, std::string_view part) {
  size_t count = 0;
  for (size_t at = text.find(part); at != std::string_view::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

void replace_all(std::string& text, std::string_view from, std::string_view to) {
  for (size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
}

/// Shortens the paths that start a line of the message.
std::string without_folder(const std::string& message, const fs::path& folder) {
  std::string text = "\n" + message;
  if (folder.has_relative_path()) replace_all(text, "\n" + (folder / "").string(), "\n");
  return text.substr(1);
}

bool is_within(const fs::path& file, const fs::path& folder) {
  return file.lexically_normal().native().starts_with((folder / "").native());
}

/// tt-metal's kernels count on headers that they do not include, a standalone kernel builds faster without them, and an
/// edited copy of one of the LLK's kernels clashes with the original. So each is tried, the likeliest first.
std::vector<Headers> headers_to_try(const fs::path& source, const fs::path& tt_metal) {
  using enum Headers;
  const std::string text = read_file(source);
  const auto has = [&](std::string_view part) { return text.find(part) != std::string::npos; };
  if (tt_metal.empty()) return {sfpi_only};
  if (!has("ckernel") && !has("llk_")) return {sfpi_only, llk, ckernel};
  if (has("void _calculate_") && !is_within(source, tt_metal)) return {ckernel, llk, sfpi_only};
  return {llk, ckernel, sfpi_only};
}

/// Whether the kernel and the headers before it give one name two meanings.
bool has_clash(std::string_view output) {
  return std::ranges::any_of(
      std::array{"redefinition of", "is ambiguous", "redeclared as", "conflicting declaration", "conflicts with"},
      [&](std::string_view symptom) { return occurrences(output, symptom) > 0; });
}

/// Messages and positions call the expression by its option, and count columns from its start.
std::string entry_point(std::string_view macro, std::string_view option, std::string_view expression) {
  return fmt::format("#line 1 \"{1}\"\n{0}(\n#line 1 \"{1}\"\n{2}\n)\n", macro, option, expression);
}

std::string shortened(std::string message) {
  size_t end = 0;
  for (size_t line = 0; line < max_message_lines && end != std::string::npos; ++line) end = message.find('\n', end + 1);
  if (end != std::string::npos && end + 1 < message.size()) message = message.substr(0, end) + "\n...";
  while (message.ends_with('\n')) message.pop_back();
  return message;
}

/// A bare name may be one of tt-metal's own headers.
fs::path locate_source(const std::string& path, const Toolchain& toolchain, const std::vector<fs::path>& search_path) {
  std::vector<fs::path> folders{fs::current_path()};
  folders.insert(folders.end(), search_path.begin(), search_path.end());
  if (!toolchain.tt_metal.empty()) folders.push_back(toolchain.tt_metal);
  std::error_code ignored;
  for (const fs::path& folder : folders) {
    if (fs::exists(folder / path, ignored)) return folder / path;
  }
  return path;
}

class Compilation {
 public:
  Compilation(const std::string& path, const SfpiOptions& options, Toolchain toolchain, Arch arch, bool fp32_dest,
              bool approx)
      : label_(path), arch_(arch), toolchain_(std::move(toolchain)), arguments_(compiler_flags(toolchain_, arch)) {
    for (const std::string& folder : options.include_dirs) search_path_.push_back(fs::absolute(folder));
    for (fs::path& folder : include_folders(toolchain_, arch)) search_path_.push_back(std::move(folder));
    source_ = locate_source(path, toolchain_, search_path_);
    tries_ = headers_to_try(source_, toolchain_.tt_metal);

    for (const fs::path& folder : search_path_) arguments_.push_back("-I" + folder.string());
    arguments_.push_back(fmt::format("-DSFPUSIM_FP32_DEST={:d}", fp32_dest));
    arguments_.push_back(fmt::format("-DSFPUSIM_APPROX={:d}", approx));
    for (const std::string& define : options.defines) {
      if (define.empty()) fail(ErrorKind::usage, "-D needs NAME or NAME=VALUE");
      arguments_.push_back("-D" + define);
    }
    entry_points_ =
        entry_point("SFPUSIM_INIT", "--init", options.init) + entry_point("SFPUSIM_CALL", "--call", options.call);
  }

  [[nodiscard]] Program program() const {
    try {
      Program program = capture_elf(elf(), label_, arch_);
      for (std::string& file : program.files) file = short_name(file);
      return program;
    } catch (const Error& error) {
      std::string message = error.what();
      if (!toolchain_.tt_metal.empty()) message = without_folder(message, toolchain_.tt_metal);
      fail(error.kind(), "{}", without_folder(message, fs::current_path()));
    }
  }

 private:
  /// The kernel's file as the user named it, and tt-metal's others from the top of their tree.
  [[nodiscard]] std::string short_name(const fs::path& file) const {
    if (fs::absolute(file).lexically_normal() == source_.lexically_normal()) return label_;
    const fs::path& tree = toolchain_.tt_metal;
    return !tree.empty() && is_within(file, tree) ? file.lexically_relative(tree) : file;
  }

  [[nodiscard]] std::string elf() const {
    std::vector<fs::path> searched = search_path_;
    searched.push_back(source_.parent_path());
    const BuildCache cache(folder_, recipe(), std::move(searched));
    if (std::optional<std::string> kept = cache.find()) return std::move(*kept);
    Build build = compile();
    cache.keep(build);
    return std::move(build.elf);
  }

  [[nodiscard]] std::string recipe() const {
    std::string text = fmt::format("{}{}{}", harness_text(), entry_points_, source_.string());
    for (const std::string& argument : arguments_) text += '\0' + argument;
    // The compiler is too large to read each time, and is known by its programs' sizes and dates.
    std::vector<fs::path> programs{toolchain_.driver};
    std::error_code ignored;
    for (const auto& entry : fs::recursive_directory_iterator(toolchain_.sfpi / "compiler/libexec", ignored)) {
      if (entry.path().filename() == "cc1plus" || entry.path().filename() == "lto1") programs.push_back(entry.path());
    }
    for (const fs::path& program : programs) {
      text += fmt::format("\n{} {} {}", program.string(), fs::file_size(program, ignored),
                          fs::last_write_time(program, ignored).time_since_epoch().count());
    }
    return text;
  }

  [[nodiscard]] Build compile() const {
    const ScratchFolder scratch(folder_);
    const fs::path driver = working_driver(toolchain_, scratch.path());
    write_file(scratch.path() / harness_name, {harness_text()});
    write_file(scratch.path() / "entry.cpp", {entry_points_});
    const fs::file_time_type started = fs::file_time_type::clock::now();

    std::string message;
    for (const Headers headers : tries_) {
      ProcessOutcome outcome = run_process(command(driver, scratch.path(), headers));
      if (outcome.succeeded) return {read_file(scratch.path() / "kernel.elf"), headers_read(scratch.path()), started};
      const bool clashes = has_clash(outcome.output);
      if (message.empty() || is_nearer(outcome.output, message)) message = std::move(outcome.output);
      if (headers == Headers::llk && !clashes) break;
    }
    replace_all(message, (scratch.path() / "").string(), "");
    fail(ErrorKind::input, "{} does not compile{}:\n{}", label_,
         toolchain_.tt_metal.empty() ? " with SFPI alone (--tt-metal names tt-metal's headers)" : "",
         shortened(std::move(message)));
  }

  /// Whether `output` is from a try that came nearer to compiling. A missing header stops the compiler before its other
  /// errors.
  static bool is_nearer(std::string_view output, std::string_view other) {
    const auto distance = [](std::string_view text) {
      return std::pair(occurrences(text, "fatal error:"), occurrences(text, "error:"));
    };
    return distance(output) < distance(other);
  }

  [[nodiscard]] std::vector<std::string> command(const fs::path& driver, const fs::path& scratch,
                                                 Headers headers) const {
    std::vector<std::string> words{driver};
    words.insert(words.end(), arguments_.begin(), arguments_.end());
    words.insert(words.end(), {fmt::format("-DSFPUSIM_HEADERS={}", static_cast<int>(headers)), "-w", "-pipe",
                               "-fdebug-prefix-map=" + scratch.string() + "=.", "-include", scratch / harness_name,
                               "-include", source_, scratch / "entry.cpp", "-MMD", "-MT", "kernel", "-MF",
                               scratch / "kernel.d", "-o", scratch / "kernel.elf"});
    if (headers == Headers::sfpi_only)
      words.emplace_back("-Wl,--defsym=_ZN7ckernel13instrn_bufferE=sfpusim_instrn_buffer");
    return words;
  }

  static std::vector<fs::path> headers_read(const fs::path& scratch) {
    std::vector<fs::path> headers = parse_dependencies(read_file(scratch / "kernel.d"));
    std::erase_if(headers, [&](const fs::path& header) { return header.parent_path() == scratch; });
    return headers;
  }

  std::string label_;
  Arch arch_;
  Toolchain toolchain_;
  std::vector<std::string> arguments_;
  std::vector<fs::path> search_path_;
  fs::path source_;
  fs::path folder_ = cache_folder().empty() ? fs::path() : cache_folder() / "kernels";
  std::vector<Headers> tries_;
  std::string entry_points_;
};

}  // namespace
}  // namespace sfpi

std::string_view harness_text() { return harness_files().front().text; }

Program compile_sfpi(const std::string& path, const SfpiOptions& options, Arch arch, bool fp32_dest, bool approx) {
  if (options.call.empty()) {
    fail(ErrorKind::usage,
         "{} needs --call (call= in a .op file): the C++ that runs one face, such as 'calculate_abs<false, 8>()'",
         path);
  }
  if (arch == Arch::grayskull) {
    fail(ErrorKind::unsupported,
         "the SFPI compiler no longer supports grayskull: give {} as assembly, or as an .elf built with a compiler of "
         "its time",
         path);
  }
  try {
    std::optional<sfpi::Toolchain> toolchain = sfpi::find_toolchain(options.tt_metal, std::filesystem::absolute(path));
    if (!toolchain) fail(ErrorKind::unsupported, "cannot compile {}: {}", path, sfpi::no_toolchain_advice);
    Program program = sfpi::Compilation(path, options, std::move(*toolchain), arch, fp32_dest, approx).program();
    const auto computes = [](const Step& step) { return is_sfpu(opcode_of(step.word)); };
    if (options.call.find('(') == std::string::npos && std::ranges::none_of(program.tile, computes)) {
      fail(ErrorKind::usage, "--call '{0}' calls nothing; did you mean '{0}()'?", options.call);
    }
    return program;
  } catch (const std::filesystem::filesystem_error& error) {
    fail(ErrorKind::input, "cannot compile {}: {}", path, error.what());
  }
}

Program load_elf(const std::string& path, Arch arch) { return capture_elf(read_file(path), path, arch); }

}  // namespace sfpusim
