#include "sim/riscv/elf_file.hpp"

#include <gelf.h>

#include <algorithm>
#include <cstring>

#include "base/error.hpp"

namespace sfpusim::riscv {
namespace {

constexpr uint64_t max_memory = 16 << 20;  // A core has 1.5 MB.
constexpr uint32_t riscv_attributes_section = 0x7000'0003;

struct Target {
  Arch arch;
  std::string_view extension;
  std::string_view later_extension;
  uint16_t machine;  ///< Early SFPI releases gave each chip its own.
};

constexpr Target targets[] = {{Arch::grayskull, "xttgs", "xtttensixgs", 242},
                              {Arch::wormhole, "xttwh", "xtttensixwh", 0x5151},
                              {Arch::blackhole, "xttbh", "xtttensixbh", 0x6151}};

Elf* open_in_memory(std::string& bytes) {
  static const bool ready = elf_version(EV_CURRENT) != EV_NONE;
  return ready ? elf_memory(bytes.data(), bytes.size()) : nullptr;
}

std::optional<Arch> arch_in_attributes(std::string_view attributes) {
  const auto has = [&](std::string_view text) { return attributes.find(text) != std::string_view::npos; };
  for (const Target& target : targets) {
    if (has(target.extension) || has(target.later_extension)) return target.arch;
  }
  return std::nullopt;
}

void read_symbols(Elf* elf, Elf_Scn* section, size_t names, std::map<std::string_view, uint32_t>& symbols) {
  Elf_Data* data = elf_getdata(section, nullptr);
  GElf_Sym symbol;
  for (int i = 0; gelf_getsym(data, i, &symbol) != nullptr; ++i) {
    const char* name = elf_strptr(elf, names, symbol.st_name);
    if (name != nullptr && symbol.st_shndx != SHN_UNDEF) symbols[name] = static_cast<uint32_t>(symbol.st_value);
  }
}

}  // namespace

ElfFile::ElfFile(std::string bytes, std::string label)
    : bytes_(std::move(bytes)), label_(std::move(label)), elf_(nullptr, elf_end) {
  check_header();
  read_segments();
  read_sections();
}

std::optional<uint32_t> ElfFile::symbol(std::string_view name) const {
  const auto found = symbols_.find(name);
  return found == symbols_.end() ? std::nullopt : std::optional(found->second);
}

void ElfFile::refuse(std::string_view why) const { fail(ErrorKind::input, "{} {}", label_, why); }

std::string_view ElfFile::contents(uint64_t offset, uint64_t size) const {
  if (offset + size > bytes_.size()) {
    refuse(fmt::format("is truncated: it has {} bytes, and its headers need {}", bytes_.size(), offset + size));
  }
  return std::string_view(bytes_).substr(offset, size);
}

void ElfFile::check_header() {
  if (!bytes_.starts_with(ELFMAG)) refuse("is not an ELF file");
  Elf32_Ehdr header;
  std::memcpy(&header, contents(0, sizeof header).data(), sizeof header);
  const auto* early = std::ranges::find(targets, header.e_machine, &Target::machine);
  if (early != std::end(targets)) arch_ = early->arch;
  if (header.e_ident[EI_CLASS] != ELFCLASS32 || header.e_ident[EI_DATA] != ELFDATA2LSB ||
      (header.e_machine != EM_RISCV && !arch_)) {
    refuse("is for another processor; a Tensix kernel is a 32-bit RISC-V program built by the SFPI compiler");
  }
  if (header.e_type != ET_EXEC) refuse("is not a linked executable");
  if ((header.e_flags & EF_RISCV_RVC) != 0) refuse("uses compressed instructions, which a Tensix core does not have");
  // libelf reads a file whose tables are cut off as one that has none.
  static_cast<void>(contents(header.e_phoff, header.e_phnum * sizeof(Elf32_Phdr)));
  static_cast<void>(contents(header.e_shoff, header.e_shnum * sizeof(Elf32_Shdr)));
  if (header.e_phoff % 4 != 0 || header.e_shoff % 4 != 0) refuse("is damaged: its tables are not aligned");
  elf_.reset(open_in_memory(bytes_));
  if (elf_kind(elf_.get()) != ELF_K_ELF) refuse("is damaged: its header cannot be read");
}

void ElfFile::read_segments() {
  uint64_t total = 0;
  GElf_Phdr header;
  for (int i = 0; gelf_getphdr(elf_.get(), i, &header) != nullptr; ++i) {
    if (header.p_type != PT_LOAD || header.p_memsz == 0) continue;
    total += header.p_memsz;
    if (total > max_memory || segments_.size() == 64) refuse("needs more memory than a Tensix core has");
    if (header.p_filesz > header.p_memsz || (header.p_vaddr + header.p_memsz) > (uint64_t{1} << 32)) {
      refuse("is damaged: a segment does not fit its place in memory");
    }
    const std::string_view stored = contents(header.p_offset, header.p_filesz);
    Segment& segment = segments_.emplace_back(Segment{.address = static_cast<uint32_t>(header.p_vaddr),
                                                      .bytes = {stored.begin(), stored.end()},
                                                      .writable = (header.p_flags & PF_W) != 0,
                                                      .executable = (header.p_flags & PF_X) != 0});
    segment.bytes.resize(header.p_memsz);
  }
}

void ElfFile::read_sections() {
  for (Elf_Scn* section = elf_nextscn(elf_.get(), nullptr); section != nullptr;
       section = elf_nextscn(elf_.get(), section)) {
    GElf_Shdr header;
    if (gelf_getshdr(section, &header) == nullptr) refuse("is damaged: a section header cannot be read");
    if (header.sh_type == SHT_NOBITS || header.sh_type == SHT_NULL) continue;
    const std::string_view stored = contents(header.sh_offset, header.sh_size);
    if (header.sh_type == SHT_SYMTAB) read_symbols(elf_.get(), section, header.sh_link, symbols_);
    if (header.sh_type == riscv_attributes_section && !arch_) arch_ = arch_in_attributes(stored);
    if (header.sh_type != SHT_INIT_ARRAY) continue;
    for (size_t at = 0; at + 4 <= stored.size(); at += 4) std::memcpy(&constructors_.emplace_back(), &stored[at], 4);
  }
}

}  // namespace sfpusim::riscv
