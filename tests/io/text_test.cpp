#include <algorithm>
#include <array>
#include <cmath>
#include <random>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "base/names.hpp"
#include "io/npy.hpp"
#include "io/tensor_file.hpp"
#include "tests/support/catch.hpp"

namespace sfpusim {
namespace {

/// "2,2: 1 2 3 4", or the message of the refusal.
std::string reading(std::string_view text, std::optional<DType> dtype = {}, std::string_view column = {}) {
  try {
    const Array array = parse_tensor(text, "f", dtype, column);
    std::string result = to_string(array.shape()) + ":";
    for (size_t i = 0; i < array.size(); ++i) result += fmt::format(" {}", array[i]);
    return result;
  } catch (const Error& error) {
    return error.what();
  }
}

void check_all(std::string_view expected, const std::vector<std::string>& texts) {
  for (const std::string& text : texts) {
    INFO(text);
    CHECK(reading(text) == expected);
  }
}

const std::string matrix = "2,3: 1.5 -2 0.25 4 5.5 1024";
const std::string vector = "3: 1.5 -2 0.25";

TEST_CASE("a table reads the same with any separator and locale") {
  check_all(matrix,
            {"1.5,-2,0.25\n4,5.5,1024\n", "1.5, -2, 0.25,\n4, 5.5, 1024,", "1.5;-2;0.25\r\n4;5.5;1024\r\n",
             "1.5\t-2\t0.25\r4\t5.5\t1024\r", "  1.5   -2 .25\n\n  +4. 5.5e0 1.024E+03\n\n", "1.5|-2|0.25\n4|5.5|1024",
             "\ufeff\"1.5\",\"\u22122\",\"0.25\"\n\"4\",\"5.5\",\"1,024\"", "1,5;-2;0,25\n4;5,5;1.024",
             "1,5\t-2\t0,25\n4\t5,5\t1\u00a0024", "1,5 -2 0,25\n4 5,5 1024", "\"1,5\",-2,\"0,25\"\n4,\"5,5\",1024",
             "sep=;\n1.5;-2;0.25\n4;5.5;1024", ",,,,\n,1.5,-2,0.25,\n,4,5.5,1024,\n,,,,"});
}

TEST_CASE("titles, headers, row numbers and notes are not values") {
  check_all(matrix, {"a,b,c\n1.5,-2,0.25\n4,5.5,1024",
                     "Results of run 7\nSeed: 42\n\nx [V],y [V],z [V]\n1.5,-2,0.25\n4,5.5,1024\n\nEnd",
                     "Export,2024-01-02,\nseed,7,\na,b,c\n1.5,-2,0.25\na,b,c\n4,5.5,1024",
                     "Range: [-2, 1024]\na,b,c\n1.5,-2,0.25\n4,5.5,1024", "a,b,c\n-,V,ms\n1.5,-2,0.25\n4,5.5,1024",
                     "# a b c\n1.5 -2 0.25 # first\n4 5.5 1024", ",0,1,2\n0,1.5,-2,0.25\n1,4,5.5,1024",
                     "\t0\t1\t2\n7\t1.5\t-2\t0.25\n9\t4\t5.5\t1024", "Index;a;b;c\n1;1.5;-2;0.25\n2;4;5.5;1024",
                     "0,1,2\n1.5,-2.0,0.25\n4.0,5.5,1024.0",
                     "     0    1     2\n0  1.5   -2  0.25\n1    4  5.5  1024\n\n[2 rows x 3 columns]",
                     "name,a,b,c,note\nfirst,1.5,-2,0.25,\"ok: yes, \"\"so\"\"\"\nsecond,4,5.5,1024,",
                     "| a | b | c |\n|---|---|--:|\n| 1.5 | -2 | 0.25 |\n| 4 | 5.5 | 1024 |"});
  check_all(vector, {"1.5,-2,0.25", "1.5\n-2\n0.25\n", "x\n1.5\n-2\n0.25", "Seed: 42\n1.5\n-2\n0.25",
                     "Title\n\"\"\nx\n1.5\n-2\n0.25", "Run 7\n1.5\n-2\n0.25",
                     "0    1.50\n1   -2.00\n2    0.25\ndtype: float32", "1.5f, -2.0f,\n0.25f",
                     "row,col,value\n0,0,1.5\n0,1,-2\n1,0,0.25", "x = 1.5 -2 0.25", "```\n1.5 -2 0.25\n```"});
}

TEST_CASE("random tables survive every combination of separator, decimal mark, title, header and index") {
  std::mt19937 random(2);
  for (int round = 0; round < 2000; ++round) {
    const size_t rows = 1 + random() % 5;
    const size_t width = 2 + random() % 4;
    const std::string separator = std::array{",", ", ", ";", "\t", " ", "  ", " | "}[random() % 7];
    const bool decimal_comma = separator[0] != ',' && random() % 2 == 0;
    const bool header = random() % 2 == 0;
    const bool index = header && random() % 2 == 0;

    std::string text = std::array{"", "Output of the card\n", "# seed 7\n", "Run 3, wormhole\n\n"}[random() % 4];
    if (index) text += "index" + separator;
    for (size_t i = 0; header && i < width; ++i) text += fmt::format("c{}{}", i, i + 1 < width ? separator : "\n");
    std::string expected = rows == 1 ? fmt::format("{}:", width) : fmt::format("{},{}:", rows, width);
    for (size_t i = 0; i < rows * width; ++i) {
      const double value = std::ldexp(static_cast<int>(random() % 201) - 100, static_cast<int>(random() % 7) - 2);
      std::string cell = round % 3 == 0 ? fmt::format("{:e}", value) : fmt::format("{}", value);
      if (decimal_comma) std::ranges::replace(cell, '.', ',');
      if (index && i % width == 0) text += std::to_string(i / width) + separator;
      text += cell + ((i + 1) % width != 0 ? separator : "\n");
      expected += fmt::format(" {}", value);
    }
    INFO(text);
    const std::string found = reading(text);
    if (separator != "," || width != 2 || found.find("ambiguous") == std::string::npos) CHECK(found == expected);
  }
}

TEST_CASE("numbers that only look like a header or row numbers are kept") {
  CHECK(reading("0,1,2\n3,4,5\n6,7,8") == "3,3: 0 1 2 3 4 5 6 7 8");
  CHECK(reading("0\n0.5\n0.25") == "3: 0 0.5 0.25");
  CHECK(reading("x,y\n0,0.5\n1,1.5") == "2,2: 0 0.5 1 1.5");
  CHECK(reading("0,0.5\n1,1.5\n2,2.5") == "3,2: 0 0.5 1 1.5 2 2.5");
  CHECK(reading("1 234") == "2: 1 234");
  CHECK(reading("nan\n-inf\n1e400") == "3: nan -inf inf");
}

TEST_CASE("a column is picked by its header") {
  CHECK(reading("i,Input,output\n0,1,2.5\n1,3,4.5", {}, "input") == "2: 1 3");
  CHECK(reading("# x,y\n1,2\n3,4", {}, "y") == "2: 2 4");
  CHECK(reading("x,y\n1,2", {}, "z") == "f: no column of numbers is named 'z'; it has x, y");
}

TEST_CASE("printed tensors") {
  const std::string ttnn_print =
      "ttnn.Tensor([[ 1.50000, -2.00000,  0.25000],\n [ 4.00000,  5.50000, 1024.00000]], "
      "shape=Shape([2[32], 3[32]]), dtype=DataType::BFLOAT16, layout=Layout::TILE)";
  check_all(matrix,
            {"tensor([[ 1.5000e+00, -2.0000e+00,  2.5000e-01],\n        [ 4.0000e+00,  5.5000e+00,  1.0240e+03]])",
             "Out[3]: array([[1.5, -2., 0.25],\n [4., 5.5, 1024.]], dtype=float32)",
             "[[ 1.5  -2.    0.25]\n [ 4.    5.5  1024.  ]]",
             "E   tensor([[1.5, -2, 0.25],\nE           [4, 5.5, 1024]])", "[1.5, -2, 0.25]\n[4, 5.5, 1024]\n",
             "torch.Size([2, 3])\ngolden: tensor([[1.5, -2, 0.25], [4, 5.5, 1024]], grad_fn=<MulBackward0>)",
             "float x[2][3] = {{1.5f, -2.0f, 0.25f}, {4.0f, 5.5f, 1024.0f},};",
             R"({"shape": [2, 3], "data": [[1.5, "-2", 0.25], [4, 5.5, 1024]]})", ttnn_print,
             "ttnn.Tensor([[1.5, -2, 0.25, 0], [4, 5.5, 1024, 0]], shape=Shape([2, 3[4]]))"});
  check_all(vector,
            {"[np.float32(1.5), np.float32(-2.0), np.float32(0.25)]",
             "[tensor(1.5000, dtype=torch.bfloat16), tensor(-2.), tensor(0.2500)]",
             "\x1b[32m[2024-01-02 10:00:00] [info]\x1b[0m tensor([1.5, -2, 0.25])", "[\n  1.5,\n  -2,\n  0.25\n]"});
  CHECK(reading("tensor([1.4609, nan, -inf], dtype=torch.bfloat16)") == "3: 1.4609375 nan -inf");
  CHECK(reading("[np.nan, -math.inf, float('inf'), -float('inf'), True]") == "5: nan -inf inf -inf 1");
  CHECK(reading("tensor([16777217])") == "1: 16777217");
  CHECK(reading("tensor([[[2.5]]])") == "1,1,1: 2.5");
  CHECK(reading("tensor(1.4609, dtype=torch.bfloat16)") == "scalar: 1.4609375");
  CHECK(reading("tensor([], size=(0, 3))") == "0,3:");
}

TEST_CASE("rows may be print-outs or tuples") {
  check_all(matrix, {"[tensor([ 1.5000, -2.0000,  0.2500]), tensor([4., 5.5, 1024.])]",
                     "[array([1.5, -2, 0.25], dtype=float32),\n array([4, 5.5, 1024], dtype=float32)]",
                     "(tensor([1.5, -2, 0.25], grad_fn=<UnbindBackward0>), tensor([4, 5.5, 1024]))\n",
                     "((1.5, -2, 0.25), (4, 5.5, 1024))", "x = [(1.5, -2, 0.25), (4, 5.5, 1024)]",
                     "(2, 3)\n[[1.5 -2 0.25]\n [4 5.5 1024]]", "core (1, 2): 1.5 -2 0.25\ncore (1, 3): 4 5.5 1024"});
  check_all(vector, {"(1.5, -2, 0.25)", "x = (1.5, -2, 0.25,)", "Out[3]: (np.float32(1.5), -2, 0.25)",
                     "torch.tensor((1.5, -2, 0.25))"});
  CHECK(reading("[tensor([1.4609], dtype=torch.bfloat16), tensor([2.], dtype=torch.bfloat16)]") == "2,1: 1.4609375 2");
  check_all("scalar: 1.4609375",
            {"ttnn.Tensor( 1.4609, shape=Shape([]), dtype=DataType::BFLOAT16, layout=Layout::TILE)",
             "For x in [0, 1] the sum is\n> tensor(1.4609, dtype=torch.bfloat16)"});
}

TEST_CASE("the margin of a quotation or a log is not read") {
  const auto pasted = [](std::string_view margin, std::string_view text) {
    std::string result;
    for (size_t at = 0, line = 8; at < text.size(); ++line) {
      const size_t end = text.find('\n', at) + 1;
      result += fmt::format(fmt::runtime(margin), line) + std::string(text.substr(at, end - at));
      at = end;
    }
    return result;
  };
  const std::string print = "tensor([[1.5, -2,\n   0.25],\n\n        [4, 5.5, 1024]])\n";
  for (const char* margin : {"> ", "> > ", "E       ", "2025-07-01T10:11:12.{}Z ", "> 2025-07-01T10:11:12.{}Z E   ",
                             "test (3.10, n150)\tRun 2 suites\t2025-07-01T10:11:12.{}Z "}) {
    check_all(matrix,
              {pasted(margin, print), "It printed this:\n" + pasted(margin, print),
               pasted(margin, "a,b,c\n1.5,-2,0.25\n4,5.5,1024\n"), pasted(margin, "[1.5 -2 0.25]\n[4 5.5 1024]\n"),
               pasted(margin, "0:(x=0,y=0):TR0: 1.5 -2 0.25\n0:(x=0,y=0):TR0: 4 5.5 1024\n")});
  }
  for (const char* margin :
       {"[rank0]: ", "[1,0]<stdout>:  ", "[10:11:{}] ", "tests-1  | ", "2025-07-01 10:11:12.{} | INFO | "}) {
    check_all(matrix, {pasted(margin, print)});
  }
  for (const char* margin : {"{} ", "{:6}\t", "{:04}  ", "[rank0]: {} ", "{}: "}) {
    check_all(matrix, {pasted(margin, print)});
    check_all(vector, {pasted(margin, "[1.5\n -2\n 0.25]\n"), pasted(margin, "x = array([1.5, -2,\n  0.25])\n")});
  }
  CHECK(reading("2 rows: [7 8\n9 10]") == "4: 7 8 9 10");
  CHECK(reading("E 7.5 or [1.5\nE 2.5 3.5]") == "3: 1.5 2.5 3.5");
  CHECK(reading("E\n1\n2", {}, "E") == "2: 1 2");
}

TEST_CASE("brackets in a sentence or in code give way to the tensor") {
  check_all(vector, {"I get this for x in [0, 1]:\ntensor([1.5, -2, 0.25])", "Range: [0, 1]\narray([1.5, -2, 0.25])",
                     "In [0, 1) and [2, 3]\n[1.5 -2 0.25]",
                     "x = torch.rand([3, 1])\nprint(x)\ntensor([1.5, -2, 0.25])\nIt should be in `[0, 1]`.",
                     "for x in [0, 1]\n0:(x=0,y=0):TR0: 1.5 -2 0.25", "I get [1.5, -2, 0.25] on 2 cards."});
}

TEST_CASE("what is read one way and may be meant another gets a warning") {
  const auto warnings = [](std::string_view text) {
    Warnings found;
    parse_tensor(text, "f", DType::int32, {}, &found);
    return join(found, "\n");
  };
  const std::pair<std::string, std::string> cases[] = {
      {"0\n1.5\n2.5\n3.5\n", "f:1: this row is read as data, but may be a header"},
      {"0,1,2\n5,6,7\n8,9,10\n", "f:1: this row is read as data"},
      {"2023;2024\n1,5;2,5\n", "f:1: this row is read as data"},
      {"0,1,2\n1.5,2.0,3.0\n", "f:1: this row is taken for pandas' header"},
      {"1.5\n\n2.5\n3.5\n", "f:2: an empty row is left out"},
      {"x\r\n\r\n2.5\r\n3.5\r\n", "f:2: an empty row is left out"},
      {"a,b\n1.5,2\n,\n3,4\n", "f:3: an empty row is left out"},
      {"a\tb\n1.5\t2\n\t\n", "f:3: an empty row is left out"},
      {"1.5,,2\n3,,4\n", "f:1: column 2 is empty"},
      {"|1.5||2|\n|3||4|", "f:1: column 2 is empty"},
      {">1.5,2\n>2.5,3", "f:1: column 1 is left out"},
      {"values [1.5, 2.5]\nPCC 0.9 0.8", "f:1: the numbers in brackets here are left out"},
      {",1.5,2\n", "f:1: column 1 is empty"},
      {"a,b,c\n1.5,2,\n3,4,\n", "f:2: column 3 is empty"},
      {"log| 1.5,2.5,3\nlog| 4.5,5,6\n", "f:1: column 1 is left out, since 'log| 1.5' is not a number"},
      {"4711 [1.5 2.5\n4711  3.5]", "f:2: 4711 is read as a value, but may be a log's margin"},
      {"0.51 [1.5 2.5\n0.52  3.5]", "f:2: 0.52 is read as a value"},
      {"  1\t1.5\n  2\t2.5\n  3\t0.5\n", "f:1: the first column is read as data, but may number the rows"},
      {"1. 1.5\n2. 2.5\n3. 0.5\n", "f:1: the first column is read as data, but may number the rows"},
      {"golden [1, 2]\ncard: [1, 3]",
       "f:1: the numbers in brackets here are left out; the tensor is the one on line 2"}};
  for (const auto& [text, message] : cases) CHECK(warnings(text).substr(0, message.size()) == message);
  for (const char* text :
       {"\n1.5\n2.5\n\n", "1.5 2\n\n3 4\n", "0.0\n1.5\n", "x\n0\n1.5", "1,2,3\n4,5,6", "1.5,2,\n3,4,\n",
        ",0,1\n0,1.5,2\n1,3,4", "| a | b |\n|--|--|\n| 1 | 2 |", "(2,)\n[1 2]", "0,1,2"}) {
    INFO(text);
    CHECK(warnings(text).empty());
  }
}

TEST_CASE("DPRINT rows") {
  check_all(matrix,
            {"0:(x=0,y=0):TR0: 1.5 -2 0.25\n0:(x=0,y=0):TR0: 4 5.5 1024",
             "0:0-0:BR: ======\n0:0-0:BR: 0 : 1.5 -2 0.25\n0:0-0:BR: \n0:0-0:BR: 1 : 4 5.5 1024\n0:0-0:BR: ++++++",
             "0 tile 3 --READ--cin1-- 1.5 -2 0.25\n1 tile 3 --READ--cin1-- 4 5.5 1024",
             "1.5 -2 0.25\n    Metal | INFO     | Closing device 0\n4 5.5 1024",
             "TILE: (\n  1.5 -2 0.25\n  4 5.5 1024\n\n  ptr=122880)",
             "Tile ID = 0\nrow 0: 1.5 -2 0.25\nTile 1:\nrow 1: 4 5.5 1024", "[0] 1.5 -2 0.25\n[1] 4 5.5 1024"});
}

TEST_CASE("bit patterns") {
  check_all(vector, {"0x3fc0 0xC000 0x3e80", "0x3fc00000,0xc0000000,0x3e800000", "bf16\n3fc0\nc000\n3e80",
                     "['0x3fc0', '0xc000', '0x3e80']", "0x1.8p0 -2 0x3e80"});
  CHECK(reading("0 3f80 4000") == "3: 0 1 2");
  CHECK(reading("bf16\n1000\n2000") == "2: 1000 2000");
  CHECK(reading("0xffffffff 0x10", DType::int32) == "2: -1 16");
  CHECK(parse_tensor("0x7fa00001 0x1", "f").words()[0] == 0x7fa00001);
  CHECK(parse_tensor("0x1", "f", DType::float32).words()[0] == 1);
  CHECK(parse_tensor("0x1", "f").words()[0] == 0x10000);
}

TEST_CASE("a comma is a decimal mark only where the file shows it") {
  CHECK(reading("1,5\n2,05") == "2: 1.5 2.05");
  CHECK(reading("a,b\n1,5\n2,25") == "2,2: 1 5 2 25");
  CHECK(reading("1, 5\n2, 25") == "2,2: 1 5 2 25");
  CHECK(reading("1,5\n2,25", DType::int32) == "2,2: 1 5 2 25");
}

TEST_CASE("bad text is refused with its place and cause") {
  const std::pair<std::string, std::string> cases[] = {
      {"", "f: the file is empty"},
      {"\n# nothing\n", "f: it holds no numbers"},
      {"hello", "f:1:1: 'hello' is not a number"},
      {"1\n2\nabc", "f:3:1: 'abc' is not a number"},
      {"1.5x\n2\n3", "f:1:1: '1.5x' is not a number"},
      {"x\nn/a\n2", "f:2:1: 'n/a' is not a number"},
      {"x\nabout 1.5\n2\n3", "f:2:1: 'about 1.5' is not a number"},
      {"x\n\"\"\n2", "f:2:3: a value is missing"},
      {"[[null, 2], [3, 4]]", "f:1:3: 'null' is not a number"},
      {"1_000 2", "f:1:1: '1_000' is not a number"},
      {"0,1\n2,3,4\n5,6,7", "f:1:1: this row has 2 values, but line 2 has 3"},
      {"1 2 abc 4", "f:1:5: 'abc' is not a number"},
      {"abc,2,3\n4,5,6\n7,8,9", "f:1:1: 'abc' is not a number"},
      {"\u00e9,1.5,2\n\u00e9,3,x", "f:2:5: 'x' is not a number"},
      {"1\n#DIV/0!\n3", "f:2:1: '#DIV/0!' is not a number"},
      {"1.5,40%\n2.5,50%", "f:1:5: '40%' is not a number"},
      {"1,2,3\n4,,6", "f:2:3: a value is missing"},
      {"1,2,3\n4,5,6\n7,8", "f:3:1: this row has 2 values, but line 1 has 3"},
      {"1,5\n2,25", "f:1:1: '1,5' is ambiguous"},
      {"1,234;5\n2,345;6", "f:1:1: '1,234' is ambiguous"},
      {"1,5;2.5", "f:1:5: decimal points and decimal commas are mixed"},
      {"[1,5 2,5]", "f:1:5: commas are mixed with other separators"},
      {"tensor([1., 2.,  ..., 9.])", "f:1:18: the print-out is cut short by '...'"},
      {"[[1 2]\n ...\n [3 4]]", "f:2:2: the print-out is cut short"},
      {"1 2 \u2026 9", "f:1:5: the print-out is cut short"},
      {"1 2\n...\n3 4", "f:2:1: the print-out is cut short"},
      {"1 2\n<TileSlice data truncated due to exceeding max count (32)>", "f:2:1: DPRINT cut this slice short"},
      {"[[1, 2], [3, 4]", "f:1:1: this bracket is never closed"},
      {"[1, 2], [3, 4]]", "f:1:15: this bracket was never opened"},
      {"[[1, 2], [3]]", "f:1:10: this list has 1 items, but the one before has 2"},
      {"[1, [2]]", "f:1:5: numbers and lists are mixed"},
      {"[2, exp(1)]", "f:1:5: 'exp' is not a number"},
      {"[2, float(1, 2)]", "f:1:5: 'float' is not a number"},
      {"[tensor([1, 2]), tensor([3])]", "f:1:25: this list has 1 items"},
      {"[tensor([1, 2]), tensor([3, 4]", "f:1:31: expected ')'"},
      {"> [[1, 2],\n> ...,\n> [3, 4]]", "f:2:3: the print-out is cut short"},
      {"x in [0, 1] and y in [2, 3]", "f:1:22: a second tensor starts here"},
      {"[1,, 2]", "f:1:4: a value is missing"},
      {"a = [1, 2]\nb = [3, 4]", "f:2:5: a second tensor starts here"},
      {"ttnn.Tensor([1, 2], shape=Shape([3]))", "f: shape 3 has 3 elements, but there are 2 values"},
      {std::string(1'000'000, '[') + "1", "f:1:33: lists are nested more than 32 deep"},
      {"0x3f80 0x3f800000", "f: bit patterns of 4 hex digits (bfloat16) and of 8 (float32) are mixed"},
      {"\x01\x02\x03", "f: it is not a .npy, .npz, .safetensors, .tensorbin or PyTorch file, nor text"},
      {"\x80\x02\x8a\x0a", "f: it is a PyTorch file"}};
  for (const auto& [text, message] : cases) CHECK(reading(text).substr(0, message.size()) == message);
}

TEST_CASE("damaged files give a tensor or an Error, and nothing else") {
  const std::string seeds[] = {
      npy_header("<f4", {2, 3}) + std::string(24, '\1'),
      std::string("\x35\0\0\0\0\0\0\0", 8) + R"({"a":{"dtype":"I8","shape":[2],"data_offsets":[0,2]}}xy)",
      "Title\n,0,1\n0,\"1,5\",2\n1,3,0x3f80 # note\n\nName: x, dtype: float32",
      "0:(x=0,y=0):TR0: 0 : 3f80 4000\n| 1;2 |\nsep=;",
      "ttnn.Tensor([[1., np.float32(2)], [nan, 4]], shape=Shape([1[2], 2]))"};
  std::mt19937 random(1);
  for (const std::string& seed : seeds) {
    for (int round = 0; round < 3000; ++round) {
      std::string bytes = seed;
      for (size_t edits = 1 + random() % 4; edits > 0; --edits) {
        const std::string& donor = seeds[random() % std::size(seeds)];
        const std::string piece = donor.substr(random() % donor.size(), random() % 4);
        const size_t at = random() % (bytes.size() + 1);
        bytes.replace(at, random() % 4, piece);
      }
      REQUIRE_NOTHROW(reading(bytes));
    }
  }
}

}  // namespace
}  // namespace sfpusim
