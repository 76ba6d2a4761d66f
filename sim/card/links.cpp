#include "sim/card/links.hpp"

#include <algorithm>
#include <utility>

namespace sfpusim::card {

Links::Links(Arch arch, const Grid& grid)
    : arch_(arch),
      costs_(card_costs(arch)),
      grid_(grid),
      links_(size_t{2} * grid.size.x * grid.size.y * ways),
      banks_(size_t{2} * grid.dram_channels) {}

void Links::queue(Packet& packet, uint64_t& free_at, uint64_t cycles) {
  free_at = std::max(free_at, packet.now) + cycles;
  packet.through = std::max(packet.through, free_at - packet.now);
}

Links::Link& Links::link(uint32_t noc, Coordinates at, Way way) {
  return links_[((noc * grid_.size.y + at.y) * grid_.size.x + at.x) * ways + way];
}

[[gnu::always_inline]] inline void Links::cross(Packet& packet, Coordinates at, Way way) {
  Link& own = link(packet.noc, at, way);
  const Node* ahead = std::exchange(own.written, packet.written);
  const bool blocked = way < inward && own.free_at > packet.now && packet.written != nullptr && ahead != nullptr &&
                       ahead != packet.written;
  queue(packet, own.free_at, packet.flits + (blocked ? packet.flits * costs_.blocking / 100 : 0));
}

// Each NoC is a torus that flows one way: NoC 0 to the right and down, and NoC 1 to the left and up.
Coordinates Links::run(Packet& packet, Coordinates from, Coordinates to, Way way) {
  const auto axis = way == along_x ? &Coordinates::x : &Coordinates::y;
  const uint32_t length = grid_.size.*axis;
  for (uint32_t& at = from.*axis; at != to.*axis % length;) {
    cross(packet, from, way);
    at += packet.noc == 0 ? 1 : length - 1;
    if (at >= length) at -= length;
  }
  return from;
}

void Links::route(Packet& packet, Coordinates from, Coordinates to) {
  cross(packet, from, outward);
  const Coordinates corner = run(packet, from, to, packet.noc == 0 ? along_x : along_y);
  cross(packet, run(packet, corner, to, packet.noc == 0 ? along_y : along_x), inward);
}

/// A multicast goes along one edge of its rectangle, and from there along every row or column.
void Links::spread(Packet& packet, Coordinates first, Coordinates last) {
  const Way edge = packet.noc == 0 ? along_x : along_y;
  const auto axis = edge == along_x ? &Coordinates::x : &Coordinates::y;
  const uint32_t length = grid_.size.*axis;
  run(packet, first, last, edge);
  for (Coordinates at = first;; at.*axis = (at.*axis + (packet.noc == 0 ? 1 : length - 1)) % length) {
    run(packet, at, last, edge == along_x ? along_y : along_x);
    if (at.*axis == last.*axis % length) return;
  }
}

uint32_t Links::hops(uint32_t noc, Coordinates from, Coordinates to) const {
  if (noc == 1) std::swap(from, to);
  const auto [width, height] = grid_.size;
  return (to.x + width - from.x) % width + (to.y + height - from.y) % height;
}

Links::Delays Links::send(Coordinates sender, const NocRequest& request, uint64_t now) {
  const Node& far = grid_.find(request.noc, request.node);
  const bool reads = request.kind == NocRequest::Kind::read;
  Packet packet{
      request.noc, now,
      (uint64_t{request.size} + costs_.flit_bytes - 1) / costs_.flit_bytes + uint64_t{request.packets} * costs_.packet,
      reads ? nullptr : &far};
  uint64_t there = hops(request.noc, sender, far.at) * costs_.hop + costs_.endpoints / 2;
  const uint64_t back = hops(request.noc, far.at, sender) * costs_.hop + costs_.endpoints / 2;
  if (request.multicast) {
    // Reserving a path takes a round trip, which a linked packet saves the next.
    Link& out = link(request.noc, sender, outward);
    const uint32_t trips =
        (std::exchange(out.is_kept, request.linked) ? 0 : 1) + (request.linked ? 0 : request.packets - 1);
    if (request.reserves_path) queue(packet, out.free_at, trips * (there + back));
    const Coordinates first = grid_.find(request.noc, request.start).at;
    route(packet, sender, first);
    spread(packet, first, far.at);
  } else {
    route(packet, reads ? far.at : sender, reads ? sender : far.at);
  }

  if (far.kind == Node::Kind::dram) {
    // Each of Wormhole's channels is two banks of 1 GiB.
    Bank& bank = banks_[2 * size_t{far.index} + (arch_ == Arch::wormhole ? request.remote >> 30 & 1 : 0)];
    const uint64_t rate = costs_.dram_bytes_per_100_cycles;
    const uint64_t cycles = std::max<uint64_t>((uint64_t{request.size} * 100 + rate / 2) / rate, costs_.dram_request);
    const bool turns = std::exchange(bank.reads, reads) != reads && bank.free_at > now;
    queue(packet, bank.free_at, cycles + (turns ? costs_.dram_turnaround.value : 0));
    there += costs_.dram_latency;
  }
  return {packet.through, packet.through + there, packet.through + there + back};
}

}  // namespace sfpusim::card
