// A core's interface to one NoC: four command buffers, and the counters that barriers poll.
#pragma once

#include <array>
#include <cstdint>

#include "sim/card/grid.hpp"

namespace sfpusim::card {

struct NocRequest {
  enum class Kind : uint8_t { read, write, inline_write, atomic };

  Kind kind = Kind::read;
  uint32_t noc = 0;
  Coordinates node;     ///< The other end, or a multicast's last corner.
  Coordinates start;    ///< A multicast's first corner.
  uint64_t remote = 0;  ///< The address there.
  uint32_t local = 0;   ///< The address here: a write's data, or where an answer goes.
  uint32_t size = 0;
  uint64_t byte_mask = ~uint64_t{0};  ///< The bytes of a short write that count.
  uint32_t data = 0;                  ///< Of an inline write or an atomic.
  uint32_t operation = 0;             ///< An atomic's.
  uint32_t transaction = 0;
  uint32_t packets = 1;
  uint32_t arrival = 0;  ///< While cycles are counted, the signal that it raises at the other end.
  bool acknowledged = false;
  bool multicast = false;
  bool includes_sender = false;
  bool reserves_path = false;   ///< A multicast waits until every router on its way is ready.
  bool linked = false;          ///< It keeps that path for the next.
  bool reached_sender = false;  ///< A multicast's sender has its copy already.
};

class Niu {
 public:
  static constexpr uint32_t counters_offset = 0x200;

  enum Counter : uint8_t {
    atomic_answers,
    write_acks,
    read_answers,
    commands_accepted = 4,
    reads_sent,
    atomics_sent,  // For this and the two below, the next counter is that of posted requests.
    writes_sent = 10,
    writes_started = 12,
    reads_started = 14,
    atomics_started,
    first_outstanding,  // One for each transaction id.
  };

  static Counter counter_of_answers(const NocRequest& request);

  Niu(Arch arch, uint32_t noc, const CorePlace& place, Coordinates grid);

  [[nodiscard]] uint32_t load(uint32_t offset) const;

  /// Whether a store there can send a request.
  [[nodiscard]] bool sends(uint32_t offset) const { return offset % (1 << buffer_shift_) / 4 == send_index_; }
  /// True if that sends a request, which `take_request` then gives.
  bool store(uint32_t offset, uint32_t value);
  NocRequest take_request(uint32_t offset);

  /// Counts the answers to a request that reached this many nodes.
  void complete(const NocRequest& request, uint32_t receivers);

 private:
  using CommandBuffer = std::array<uint32_t, 19>;

  [[nodiscard]] NocRequest decoded(const CommandBuffer& words) const;

  bool blackhole_;
  uint32_t noc_;
  uint32_t buffer_shift_;
  uint32_t send_index_;
  std::array<CommandBuffer, 4> buffers_{};
  std::array<uint32_t, 64> counters_{};
  std::array<uint32_t, 64> config_{};
};

}  // namespace sfpusim::card
