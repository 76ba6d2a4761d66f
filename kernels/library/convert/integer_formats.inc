# The modes that load an integer operand and store an integer result. In a 32-bit Dst the unpacker leaves a uint16 in
# the low half of a word, but the packer takes it from the high half.
.set SWAPPED_HALVES, 9
.set LOADED_INTEGER, where(fp32_dest, INT32, UINT16)
.set STORED_INTEGER, where(output_dtype != uint16, INT32, where(fp32_dest, SWAPPED_HALVES, UINT16))
