// SFPUSIM_FLATTEN inlines all that a hot function calls.
#pragma once

// With the sanitizers' checks, such a function takes many minutes to compile.
#ifdef __SANITIZE_ADDRESS__
#define SFPUSIM_FLATTEN
#else
#define SFPUSIM_FLATTEN [[gnu::flatten]]
#endif
