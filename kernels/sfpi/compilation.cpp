#include "kernels/sfpi/compilation.hpp"

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/process.hpp"
#include "kernels/sfpi/messages.hpp"
#include "sim/launch/capture.hpp"

namespace sfpusim::sfpi {
namespace {

namespace fs = std::filesystem;

bool is_within(const fs::path& file, const fs::path& folder) {
  return file.lexically_normal().native().starts_with((folder / "").native());
}

/// Messages and positions call the expression by its option, and count columns from its start.
std::string entry_point(std::string_view macro, std::string_view option, std::string_view expression) {
  return fmt::format("#line 1 \"{1}\"\n{0}(\n#line 1 \"{1}\"\n{2}\n)\n", macro, option, expression);
}

/// ttnn defines one of these for a unary op, and some kernels choose their polynomial by it.
std::string_view input_macro(DType dtype) {
  switch (dtype) {
    case DType::float32: return "-DINP_FLOAT32=1";
    case DType::int32: return "-DINP_INT32=1";
    case DType::uint32: return "-DINP_UINT32=1";
    default: return "-DINP_FLOAT=1";
  }
}

/// A bare name may be one of tt-metal's own headers.
fs::path locate_source(const std::string& path, const Toolchain& toolchain, const std::vector<fs::path>& search_path) {
  std::vector<fs::path> folders{fs::current_path()};
  folders.insert(folders.end(), search_path.begin(), search_path.end());
  if (const fs::path& tree = toolchain.tt_metal; !tree.empty()) {
    const fs::path api = tree / "tt_metal/hw/inc/api/compute";
    folders.insert(folders.end(), {tree, api / "eltwise_unary", api});
  }
  std::error_code ignored;
  for (const fs::path& folder : folders) {
    if (fs::exists(folder / path, ignored)) return folder / path;
  }
  return path;
}

std::vector<fs::path> headers_read(const fs::path& scratch) {
  std::vector<fs::path> headers = parse_dependencies(read_file(scratch / "kernel.d"));
  std::erase_if(headers, [&](const fs::path& header) { return header.parent_path() == scratch; });
  return headers;
}

}  // namespace

Compilation::Compilation(std::string path, const SfpiOptions& options, Toolchain toolchain, const SfpiTarget& target,
                         std::string earlier)
    : label_(std::move(path)),
      arch_(target.arch),
      toolchain_(std::move(toolchain)),
      arguments_(compiler_flags(toolchain_, arch_)),
      earlier_(std::move(earlier)) {
  for (const std::string& folder : options.include_dirs) search_path_.push_back(fs::absolute(folder));
  for (fs::path& folder : include_folders(toolchain_, arch_)) search_path_.push_back(std::move(folder));
  read_source(options);

  for (const fs::path& folder : search_path_) arguments_.push_back("-I" + folder.string());
  arguments_.push_back(fmt::format("-DSFPUSIM_FP32_DEST={:d}", target.fp32_dest));
  arguments_.push_back(fmt::format("-DSFPUSIM_APPROX={:d}", target.approx));
  if (is_todays_tree(toolchain_.tt_metal)) arguments_.emplace_back(input_macro(target.input));
  for (const std::string& define : options.defines) {
    if (define.empty()) fail(ErrorKind::usage, "-D needs NAME or NAME=VALUE");
    arguments_.push_back("-D" + define);
  }
  entry_points_ +=
      entry_point("SFPUSIM_INIT", "--init", options.init) + entry_point("SFPUSIM_CALL", "--call", options.call);
}

std::optional<std::string> Compilation::compile() {
  const ScratchFolder scratch(folder_);
  const fs::path driver = working_driver(toolchain_, scratch.path());
  write_file(scratch.path() / harness_name, {harness_text()});
  write_file(scratch.path() / "entry.cpp", {entry_points_});
  const fs::file_time_type started = fs::file_time_type::clock::now();

  for (const Headers headers : tries_) {
    ProcessOutcome outcome = run_process(command(driver, scratch.path(), headers));
    if (outcome.succeeded) {
      Build build{read_file(scratch.path() / "kernel.elf"), headers_read(scratch.path()), started};
      cache().keep(build);
      return std::move(build.elf);
    }
    const bool clashes = has_clash(outcome.output);
    if (output_.empty() || is_nearer(outcome.output, output_)) output_ = std::move(outcome.output);
    if (headers == Headers::llk && !clashes) break;
  }
  replace_all(output_, (scratch.path() / "").string(), "");
  return std::nullopt;
}

void Compilation::fail_to_compile() const {
  fail(ErrorKind::input, "{} does not compile{}:\n{}", label_,
       toolchain_.tt_metal.empty() ? " with SFPI alone (--tt-metal names tt-metal's headers)" : "",
       with_short_paths(own_mistake_first(output_, source_.empty() ? "--call" : source_.string())));
}

SfpiKernel Compilation::kernel(std::string elf) const {
  try {
    Program program = capture_elf(std::move(elf), label_, arch_);
    for (std::string& file : program.files) file = short_name(file);
    return {std::move(program), tries_[0] != Headers::sfpi_only && !is_todays_tree(toolchain_.tt_metal)};
  } catch (const Error& error) {
    fail(error.kind(), "{}", with_short_paths(error.what()));
  }
}

void Compilation::read_source(const SfpiOptions& options) {
  const fs::path& tree = toolchain_.tt_metal;
  std::string text = options.edited;
  if (label_ != compute_api_source) {
    source_ = locate_source(label_, toolchain_, search_path_);
    if (text.empty() && !fs::exists(source_) && !compute_api_headers(tree, options.call, {}).empty()) {
      fail(ErrorKind::input, "there is no file '{}'; for a call of ttnn's compute API, the source is {}", label_,
           compute_api_source);
    }
    if (text.empty()) text = read_file(source_);
  } else if (!is_todays_tree(tree)) {
    fail(ErrorKind::unsupported, "--call with no source file needs the compute API of today's tt-metal: {}",
         "install ttnn, or name a tree that has tt_metal/hw/inc/api/compute with --tt-metal");
  }
  const std::vector<std::string> api = compute_api_headers(tree, options.init + ";" + options.call, text);
  tries_ = headers_to_try(text, is_within(source_, tree), source_.empty() || !api.empty(), tree);
  // For a function of the API, this saves the build in which its own loop over the faces would be found.
  if ((source_.empty() || is_within(source_, tree)) && !compute_api_headers(tree, options.call, {}).empty()) {
    arguments_.emplace_back("-DSFPUSIM_FACES=0");
  }

  for (const std::string& header : api) entry_points_ += fmt::format("#include \"{}\"\n", header);
  if (!options.edited.empty()) {
    std::string quoted = source_;
    for (const std::string special : {"\\", "\""}) replace_all(quoted, special, "\\" + special);
    entry_points_ = fmt::format("#line 1 \"{}\"\n{}\n{}", quoted, text, entry_points_);
    arguments_.insert(arguments_.end(), {"-iquote", source_.parent_path()});
  } else if (!source_.empty()) {
    included_ = {"-include", source_};
  }
}

std::string Compilation::with_short_paths(const std::string& message) const {
  return without_folder(without_folder(message, toolchain_.tt_metal), fs::current_path());
}

std::string Compilation::short_name(const fs::path& file) const {
  if (fs::absolute(file).lexically_normal() == source_.lexically_normal()) return label_;
  const fs::path& tree = toolchain_.tt_metal;
  return !tree.empty() && is_within(fs::absolute(file), tree) ? fs::absolute(file).lexically_relative(tree) : file;
}

BuildCache Compilation::cache() const {
  std::vector<fs::path> searched = search_path_;
  searched.push_back(source_.parent_path());
  return {folder_, recipe(), std::move(searched)};
}

std::string Compilation::recipe() const {
  std::string text = fmt::format("{}{}{}{}", harness_text(), entry_points_, source_.string(), earlier_);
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

std::vector<std::string> Compilation::command(const fs::path& driver, const fs::path& scratch, Headers headers) const {
  std::vector<std::string> words{driver};
  words.insert(words.end(), arguments_.begin(), arguments_.end());
  words.insert(words.end(), {fmt::format("-DSFPUSIM_HEADERS={}", static_cast<int>(headers)), "-w", "-pipe",
                             "-fdebug-prefix-map=" + scratch.string() + "=.", "-include", scratch / harness_name});
  words.insert(words.end(), included_.begin(), included_.end());
  words.insert(words.end(), {scratch / "entry.cpp", "-MMD", "-MT", "kernel", "-MF", scratch / "kernel.d", "-o",
                             scratch / "kernel.elf"});
  if (headers == Headers::sfpi_only)
    words.emplace_back("-Wl,--defsym=_ZN7ckernel13instrn_bufferE=sfpusim_instrn_buffer");
  return words;
}

}  // namespace sfpusim::sfpi
