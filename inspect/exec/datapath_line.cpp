#include "inspect/exec/datapath_line.hpp"

#include <algorithm>

#include "base/names.hpp"
#include "sim/tensix/fpu/elementwise.hpp"
#include "sim/tensix/pack/convert.hpp"
#include "sim/tensix/unpack/convert.hpp"

namespace sfpusim {
namespace {

using WordList = std::vector<uint32_t>;

/// The Dst format whose elements are written as this dtype's are.
DstFormat written_as(DType dtype) {
  if (dtype == DType::uint16) return DstFormat::uint16;
  return is_32_bit(dtype) ? DstFormat::fp32 : DstFormat::bf16;
}

int code_digits(DType dtype) { return dtype == DType::bfloat8_b ? 2 : 1; }

void require_rows(const std::string& key, size_t elements) {
  if (elements % bfp_block_size == 0) return;
  fail(ErrorKind::input, "'{}' has {} elements, but block floats come in rows of {}", key, elements, bfp_block_size);
}

WordList read_l1(const ExecLine& line, const std::string& key, DType dtype) {
  if (!is_block_float(dtype)) return read_dst(line, key, written_as(dtype));
  WordList words = line.numbers(key, code_digits(dtype));
  const WordList exponents = line.numbers(key + "_exp", 2);
  require_rows(key, words.size());
  if (exponents.size() * bfp_block_size != words.size()) {
    fail(ErrorKind::input, "'{}_exp' has {} exponents, where {} elements need {}", key, exponents.size(), words.size(),
         words.size() / bfp_block_size);
  }
  for (size_t row = 0; row < exponents.size(); ++row) {
    BfpBlock block{static_cast<uint8_t>(exponents[row])};
    std::copy_n(&words[row * bfp_block_size], bfp_block_size, block.codes.begin());
    std::ranges::copy(decode_block(block, dtype), &words[row * bfp_block_size]);
  }
  return words;
}

/// Block floats come here as the values that they stand for, which encode again without loss.
void write_l1(ExecLine& line, const std::string& key, WordList words, DType dtype) {
  if (!is_block_float(dtype)) return write_dst(line, key, std::move(words), written_as(dtype));
  WordList exponents;
  for (size_t first = 0; first < words.size(); first += bfp_block_size) {
    BfpWords row;
    std::copy_n(&words[first], bfp_block_size, row.begin());
    const BfpBlock block = packer_block(row, dtype);
    exponents.push_back(block.exponent);
    std::ranges::copy(block.codes, &words[first]);
  }
  line.set_numbers(key + "_exp", exponents, 2);
  line.set_numbers(key, words, code_digits(dtype));
}

/// The vector routines take whole rows, and a line may be shorter.
WordList whole_rows(WordList words) {
  words.resize(divide_up(words.size(), bfp_block_size) * bfp_block_size);
  return words;
}

struct Formats {
  Arch arch;
  DType l1;
  DstFormat dst;
};

Formats formats_of(const ExecLine& line, Arch arch) {
  const Formats formats{arch, parse_dtype(line.text("l1_format")), dst_format_of(line, arch)};
  const bool integer_dst = formats.dst == DstFormat::int32 || formats.dst == DstFormat::uint16;
  const bool same_width = is_32_bit(formats.l1) == is_32_bit(formats.dst);
  if (formats.dst == DstFormat::fp16 || is_integer(formats.l1) != integer_dst || (integer_dst && !same_width)) {
    fail(ErrorKind::unsupported, "there is no conversion between {} in L1 and {} in Dst", name(formats.l1),
         name(formats.dst));
  }
  return formats;
}

/// Only fp32 has a choice of formats in SrcA and SrcB.
WordList through_src(const ExecLine& line, const Formats& formats, WordList words) {
  bool tf32 = is_32_bit(formats.dst);
  if (formats.l1 == DType::float32 && line.has("src_format")) {
    tf32 = parse_name<bool>(line.text("src_format"), "src_format for fp32", "tf32, bf16",
                            {{"tf32", true}, {"bf16", false}});
  }
  unpack_words({formats.l1, UnpackPath::src, tf32}, words, words);
  return words;
}

void exec_unpack(ExecLine& line, const Formats& formats) {
  const auto path = parse_name<UnpackPath>(
      line.text("path"), "path", "mova2d, elwadd, to_dest",
      {{"mova2d", UnpackPath::mova2d}, {"elwadd", UnpackPath::elwadd}, {"to_dest", UnpackPath::to_dest}});
  const bool fp32_dest = is_32_bit(formats.dst);
  if (fp32_dest == (path == UnpackPath::mova2d)) {
    fail(ErrorKind::unsupported, "path {} does not lead to a {} Dst", line.text("path"), name(formats.dst));
  }
  const WordList in = read_l1(line, "in", formats.l1);
  WordList words = path == UnpackPath::to_dest ? whole_rows(in) : through_src(line, formats, whole_rows(in));
  unpack_words({formats.l1, path, fp32_dest, line.flag("keep_denormals")}, words, words);
  words.resize(in.size());
  write_dst(line, "out", std::move(words), formats.dst);
}

void exec_fpu(ExecLine& line, const Formats& formats) {
  const auto op = parse_name<FpuOp>(line.text("op"), "op", "ELWADD, ELWSUB, ELWMUL",
                                    {{"elwadd", FpuOp::add}, {"elwsub", FpuOp::sub}, {"elwmul", FpuOp::mul}});
  FpuSetup setup{formats.arch, is_32_bit(formats.dst), Fidelity::lofi};
  if (op == FpuOp::mul || line.has("fidelity")) setup.fidelity = parse_fidelity(line.text("fidelity"));
  if (op != FpuOp::mul && setup.fidelity != Fidelity::lofi) {
    fail(ErrorKind::unsupported, "{} runs only at LoFi", line.text("op"));
  }
  if (is_integer(formats.l1)) fail(ErrorKind::unsupported, "the FPU does not take {} operands", name(formats.l1));
  const WordList a = read_l1(line, "a", formats.l1);
  const WordList b = read_l1(line, "b", formats.l1);
  WordList dst = line.has("dst_in") ? read_dst(line, "dst_in", formats.dst) : WordList(a.size());
  if (b.size() != a.size() || dst.size() != a.size()) {
    const bool b_differs = b.size() != a.size();
    fail(ErrorKind::input, "'a' has {} elements, but '{}' has {}", a.size(), b_differs ? "b" : "dst_in",
         b_differs ? b.size() : dst.size());
  }
  dst = whole_rows(std::move(dst));
  const auto run = line.has("dst_in") ? fpu_accumulate_words : fpu_words;
  run(op, setup, through_src(line, formats, whole_rows(a)), through_src(line, formats, whole_rows(b)), dst);
  dst.resize(a.size());
  write_dst(line, "out", std::move(dst), formats.dst);
}

void exec_pack(ExecLine& line, const Formats& formats) {
  Packing how = packing_for(formats.arch, formats.l1, is_32_bit(formats.dst));
  if (line.has("pack_src_format")) how.intermediate = parse_dtype(line.text("pack_src_format"));
  const bool has_integer = is_integer(how.intermediate) || is_integer(how.dtype);
  if (how.intermediate == DType::bfloat4_b || (has_integer && how.intermediate != how.dtype)) {
    fail(ErrorKind::unsupported, "the packer does not make {} by way of {}", name(how.dtype), name(how.intermediate));
  }
  const WordList in = read_dst(line, "in", formats.dst);
  if (is_block_float(formats.l1)) require_rows("in", in.size());
  WordList words = whole_rows(in);
  pack_words(how, words, words);
  words.resize(in.size());
  write_l1(line, "out", std::move(words), formats.l1);
}

}  // namespace

void exec_datapath(ExecLine& line, Arch arch) {
  const auto stage = parse_name<void (*)(ExecLine&, const Formats&)>(
      line.text("stage"), "stage", "unpack, fpu, pack",
      {{"unpack", exec_unpack}, {"fpu", exec_fpu}, {"pack", exec_pack}});
  stage(line, formats_of(line, arch));
}

}  // namespace sfpusim
