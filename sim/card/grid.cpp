#include "sim/card/grid.hpp"

#include "base/names.hpp"

namespace sfpusim::card {
namespace {

using Kind = Node::Kind;
using Channel = std::array<Coordinates, 3>;

constexpr std::array<uint32_t, 8> wormhole_columns{1, 2, 3, 4, 6, 7, 8, 9};
constexpr std::array<uint32_t, 10> wormhole_rows{1, 2, 3, 4, 5, 7, 8, 9, 10, 11};
constexpr std::array<Channel, 6> wormhole_dram{{{{{0, 0}, {0, 1}, {0, 11}}},
                                                {{{0, 5}, {0, 6}, {0, 7}}},
                                                {{{5, 0}, {5, 1}, {5, 11}}},
                                                {{{5, 2}, {5, 9}, {5, 10}}},
                                                {{{5, 3}, {5, 4}, {5, 8}}},
                                                {{{5, 5}, {5, 6}, {5, 7}}}}};

constexpr std::array<uint32_t, 14> blackhole_columns{1, 2, 3, 4, 5, 6, 7, 10, 11, 12, 13, 14, 15, 16};
/// Four channels in column 0, and four in column 9.
constexpr std::array<uint32_t, 12> blackhole_dram_rows{0, 1, 11, 2, 10, 3, 9, 4, 8, 5, 7, 6};
constexpr std::array<uint32_t, 12> blackhole_ethernet_columns{1, 16, 2, 15, 3, 14, 4, 13, 5, 12, 6, 11};

}  // namespace

Board parse_board(std::string_view name) {
  return parse_name<Board>(name, "board", "wormhole, n150, n300, blackhole, p100, p150",
                           {{"wormhole", {Arch::wormhole, 0}},
                            {"wormhole_b0", {Arch::wormhole, 0}},
                            {"n150", {Arch::wormhole, 1}},
                            {"n300", {Arch::wormhole, 2}},
                            {"blackhole", {Arch::blackhole, 0}},
                            {"p100", {Arch::blackhole, 2}},
                            {"p150", {Arch::blackhole, 2}}});
}

Grid::Grid(const Board& board) {
  board.arch == Arch::blackhole ? lay_out_blackhole(board.harvested) : lay_out_wormhole(board.harvested);
}

Node Grid::add_core(Kind kind, Coordinates at, Coordinates translated, Coordinates logical) {
  return cores.emplace_back(CorePlace{{kind, static_cast<uint32_t>(cores.size()), at}, translated, logical}).node;
}

// Each axis is translated by itself. Numbers below 16 are the NoC's own, and NoC 1 counts from the opposite corner.
void Grid::lay_out_wormhole(int harvested) {
  size = {10, 12};
  dram_channels = wormhole_dram.size();
  std::array<std::array<Node, 10>, 12> chip{};
  for (uint32_t row = 0; row < wormhole_rows.size() - harvested; ++row) {
    for (uint32_t column = 0; column < wormhole_columns.size(); ++column) {
      const Coordinates at{wormhole_columns[column], wormhole_rows[row]};
      chip[at.y][at.x] = add_core(Kind::worker, at, {18 + column, 18 + row}, {column, row});
    }
  }
  for (uint32_t i = 0; i < 16; ++i) {
    const Coordinates at{wormhole_columns[i % 8], i / 8 * 6};
    chip[at.y][at.x] = add_core(Kind::ethernet, at, {18 + i % 8, 16 + i / 8}, {0, i});
  }
  for (uint32_t channel = 0; channel < dram_channels; ++channel) {
    for (const Coordinates& at : wormhole_dram[channel]) chip[at.y][at.x] = {Kind::dram, channel, at};
  }
  chip[3][0].kind = Kind::pcie;
  chip[10][0].kind = Kind::arc;

  const auto on_chip = [](uint32_t noc, uint32_t given, uint32_t length, uint32_t second_edge, const auto& workers) {
    if (given < 16) return noc == 0 ? given : length - 1 - given;
    if (given < 18) return given == 16 ? 0 : second_edge;
    return given - 18 < workers.size() ? workers[given - 18] : length;
  };
  for (uint32_t i = 0; i < 2 * 32 * 32; ++i) {
    const uint32_t noc = i / 1024;
    const Coordinates at{on_chip(noc, i % 32, size.x, 5, wormhole_columns),
                         on_chip(noc, i / 32 % 32, size.y, 6, wormhole_rows)};
    if (at.x < size.x && at.y < size.y)
      nodes_[noc][i / 32 % 32][i % 32] = {chip[at.y][at.x].kind, chip[at.y][at.x].index, at};
  }
}

// Workers keep NoC 0's coordinates on both NoCs. The other kinds also have a place each beyond the grid.
void Grid::lay_out_blackhole(int harvested) {
  size = {17, 12};
  dram_channels = 8;
  auto& nodes = nodes_[0];
  for (uint32_t i = 0; i < size.x * size.y; ++i) nodes[i / size.x][i % size.x].at = {i % size.x, i / size.x};
  const auto put = [&](const Node& node, Coordinates translated) {
    nodes[node.at.y][node.at.x] = nodes[translated.y][translated.x] = node;
  };
  for (uint32_t row = 0; row < 10; ++row) {
    for (uint32_t column = 0; column < blackhole_columns.size() - harvested; ++column) {
      const Coordinates at{blackhole_columns[column], 2 + row};
      put(add_core(Kind::worker, at, at, {column, row}), at);
    }
  }
  for (uint32_t i = 0; i < blackhole_ethernet_columns.size(); ++i) {
    put(add_core(Kind::ethernet, {blackhole_ethernet_columns[i], 1}, {20 + i, 25}, {0, i}), {20 + i, 25});
  }
  for (uint32_t i = 0; i < 24; ++i)
    put({Kind::dram, i / 3, {i / 12 * 9, blackhole_dram_rows[i % 12]}}, {17 + i / 12, 12 + i % 12});
  put({Kind::pcie, 0, {2, 0}}, {19, 24});
  put({Kind::arc, 0, {8, 0}}, {8, 0});
  nodes_[1] = nodes;
  // In the top two rows, x is not translated.
  for (uint32_t i = 0; i < 2 * size.x; ++i)
    nodes_[1][i / size.x][i % size.x] = nodes[i / size.x][size.x - 1 - i % size.x];
}

std::vector<uint32_t> Grid::workers_between(uint32_t noc, Coordinates start, Coordinates end) const {
  const Coordinates low = find(noc, noc == 0 ? start : end).at;
  const Coordinates high = find(noc, noc == 0 ? end : start).at;
  const auto spans = [](uint32_t from, uint32_t to, uint32_t at) {
    return from <= to ? from <= at && at <= to : at >= from || at <= to;
  };
  std::vector<uint32_t> found;
  for (const CorePlace& core : cores) {
    const auto& [kind, index, at] = core.node;
    if (kind == Kind::worker && spans(low.x, high.x, at.x) && spans(low.y, high.y, at.y)) found.push_back(index);
  }
  return found;
}

}  // namespace sfpusim::card
