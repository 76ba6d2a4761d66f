#include "sim/launch/capture.hpp"

#include <algorithm>
#include <filesystem>

#include "base/error.hpp"
#include "sim/assembly/assembler.hpp"
#include "sim/launch/recorder.hpp"
#include "sim/riscv/source_lines.hpp"
#include "sim/tensix/thread/replay.hpp"

namespace sfpusim {
namespace capture {
namespace {

using namespace riscv;

constexpr size_t max_expanded_steps = 1'000'000;

/// A path below the working folder is shown from there.
std::string shown_path(const std::filesystem::path& path) {
  std::error_code error;
  const std::filesystem::path relative = path.lexically_relative(std::filesystem::current_path(error));
  return (relative.empty() || *relative.begin() == ".." ? path : relative).string();
}

bool same_word(const Step& a, const Step& b) { return a.kind == b.kind && a.word == b.word; }

/// The steps that take effect, with REPLAY expanded.
std::vector<Step> expanded(const Pushes& pushes, tensix::ReplayExpander& expander, Arch arch) {
  std::vector<Step> steps;
  for (const Step& step : pushes.steps) {
    if (steps.size() > max_expanded_steps) break;
    if (step.kind != Step::Kind::instruction) {
      steps.push_back(step);
      continue;
    }
    for (const auto& fetched : expander.push(step, arch)) {
      if (!fetched.recorded_only) steps.push_back({.word = fetched.word});
    }
  }
  return steps;
}

/// Some kernels, such as top-k, fill the replay buffer on their first tile and only replay it from then on. The first
/// tile's words can then stand for every tile's.
bool only_records_once(const Pushes& init, const Pushes& first, const Pushes& second, Arch arch) {
  tensix::ReplayExpander expander;
  expanded(init, expander, arch);
  const std::vector<Step> effect = expanded(first, expander, arch);
  const auto has_same_effect = [&](const Pushes& next) {
    tensix::ReplayExpander after_first = expander;
    return std::ranges::equal(expanded(next, after_first, arch), effect, same_word);
  };
  return effect.size() <= max_expanded_steps && has_same_effect(second) && has_same_effect(first);
}

class Capture {
 public:
  Capture(const ElfFile& elf, const std::string& label, Arch arch)
      : elf_(elf),
        label_(label),
        arch_(arch),
        recorder_(elf.segments(), elf.symbol("__global_pointer$").value_or(0), arch) {}

  Program run() {
    const uint32_t init_entry = entry_point("sfpusim_init");
    const uint32_t tile_entry = entry_point("sfpusim_tile");
    Pushes init;
    for (const uint32_t constructor : elf_.constructors()) append(init, call(constructor));
    append(init, call(init_entry));
    const Pushes first = call(tile_entry);
    Pushes second = call(tile_entry);
    if (!std::ranges::equal(first.steps, second.steps, same_word)) {
      if (!only_records_once(init, first, second, arch_)) fail_differing(first, second);
      second = first;
    }
    // The second tile's timing is the steady one, and begins with the end of the first.
    if (!second.steps.empty()) second.steps.front().gap += first.last_gap;

    SourceLines lines;
    for (const uint32_t address : init.addresses) lines[address];
    for (const uint32_t address : second.addresses) lines[address];
    find_source_lines(elf_, lines);
    Program program{.arch = arch_, .files = {label_}};
    program.init = with_positions(std::move(init), lines, program.files);
    program.tile = with_positions(std::move(second), lines, program.files);
    return program;
  }

 private:
  [[nodiscard]] uint32_t entry_point(std::string_view symbol) const {
    const std::optional<uint32_t> address = elf_.symbol(symbol);
    if (!address) {
      fail(ErrorKind::input, "{} has no symbol {}: build it with sfpusim_harness.h, and do not strip it", label_,
           symbol);
    }
    return *address;
  }

  static void append(Pushes& to, const Pushes& more) {
    to.steps.insert(to.steps.end(), more.steps.begin(), more.steps.end());
    to.addresses.insert(to.addresses.end(), more.addresses.begin(), more.addresses.end());
  }

  [[nodiscard]] std::string place(uint32_t address) const {
    SourceLines lines{{address, {}}};
    find_source_lines(elf_, lines);
    const SourceLine& source = lines[address];
    if (source.line == 0) return fmt::format("{}, at {:#x}", label_, address);
    return fmt::format("{}:{}", shown_path(source.file), source.line);
  }

  Pushes call(uint32_t entry) {
    try {
      return recorder_.call(entry);
    } catch (const Error& error) {
      fail(error.kind(), "{}: {}", place(recorder_.pc()), error.what());
    }
  }

  [[noreturn]] void fail_differing(const Pushes& first, const Pushes& second) const {
    const auto index =
        static_cast<size_t>(std::ranges::mismatch(first.steps, second.steps, same_word).in1 - first.steps.begin());
    const auto text = [&](const Pushes& tile) {
      return index < tile.steps.size() ? disassemble(tile.steps[index], arch_) : "nothing more";
    };
    fail(
        ErrorKind::input,
        "{}: the kernel keeps RISC-V state between tiles, which cannot be simulated: as instruction {}, the first tile "
        "pushes {} and the second {}",
        place((index < second.steps.size() ? second : first).addresses[index]), index + 1, text(first), text(second));
  }

  std::vector<Step> with_positions(Pushes pushes, const SourceLines& lines, std::vector<std::string>& files) {
    for (size_t i = 0; i < pushes.steps.size(); ++i) {
      const SourceLine& source = lines.at(pushes.addresses[i]);
      const auto [file, is_new] = file_numbers_.try_emplace(source.file, static_cast<uint32_t>(files.size()));
      if (is_new) files.push_back(shown_path(source.file));
      pushes.steps[i].source = {file->second, source.line};
    }
    return std::move(pushes.steps);
  }

  const ElfFile& elf_;
  const std::string& label_;
  Arch arch_;
  Recorder recorder_;
  std::map<std::string, uint32_t> file_numbers_{{"", 0}};  ///< Code with no source is the ELF file's own.
};

}  // namespace
}  // namespace capture

Program capture_elf(std::string bytes, const std::string& label, Arch arch) {
  const riscv::ElfFile elf(std::move(bytes), label);
  if (const Arch built_for = elf.arch().value_or(arch); built_for != arch) {
    fail(ErrorKind::unsupported, "{0} was built for {1}, not {2}; use --arch {1}", label, name(built_for), name(arch));
  }
  return capture::Capture(elf, label, arch).run();
}

}  // namespace sfpusim
