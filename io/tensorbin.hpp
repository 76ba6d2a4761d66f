// The files of ttnn.dump_tensor: the length of a FlatBuffers header, the header, then each device's buffer.
#pragma once

#include <string_view>

#include "sim/tensor/array.hpp"

namespace sfpusim {

bool is_tensorbin(std::string_view bytes);

/// Padding is dropped, and block floats widen to float32. If the devices of a mesh hold different buffers, `member`
/// picks one by its number.
Array read_tensorbin(std::string_view bytes, std::string_view member);

}  // namespace sfpusim
