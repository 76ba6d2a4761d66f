// One place in the grid: L1, five RISC-V processors, a coprocessor and two NoC interfaces. An Ethernet core is the same
// with fewer processors.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "arch/address_map.hpp"
#include "sim/card/meter.hpp"
#include "sim/card/niu.hpp"
#include "sim/card/overlay.hpp"
#include "sim/riscv/hart.hpp"
#include "sim/tensix/tensix.hpp"

namespace sfpusim::card {

class Core;
class Noc;

enum Processor : uint8_t { brisc, trisc0, trisc1, trisc2, ncrisc, processor_count };

constexpr std::string_view name(Processor processor) {
  return std::array{"brisc", "trisc0", "trisc1", "trisc2", "ncrisc"}[processor];
}

/// Something that a processor, or its Tensix thread, did or waits for.
struct Notice {
  Processor processor = brisc;
  uint32_t pc = 0;
  std::string message;
  Diagnostic::Kind kind = Diagnostic::Kind::undefined;
  uint32_t related_pc = 0;
  uint64_t count = 1;
};

/// A processor, and its view of the core's address space.
class Port : public riscv::Device {
 public:
  enum class State : uint8_t { in_reset, ready, blocked, parked, faulted };

  Port(Core& core, Processor which);
  Port(const Port&) = delete;
  Port& operator=(const Port&) = delete;

  riscv::Access load(uint32_t address, uint32_t size, uint32_t& value) override;
  riscv::Access store(uint32_t address, uint32_t size, uint32_t value) override;
  [[nodiscard]] riscv::Shortcut* shortcut(uint32_t address, bool stores) const override;
  uint32_t push(std::span<const uint32_t> words) override;
  riscv::Ram code_at(uint32_t address) override;
  uint32_t* csr(uint32_t number) override;

  /// Why it is blocked or parked: "tiles in circular buffer 0".
  [[nodiscard]] std::string awaited() const;

  const Processor processor;
  State state = State::in_reset;
  uint64_t wall_clock = 0;
  bool faulted_in_firmware = false;
  uint64_t busy_since = 0;  ///< Its count of instructions when it last waited, or started any work but its own.

 private:
  [[nodiscard]] bool is_trisc() const { return processor != brisc && processor != ncrisc; }

  /// Whether what it does now takes time in a launch.
  [[nodiscard]] bool is_metered() const;
  /// Whether its thread has finished all that it was given.
  [[nodiscard]] bool is_at_ease() const;
  riscv::Access have_stored(uint32_t address, uint32_t value);
  riscv::Access meter_store(uint32_t address, uint32_t value) noexcept;

  // The shortcuts.
  riscv::Access load_overlay(uint32_t address, uint32_t& value);
  riscv::Access load_niu(uint32_t address, uint32_t& value);
  riscv::Access load_done(uint32_t address, uint32_t& value);
  riscv::Access store_overlay(uint32_t address, uint32_t value);
  riscv::Access store_niu(uint32_t address, uint32_t value);
  riscv::Access store_done(uint32_t address, uint32_t value);
  riscv::Access store_mop(uint32_t address, uint32_t value);
  riscv::Access store_gpr(uint32_t address, uint32_t value);
  riscv::Access store_config(uint32_t address, uint32_t value);
  riscv::Access store_pushed(uint32_t address, uint32_t value);

  riscv::Access store_register(uint32_t address, uint32_t size, uint32_t value);
  [[nodiscard]] bool is_in_buffers(uint32_t address) const;
  riscv::Access load_word(uint32_t address, uint32_t& value);
  riscv::Access load_tensix(uint32_t address, uint32_t& value);
  riscv::Access store_tensix(uint32_t address, uint32_t value);
  riscv::Access load_mailbox(uint32_t address, uint32_t& value);
  riscv::Access store_mailbox(uint32_t address, uint32_t value);
  uint32_t* gpr_at(uint32_t address);
  bool may_touch_registers();
  const tensix::Context* open_to_settings();
  uint32_t push_code(std::span<const uint32_t> words);
  riscv::Access push_value(uint32_t to_thread, uint32_t value) noexcept;
  void have_pushed(uint32_t count);
  uint32_t push_words(uint32_t to_thread, std::span<tensix::Pushed> words);
  riscv::Access block_at(uint32_t address);

  Core& core_;
  const uint32_t thread_;   ///< The Tensix thread that it pushes to.
  const bool owns_thread_;  ///< It is a worker's TRISC.
  const uint32_t reach_;    ///< How many threads it can push to, from its own on.
  uint32_t blocked_at_ = 0;
  uint64_t after_last_push_ = 0;
  std::map<uint32_t, uint32_t> csrs_;
  std::array<tensix::Pushed, riscv::longest_push> pushing_{};
  alignas(4) std::array<uint8_t, 8192> local_ram_{};

 public:
  riscv::Hart hart;
};

class Core : tensix::Surroundings {
 public:
  Core(Arch chip, const CorePlace& where, Coordinates grid, Noc& noc, tensix::BlockCache& cache);

