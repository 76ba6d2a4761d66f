#include "sim/card/links.hpp"

#include <algorithm>

namespace sfpusim::card {

Links::Links(Arch arch, const Grid& grid)
    : arch_(arch),
      costs_(card_costs(arch)),
      grid_(grid),
      link_free_at_(size_t{2} * grid.size.x * grid.size.y * ways),
      bank_free_at_(size_t{2} * grid.dram_channels) {}

void Links::queue(Packet& packet, uint64_t& free_at, uint64_t cycles) {
  free_at = std::max(free_at, packet.now) + cycles;
  packet.through = std::max(packet.through, free_at - packet.now);
}

void Links::cross(Packet& packet, Coordinates at, Way way) {
  queue(packet, link_free_at_[((packet.noc * grid_.size.y + at.y) * grid_.size.x + at.x) * ways + way], packet.flits);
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
      (uint64_t{request.size} + costs_.flit_bytes - 1) / costs_.flit_bytes + uint64_t{request.packets} * costs_.packet};
  if (request.multicast) {
    const Coordinates first = grid_.find(request.noc, request.start).at;
    route(packet, sender, first);
    spread(packet, first, far.at);
  } else {
    route(packet, reads ? far.at : sender, reads ? sender : far.at);
  }

  uint64_t there = hops(request.noc, sender, far.at) * costs_.hop + costs_.endpoints / 2;
  const uint64_t back = hops(request.noc, far.at, sender) * costs_.hop + costs_.endpoints / 2;
  if (far.kind == Node::Kind::dram) {
    // Each of Wormhole's channels is two banks of 1 GiB.
    const uint64_t bank = 2 * far.index + (arch_ == Arch::wormhole ? request.remote >> 30 & 1 : 0);
    const uint64_t cycles = uint64_t{request.size} * 100 / costs_.dram_bytes_per_100_cycles;
    queue(packet, bank_free_at_[bank], std::max<uint64_t>(cycles, costs_.dram_request));
    there += costs_.dram_latency;
  }
  return {packet.through, packet.through + there, packet.through + there + back};
}

}  // namespace sfpusim::card
