#include "sim/launch/core_group.hpp"

#include <algorithm>

#include "arch/isa.hpp"
#include "arch/mad.hpp"
#include "base/buffer.hpp"
#include "base/error.hpp"
#include "sim/launch/executable.hpp"
#include "sim/tensix/sfpu/engine/code.hpp"

namespace sfpusim {

using namespace sfpu;

namespace {

constexpr size_t access_words = 4 * dst_columns;  // A load or a store addresses four rows.

double number_of(uint32_t word, Note::Number number, Arch arch) {
  const auto integer = static_cast<int32_t>(word);
  switch (number) {
    case Note::Number::integer: return arch == Arch::grayskull ? integer >> grayskull_shift : integer;
    case Note::Number::sign_magnitude: return integer < 0 ? -(integer & INT32_MAX) : integer;
    default: return float_of(word);
  }
}

struct Sighting {
  const Note* note;
  uint32_t word;
  bool enabled;
};

/// The instructions that work on one vector: from the store before its first access, up to its last.
std::span<const Sighting> span_of(std::span<const Sighting> sightings, int vector) {
  const auto accesses = [&](const Sighting& sighting) { return sighting.note->access == vector; };
  auto first = std::ranges::find_if(sightings, accesses);
  if (first == sightings.end()) return {};
  while (first != sightings.begin() && !first[-1].note->stores) --first;
  return {first, std::find_if(sightings.rbegin(), sightings.rend(), accesses).base()};
}

}  // namespace

struct CoreGroup::State {
  std::shared_ptr<const Code> code;
  size_t core_lanes = 0;
  size_t slot_lanes = 0;
  Words slots;
  Words constants;          ///< A copy, to have them aligned.
  std::vector<bool> begun;  ///< Whether each pass has had its first tile.

  [[nodiscard]] uint32_t* at(size_t slot, size_t core) { return &slots[slot * slot_lanes + core * core_lanes]; }

  [[nodiscard]] Memory memory(size_t active) {
    return {slots.data(), slot_lanes, std::min(active * core_lanes, slot_lanes), constants.data(), code->arch};
  }

  [[nodiscard]] uint32_t* dst(size_t core, size_t first_row, size_t words) {
    const size_t first = first_row * dst_columns;
    if (first % access_words != 0 || words % access_words != 0 || first + words > code->dst_slots * core_lanes) {
      fail(ErrorKind::input, "{} words from row {} are not whole groups of four rows in the launch's Dst tiles", words,
           first_row);
    }
    return at(code->first_dst_slot + first / core_lanes, core);
  }

  [[nodiscard]] std::span<const Operation> next(size_t pass) {
    if (!begun.at(pass)) {
      begun[pass] = true;
      return code->first_tile[pass];
    }
    if (!code->why_not_repeatable.empty()) fail(ErrorKind::unsupported, "{}", code->why_not_repeatable);
    return code->later_tiles[pass];
  }

  [[nodiscard]] uint32_t word(int32_t operand, size_t core, size_t lane) {
    return operand < 0 ? constants[~operand * group_lanes] : at(operand, core)[lane];
  }
};

CoreGroup::CoreGroup(const Schedule& schedule, size_t cores) : state_(std::make_unique<State>()) {
  State& s = *state_;
  s.code = schedule.code;
  s.core_lanes = chip(s.code->arch).lanes;
  s.slot_lanes = cores * s.core_lanes;
  s.slots.resize(s.code->slots * s.slot_lanes);
  s.constants.assign(s.code->constants.begin(), s.code->constants.end());
  std::fill_n(s.slots.begin(), s.code->first_dst_slot * s.slot_lanes, 0);
  for (size_t i = 0; i < s.slot_lanes; ++i) s.at(lane_number_slot, 0)[i] = i % s.core_lanes;
}

CoreGroup::CoreGroup(CoreGroup&&) noexcept = default;
CoreGroup& CoreGroup::operator=(CoreGroup&&) noexcept = default;
CoreGroup::~CoreGroup() = default;

void CoreGroup::set_arguments(size_t core, std::span<const uint32_t> arguments) {
  State& s = *state_;
  for (size_t i = 0; first_argument_slot + i < s.code->first_dst_slot; ++i) {
    std::fill_n(s.at(first_argument_slot + i, core), s.core_lanes, i < arguments.size() ? arguments[i] : 0);
  }
}

void CoreGroup::set_prng(size_t core, std::span<const uint32_t> lanes) {
  std::copy_n(lanes.begin(), std::min(lanes.size(), state_->core_lanes), state_->at(prng_slot, core));
}

void CoreGroup::init() {
  State& s = *state_;
  std::fill_n(s.at(s.code->first_dst_slot, 0), s.code->dst_slots * s.slot_lanes, 0);
  s.begun.assign(s.code->first_tile.size(), false);
  execute(s.code->init, s.memory(s.slot_lanes / s.core_lanes));
}

// A Grayskull vector is four whole rows.
void CoreGroup::write(size_t core, size_t first_row, std::span<const uint32_t> words) {
  State& s = *state_;
  uint32_t* slot = s.dst(core, first_row, words.size());
  const uint32_t mask = s.code->dst_mask;
  if (s.core_lanes == group_lanes) return split_columns(words, mask, slot, s.slot_lanes);
  for (size_t first = 0; first < words.size(); first += access_words, slot += s.slot_lanes) {
    std::array<uint32_t, access_words> rows{};
    for (size_t i = 0; i < access_words; ++i) rows[i] = words[first + i] & mask;
    std::ranges::copy(rows, slot);
  }
}

void CoreGroup::read(size_t core, size_t first_row, std::span<uint32_t> words) const {
  State& s = *state_;
  const uint32_t* slot = s.dst(core, first_row, words.size());
  if (s.core_lanes == group_lanes) return join_columns(slot, s.slot_lanes, words);
  for (size_t first = 0; first < words.size(); first += access_words, slot += s.slot_lanes) {
    std::copy_n(slot, access_words, &words[first]);
  }
}

void CoreGroup::run(size_t pass, size_t active) { execute(state_->next(pass), state_->memory(active)); }

std::span<const Operation> CoreGroup::take_pass(size_t pass) { return state_->next(pass); }
Memory CoreGroup::memory(size_t active) { return state_->memory(active); }

void CoreGroup::observe(size_t pass, size_t active, size_t core, size_t position, std::vector<Observation>& log) {
  State& s = *state_;
  const size_t vectors = access_words / s.core_lanes;  // In four rows.
  const size_t lane = position % access_words / vectors;
  const auto vector = static_cast<int>(position / access_words * vectors + position % vectors);

  std::vector<Sighting> sightings;
  for (const Operation& operation : s.next(pass)) {
    execute({&operation, 1}, s.memory(active));
    if (operation.op != VectorOp::watch) continue;
    sightings.push_back({&s.code->notes[operation.imm], s.word(operation.in[0], core, lane),
                         (s.word(operation.in[1], core, lane) & sign_mask) != 0});
  }
  for (const auto& [note, word, enabled] : span_of(sightings, vector)) {
    const int subject = note->access != Note::nowhere ? note->access : note->depends_on;
    if (subject != Note::nowhere && subject != vector) continue;
    log.push_back({disassemble(note->word, s.code->arch), note->file, note->line, note->target, word,
                   number_of(word, note->number, s.code->arch), enabled});
  }
}

}  // namespace sfpusim
