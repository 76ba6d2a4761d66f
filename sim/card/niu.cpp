#include "sim/card/niu.hpp"

#include <algorithm>

#include "arch/address_map.hpp"
#include "base/bit_field.hpp"

namespace sfpusim::card {
namespace {

constexpr uint32_t config_offset = 0x100;
constexpr uint32_t translation_on = 1 << 14;

// The words of a command buffer. An address takes three.
enum CommandWord : uint8_t { target_address = 0, return_address = 3, packet_tag = 6, control, length, length_high };

}  // namespace

Niu::Niu(Arch arch, uint32_t noc, const CorePlace& place, Coordinates grid)
    : blackhole_(arch == Arch::blackhole),
      noc_(noc),
      buffer_shift_(blackhole_ ? 11 : 10),
      send_index_(blackhole_ ? 16 : 10) {
  const Coordinates at = place.node.at;
  const Coordinates own = noc == 0 ? at : Coordinates{grid.x - 1 - at.x, grid.y - 1 - at.y};
  for (CommandBuffer& buffer : buffers_) {
    buffer[send_index_ + 1] = own.x | own.y << 6 | grid.x << 12 | grid.y << 19 | (noc ^ 1) << 28;
    buffer[send_index_ + 2] = noc << 24;
  }
  config_[0] = translation_on;
  config_[blackhole_ ? 0x12 : 0xe] = place.translated.x | place.translated.y << 6;
}

uint32_t Niu::load(uint32_t offset) const {
  if (offset - counters_offset < sizeof counters_) return counters_[(offset - counters_offset) / 4];
  if (offset - config_offset < sizeof config_) return config_[(offset - config_offset) / 4];
  const uint32_t index = offset % (1 << buffer_shift_) / 4;
  return index < send_index_ + 3 ? buffers_[(offset >> buffer_shift_) % 4][index] : 0;
}

bool Niu::store(uint32_t offset, uint32_t value) {
  const uint32_t index = offset % (1 << buffer_shift_) / 4;
  if (index < send_index_) buffers_[(offset >> buffer_shift_) % 4][index] = value;
  if (offset - config_offset < sizeof config_) config_[(offset - config_offset) / 4] = value;
  return index == send_index_ && bit_set(value, 0);
}

NocRequest Niu::decoded(const CommandBuffer& words) const {
  using enum NocRequest::Kind;
  const uint32_t flags = words[control];
  NocRequest request{.noc = noc_,
                     .size = words[length],
                     .data = words[blackhole_ ? 10 : 9],
                     .transaction = bit_field(words[packet_tag], 13, 10)};
  request.kind = bit_set(flags, 0) ? atomic : !bit_set(flags, 1) ? read : bit_set(flags, 3) ? inline_write : write;
  request.acknowledged = request.kind == read || bit_set(flags, 4);
  request.multicast = request.kind != read && bit_set(flags, 5);
  request.linked = bit_set(flags, 6);
  request.reserves_path = bit_set(flags, 8);
  request.includes_sender = bit_set(flags, 17);

  const uint32_t* far = &words[request.kind == write ? return_address : target_address];
  const uint32_t corners = blackhole_ ? far[2] : far[1] >> 4;
  request.node = coordinates_in(corners);
  request.start = coordinates_in(corners >> 12);
  request.remote = uint64_t{blackhole_ ? far[1] : far[1] % 16} << 32 | far[0];
  request.local = words[request.kind == write ? target_address : return_address];

  const uint64_t enables = (blackhole_ ? uint64_t{words[length_high]} << 32 : 0) | words[length];
  const bool has_enables = request.kind == inline_write || (request.kind == write && bit_set(flags, 2));
  if (request.kind == atomic) request.operation = words[length];
  if (request.kind == atomic || (has_enables && request.remote >= address::local_ram)) {
    request.size = 4;
  } else if (has_enables) {
    request.remote &= ~uint64_t{15};
    request.local &= ~15U;
    request.size = request.kind == inline_write ? 16 : blackhole_ ? 64 : 32;
    request.byte_mask =
        request.kind == inline_write ? enables | enables >> 16 | enables >> 32 | enables >> 48 : enables;
  }
  request.packets = (std::max(request.size, 1U) - 1) / (blackhole_ ? 16384 : 8192) + 1;
  return request;
}

NocRequest Niu::take_request(uint32_t offset) {
  const NocRequest request = decoded(buffers_[(offset >> buffer_shift_) % 4]);
  const auto count = [&](uint32_t counter) { counters_[counter] += request.packets; };
  const uint32_t posted = request.acknowledged ? 0 : 1;
  count(commands_accepted);
  if (request.acknowledged) count(first_outstanding + request.transaction);
  if (request.kind == NocRequest::Kind::read) {
    count(reads_started);
    count(reads_sent);
  } else if (request.kind == NocRequest::Kind::atomic) {
    count(atomics_sent + posted);
    if (request.acknowledged) count(atomics_started);
  } else {
    count(writes_started + posted);
    count(writes_sent + posted);
  }
  return request;
}

void Niu::complete(const NocRequest& request, uint32_t receivers) {
  if (!request.acknowledged) return;
  counters_[first_outstanding + request.transaction] -= request.packets;
  counters_[counter_of_answers(request)] += request.packets * receivers;
}

Niu::Counter Niu::counter_of_answers(const NocRequest& request) {
  if (request.kind == NocRequest::Kind::read) return read_answers;
  return request.kind == NocRequest::Kind::atomic ? atomic_answers : write_acks;
}

}  // namespace sfpusim::card