  const Arch arch;
  const CorePlace place;

  [[nodiscard]] bool is_ethernet() const { return place.node.kind == Node::Kind::ethernet; }
  /// "core 3,0", as ttnn numbers it.
  [[nodiscard]] std::string name() const;
  [[nodiscard]] std::span<uint8_t> l1() const { return l1_; }

  /// Whether it is between launches.
  [[nodiscard]] bool is_resting() const { return resting_; }
  void begin_turn();
  /// Runs the start of these cores' turns, a processor of each and then the next. At a launch all go once through the
  /// same code, which then stays in the host's caches. Turns are independent, so only the speed changes.
  static void run_abreast(std::span<Core* const> cores, riscv::DecodeCache& cache, riscv::Translator* translator);
  /// The rest of its turn: its processors run until all of them wait, or until it has had its share and wants another.
  void run(riscv::DecodeCache& cache, riscv::Translator* translator);
  [[nodiscard]] bool wants_turn() const { return wants_turn_; }

  /// From the NoC. These throw Error for an address with nothing behind it.
  void read(uint64_t address, std::span<uint8_t> to);
  void write(uint64_t address, std::span<const uint8_t> from);
  Niu& niu(uint32_t noc) { return nius_[noc]; }

  void count_cycles();
  std::unique_ptr<Meter> meter;  ///< Null unless they are counted.

  /// With a shadow, the replay also sees what BRISC and NCRISC load and store among L1's buffers.
  void attach(tensix::shadow::Shadow* shadow);

  void note(Notice notice);
  std::vector<Notice> warnings;  ///< The card takes these and `faults` after each run.
  std::vector<Notice> faults;

  // For the watchdog.
  bool last_written_by_host = true;
  [[nodiscard]] bool launched_by_host() const { return launched_by_host_; }
  /// Whether it is in a kernel, and past the wait for the signal to start.
  [[nodiscard]] bool is_at_work() const;
  /// Whether its firmware polls any of these bytes between kernels.
  [[nodiscard]] bool rests_on(uint64_t address, size_t size) const;
  std::vector<Notice> waits();
  /// Every processor goes on as if its kernel had returned.
  void abandon_kernels();

  /// The memory from the start of the last kernel that a processor entered.
  [[nodiscard]] riscv::Ram kernel_of(Processor processor) const;

 private:
  friend class Port;

  /// A pass gives each processor a go.
  struct Turn {
    uint64_t start = 0;   ///< The count of instructions.
    uint64_t length = 0;  ///< In instructions, up to the last pass.
    uint32_t next = 0;    ///< In this pass.
    bool moved = false;
    bool is_on = false;
  };

  uint32_t read_register(uint32_t address) override;
  void write_register(uint32_t address, uint32_t value) override;
  void warn(Diagnostic::Kind kind, uint32_t thread, uint32_t pc, std::string_view message,
            uint32_t related_pc) override;

  /// One of those that only keep what is written.
  uint32_t& plain_register(uint32_t address);
  /// Nothing if what it shows is not simulated.
  std::optional<uint32_t> read_debug_register(uint32_t address);
  void write_niu(uint32_t address, uint32_t value);
  void run_tdma_command(uint32_t command);
  void set_soft_reset(uint32_t value);
  [[nodiscard]] uint32_t start_of(Processor processor);
  [[nodiscard]] riscv::Ram instruction_ram() const;
  [[nodiscard]] uint64_t executed() const;
  void step(riscv::Translator* translator);
  void end_pass();
  /// Unless it is stopped, this also makes it the running one, since it may load to find out.
  bool is_asleep(Port& port);
  bool run_processor(Port& port, riscv::Translator* translator);
  /// Whether the step made progress. If it throws, the processor stops.
  template <class Step>
  bool attempt(Port& port, Step step);
  void note_rest();

  Noc& noc_;
  Mapping memory_;  ///< NCRISC's instruction RAM, and then L1.
  std::span<uint8_t> l1_;
  std::array<Niu, 2> nius_;
  Overlay overlay_;
  Mapping plain_registers_{address::instruction_ram - address::tdma};
  uint32_t soft_reset_ = ~0U;
  Port* running_ = nullptr;
  riscv::DecodeCache* decoded_ = nullptr;  ///< That of its latest turn.
  Turn turn_;
  bool tensix_faulted_ = false;
  bool launched_by_host_ = true;
  bool wants_turn_ = false;
  bool resting_ = true;
  uint64_t kernels_begun_ = 0;
  std::vector<uint32_t> rests_on_;
  std::array<std::array<std::vector<uint32_t>, 4>, 4> mailboxes_;  ///< By sender, then receiver.
  std::array<Port, processor_count> ports_;
  tensix::Tensix tensix_;
};

// A parked processor loads only to see whether it should wake.
inline bool Port::is_metered() const { return core_.meter && hart.call().in_kernel && state != State::parked; }

}  // namespace sfpusim::card
