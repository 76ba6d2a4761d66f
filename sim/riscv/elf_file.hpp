// A 32-bit RISC-V executable, read with libelf.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "arch/chip.hpp"

struct Elf;

namespace sfpusim::riscv {

struct Segment {
  uint32_t address = 0;
  std::vector<uint8_t> bytes;
  bool writable = false;
  bool executable = false;
};

class ElfFile {
 public:
  /// Fails, calling the file `label`, unless it is a whole RV32 executable.
  ElfFile(std::string bytes, std::string label);
  ElfFile(const ElfFile&) = delete;  // libelf points into bytes_.
  ElfFile& operator=(const ElfFile&) = delete;

  [[nodiscard]] const std::vector<Segment>& segments() const { return segments_; }
  [[nodiscard]] const std::vector<uint32_t>& constructors() const { return constructors_; }
  [[nodiscard]] std::optional<uint32_t> symbol(std::string_view name) const;
  /// The chip that the compiler targeted, if the file says.
  [[nodiscard]] std::optional<Arch> arch() const { return arch_; }
  [[nodiscard]] Elf* handle() const { return elf_.get(); }

 private:
  [[noreturn]] void refuse(std::string_view why) const;
  [[nodiscard]] std::string_view contents(uint64_t offset, uint64_t size) const;
  void check_header();
  void read_segments();
  void read_sections();

  std::string bytes_;
  std::string label_;
  std::unique_ptr<Elf, int (*)(Elf*)> elf_;
  std::vector<Segment> segments_;
  std::vector<uint32_t> constructors_;
  std::map<std::string_view, uint32_t> symbols_;
  std::optional<Arch> arch_;
};

}  // namespace sfpusim::riscv
