// Functions that the C library lacks, or whose textbook formula loses digits in double.
#pragma once

namespace sfpusim::special {

double bessel_i0(double x);
double bessel_i1(double x);
double digamma(double x);
double erfinv(double x);
double gelu(double x);
/// The tanh form: PyTorch's `approximate="tanh"`.
double gelu_tanh(double x);
double lgamma(double x);
double tanhshrink(double x);

}  // namespace sfpusim::special
