#include "sim/card/noc.hpp"

#include <algorithm>
#include <cstring>

#include "arch/address_map.hpp"
#include "sim/card/ethernet.hpp"
#include "sim/card/replay.hpp"

namespace sfpusim::card {
namespace {

using RequestKind = NocRequest::Kind;

constexpr uint64_t every_byte = ~uint64_t{0};

/// Changes 16 bytes of L1, as an atomic request's operation says.
void apply_atomic(uint32_t operation, uint32_t data, std::array<uint32_t, 4>& line) {
  uint32_t& word = line[operation % 4];
  switch (bit_field(operation, 15, 12)) {
    case 0: return;
    case 1: {
      const uint32_t mask = (2U << bit_field(operation, 6, 2)) - 1;
      word = (word & ~mask) | ((word + data) & mask);
      return;
    }
    case 3:
      for (int i = 0; i < 8; ++i) {
        const uint32_t mask = bit_set(operation, 2 + i) ? 0xffffU << 16 * (i % 2) : 0;
        line[i / 2] = (line[i / 2] & ~mask) | (data & mask);
      }
      return;
    case 4: word = word == bit_field(operation, 5, 2) ? bit_field(operation, 9, 6) : word; return;
    case 6: word = data; return;
    case 7: line[bit_field(operation, 3, 2)] = data; return;
    default: fail(ErrorKind::unsupported, "the NoC atomic operation {:#x} is not simulated", operation);
  }
}

template <class T>
std::span<uint8_t> bytes_of(T& value) {
  return {reinterpret_cast<uint8_t*>(&value), sizeof value};
}

std::span<uint8_t> own_memory(const Core& core, uint32_t address, uint32_t size) {
  if (uint64_t{address} + size > core.l1().size())
    fail(ErrorKind::input, "a NoC request's {} bytes at {:#x} are outside L1", size, address);
  return core.l1().subspan(address, size);
}

}  // namespace

Noc::Noc(const Board& board, tensix::BlockCache& cache)
    : grid(board),
      pcie(board.arch),
      arch_(board.arch),
      arc_(board),
      outboxes_(grid.cores.size()),
      is_awake_(grid.cores.size()) {
  for (const CorePlace& place : grid.cores) {
    cores.push_back(std::make_unique<Core>(arch_, place, grid.size, *this, cache));
    if (cores.back()->is_ethernet()) report_no_link(arch_, cores.back()->l1());
  }
  for (uint32_t i = 0; i < grid.dram_channels; ++i)
    dram_.emplace_back(size_t{arch_ == Arch::blackhole ? 4U : 2U} << 30).prefer_large_pages();
}

void Noc::wake(uint32_t core) {
  if (!is_awake_[core]) awake_.push_back(core);
  is_awake_[core] = true;
}

std::vector<uint32_t> Noc::take_awake() {
  for (const uint32_t core : awake_) is_awake_[core] = false;
  std::ranges::sort(awake_);
  return std::exchange(awake_, {});
}

std::span<uint8_t> Noc::in_dram(const Node& node, uint64_t address, size_t size) const {
  const std::span<uint8_t> channel = dram_[node.index].bytes();
  if (address > channel.size() || size > channel.size() - address) {
    fail(ErrorKind::input, "the {} bytes at {:#x} are outside DRAM channel {}", size, address, node.index);
  }
  return channel.subspan(address, size);
}

void Noc::read(const Node& node, uint64_t address, std::span<uint8_t> to) {
  read_bytes(node, address, to);
  if (replay != nullptr) replay->was_read(node, address, to);
}

inline void Noc::read_bytes(const Node& node, uint64_t address, std::span<uint8_t> to) {
  switch (node.kind) {
    case Node::Kind::dram: std::memcpy(to.data(), in_dram(node, address, to.size()).data(), to.size()); return;
    case Node::Kind::ethernet: wake(node.index); [[fallthrough]];
    case Node::Kind::worker: return cores[node.index]->read(address, to);
    case Node::Kind::pcie: return pcie.read_host(address, to);
    case Node::Kind::arc:
      for (size_t i = 0; i < to.size(); ++i) to[i] = arc_.load((address + i) & ~3U) >> 8 * ((address + i) % 4);
      return;
    default: fail(ErrorKind::input, "there is nothing to read at that place on the NoC");
  }
}

void Noc::write(const Node& node, uint64_t address, std::span<const uint8_t> from, bool by_host) {
  switch (node.kind) {
    case Node::Kind::dram: std::memcpy(in_dram(node, address, from.size()).data(), from.data(), from.size()); return;
    case Node::Kind::ethernet:
    case Node::Kind::worker:
      cores[node.index]->last_written_by_host = by_host;
      wake(node.index);
      return cores[node.index]->write(address, from);
    case Node::Kind::pcie: return pcie.write_host(address, from);
    case Node::Kind::arc:
      for (size_t i = 0; i + 4 <= from.size(); i += 4) {
        uint32_t value = 0;
        std::memcpy(&value, &from[i], 4);
        arc_.store(address + i, value);
      }
      return;
    default: fail(ErrorKind::input, "there is nothing to write to at that place on the NoC");
  }
}

void Noc::check_alignment(Core& sender, const NocRequest& request, const Node& node, Processor processor,
                          uint32_t pc) const {
  const bool wide =
      request.kind == RequestKind::read && node.kind != Node::Kind::worker && node.kind != Node::Kind::ethernet;
  const uint32_t unit = !wide ? 16 : arch_ == Arch::blackhole ? 64 : 32;
  const bool is_register =
      request.local >= address::local_ram || (node.kind == Node::Kind::worker && request.remote >= address::local_ram);
  if ((request.local ^ request.remote) % unit == 0 || is_register || request.size == 0) return;
  sender.note(
      {processor, pc,
       fmt::format("a NoC transfer's two addresses, {:#x} here and {:#x} there, differ modulo {}; a card shifts or "
                   "drops such data, and here it is copied as asked",
                   request.local, request.remote, unit)});
}

void Noc::send(Core& sender, const NocRequest& request, Processor processor, uint32_t pc) {
  const Node& node = grid.find(request.noc, request.node);
  if (node.kind == Node::Kind::nothing && !request.multicast) {
    fail(ErrorKind::input, "it sends a request to {},{} on NoC {}, where there is nothing", request.node.x,
         request.node.y, request.noc);
  }
  if (request.kind == RequestKind::read || request.kind == RequestKind::write)
    check_alignment(sender, request, node, processor, pc);
  if (replay != nullptr) replay->sent(sender, request);

  std::array<uint32_t, 4> words{request.data, request.data, request.data, request.data};
  std::span<const uint8_t> payload;
  if (request.kind == RequestKind::write && request.local < address::local_ram) {
    payload = own_memory(sender, request.local, request.size);
  } else if (request.kind == RequestKind::write || request.kind == RequestKind::inline_write) {
    if (request.kind == RequestKind::write) sender.read(request.local, bytes_of(words[0]));
    payload = bytes_of(words).first(std::min<size_t>(request.size, sizeof words));
  }

  Outbox& outbox = outboxes_[sender.place.node.index];
  const bool own_l1 =
      node.kind == Node::Kind::worker && node.index == sender.place.node.index && request.remote < address::local_ram;
  const bool fills_l1 = request.kind != RequestKind::read || request.local < address::local_ram;
  if (!request.multicast && fills_l1 && (node.kind == Node::Kind::dram || (own_l1 && !outbox.has_read)))
    return carry_out(sender, request, payload);
  outbox.has_read |= request.kind == RequestKind::read;
  Letter& letter = outbox.letters.emplace_back(Letter{request, outbox.payloads.size(), processor, pc});
  outbox.payloads.insert(outbox.payloads.end(), payload.begin(), payload.end());

  // Kernels use their own copy of a multicast as soon as it has been sent, without waiting for the answers.
  if (!request.multicast || !request.includes_sender || request.remote >= address::local_ram) return;
  if (std::ranges::count(grid.workers_between(request.noc, request.start, request.node), sender.place.node.index) == 0)
    return;
  letter.request.reached_sender = true;
  apply(sender, request, sender.place.node, payload);
}

void Noc::deliver(Core& sender) {
  Outbox& outbox = outboxes_[sender.place.node.index];
  if (outbox.letters.empty()) return;
  wake(sender.place.node.index);
  // A request may write another core's command buffer, or this one's, and so add to an outbox.
  Outbox taken = std::exchange(outbox, {});
  for (size_t i = 0; i < taken.letters.size(); ++i) {
    const Letter& letter = taken.letters[i];
    const size_t end = i + 1 < taken.letters.size() ? taken.letters[i + 1].payload : taken.payloads.size();
    try {
      carry_out(sender, letter.request, std::span(taken.payloads).subspan(letter.payload, end - letter.payload));
    } catch (const Error& error) {
      sender.niu(letter.request.noc).complete(letter.request, 1);
      sender.faults.push_back({letter.processor, letter.pc, error.what()});
    }
  }
  if (!outbox.letters.empty()) return;
  taken.letters.clear();
  taken.payloads.clear();
  taken.has_read = false;
  outbox = std::move(taken);
}

void Noc::carry_out(Core& sender, const NocRequest& request, std::span<const uint8_t> payload) {
  uint32_t receivers = 1;
  if (request.multicast) {
    std::vector<uint32_t> workers = grid.workers_between(request.noc, request.start, request.node);
    if (!request.includes_sender) std::erase(workers, sender.place.node.index);
    receivers = workers.size();
    if (request.reached_sender) std::erase(workers, sender.place.node.index);
    for (const uint32_t worker : workers) apply(sender, request, grid.cores[worker].node, payload);
  } else {
    apply(sender, request, grid.find(request.noc, request.node), payload);
  }
  sender.niu(request.noc).complete(request, receivers);
}

void Noc::apply(Core& sender, const NocRequest& request, const Node& node, std::span<const uint8_t> payload) {
  // A core that writes to itself does so during its turn, when it must touch nothing that others share.
  const bool own = node.kind == Node::Kind::worker && node.index == sender.place.node.index;
  const auto put = [&](uint64_t address, std::span<const uint8_t> bytes) {
    own ? sender.write(address, bytes) : write(node, address, bytes, false);
  };
  if (request.arrival != 0 && node.kind == Node::Kind::worker)
    cores[node.index]->meter->received(request.remote, sender.place.node.index, request.arrival);
  if (request.kind == RequestKind::read) {
    if (request.local < address::local_ram)
      return read(node, request.remote, own_memory(sender, request.local, request.size));
    uint32_t word = 0;
    read(node, request.remote, bytes_of(word));
    return sender.write(request.local, bytes_of(word));
  }
  if (request.kind == RequestKind::atomic) {
    std::array<uint32_t, 4> line{};
    read(node, request.remote & ~uint64_t{15}, bytes_of(line));
    uint32_t answer = line[request.remote / 4 % 4];
    apply_atomic(request.operation, request.data, line);
    put(request.remote & ~uint64_t{15}, bytes_of(line));
    if (request.acknowledged) std::memcpy(own_memory(sender, request.local, 4).data(), &answer, 4);
    return;
  }
  if (request.byte_mask == every_byte) return put(request.remote, payload);
  for (size_t i = 0; i < payload.size(); ++i) {
    if ((request.byte_mask >> i & 1) != 0) put(request.remote + i, payload.subspan(i, 1));
  }
}

}  // namespace sfpusim::card
