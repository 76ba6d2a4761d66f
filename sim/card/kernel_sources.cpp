#include "sim/card/kernel_sources.hpp"

#include <elf.h>

#include <algorithm>
#include <fstream>

#include "base/files.hpp"

namespace sfpusim::card {
namespace {

namespace fs = std::filesystem;

bool starts_with(riscv::Ram memory, const std::vector<uint8_t>& code) {
  return !code.empty() && code.size() <= memory.size && std::equal(code.begin(), code.end(), memory.bytes);
}

/// Only the code is read: the cache may hold thousands of files, and most of each is debug information.
std::vector<uint8_t> code_in(const fs::path& path, uint32_t& link_address) {
  std::ifstream file(path, std::ios::binary);
  Elf32_Ehdr header{};
  Elf32_Phdr segment{};
  file.read(reinterpret_cast<char*>(&header), sizeof header).seekg(header.e_phoff);
  for (int i = 0; i < header.e_phnum && file.read(reinterpret_cast<char*>(&segment), sizeof segment); ++i) {
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_X) == 0) continue;
    std::vector<uint8_t> code(std::min(segment.p_filesz, 1U << 21));
    link_address = segment.p_vaddr;
    return file.seekg(segment.p_offset)
                   .read(reinterpret_cast<char*>(code.data()), static_cast<std::streamsize>(code.size()))
               ? code
               : std::vector<uint8_t>();
  }
  return {};
}

bool is_tt_metal_header(const riscv::SourceLine& line) {
  return std::ranges::any_of(std::array{"/tt_metal/hw/", "/tt-llk/", "/runtime/sfpi/"},
                             [&](const char* part) { return line.file.find(part) != std::string::npos; });
}

KernelLine line_in(const fs::path& path, uint32_t address) {
  riscv::SourceLines lines{{address, {}}};
  try {
    find_source_lines(riscv::ElfFile(read_file(path), path.string()), lines);
  } catch (const Error&) {
    return {};  // Another process may be replacing it.
  }
  KernelLine found{lines[address], lines[address]};
  const std::vector<riscv::SourceLine>& callers = found.innermost.callers;
  const auto own = std::find_if_not(callers.rbegin(), callers.rend(), is_tt_metal_header);
  if (is_tt_metal_header(found.innermost) && own != callers.rend()) found.in_kernel = *own;
  return found;
}

}  // namespace

std::string describe(const KernelLine& line, uint32_t pc) {
  const auto text = [](const riscv::SourceLine& at) {
    return fmt::format("{}:{}", fs::path(at.file).filename().string(), at.line);
  };
  if (line.innermost.line == 0) return fmt::format("address {:#x}", pc);
  const std::string own = text(line.in_kernel);
  return own == text(line.innermost) ? own : fmt::format("{} (in {})", own, text(line.innermost));
}

KernelSources::Image* KernelSources::image_of(riscv::Ram kernel, Processor processor) {
  const auto known = std::ranges::find_if(images_, [&](const Image& image) { return starts_with(kernel, image.code); });
  if (known != images_.end()) return &*known;
  const std::string start(kernel.bytes, kernel.bytes + std::min(kernel.size, 1024U));
  if (unknown_.contains(start)) return nullptr;

  // A kernel is patched to run where it is loaded, and the patched file has a longer name. Of equal kernels from
  // different sources, the one compiled last is the likeliest.
  const std::string plain = fmt::format("{}.elf", name(processor));
  std::optional<Image> best;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(cache_, error), end; entry != end; entry.increment(error)) {
    if (entry->path().filename() != plain && entry->path().filename() != plain + ".xip.elf") continue;
    Image image{entry->path()};
    image.code = code_in(image.path, image.link_address);
    if (!starts_with(kernel, image.code)) continue;
    if (!best || fs::last_write_time(image.path, error) > fs::last_write_time(best->path, error))
      best = std::move(image);
  }
  if (best) return &images_.emplace_back(*std::move(best));
  unknown_.insert(start);
  return nullptr;
}

KernelLine KernelSources::find(riscv::Ram kernel, Processor processor, uint32_t pc) {
  Image* image = kernel.holds(pc) ? image_of(kernel, processor) : nullptr;
  const uint32_t offset = pc - kernel.base;
  if (image == nullptr || offset >= image->code.size()) return {};
  const auto [entry, is_new] = image->lines.try_emplace(offset);
  if (is_new) entry->second = line_in(image->path, image->link_address + offset);
  return entry->second;
}

}  // namespace sfpusim::card
