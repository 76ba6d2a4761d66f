// Catch2 2 has no library of its own: one source file holds its implementation. Catch2 3 does not use this file.
#define CATCH_CONFIG_MAIN
#include <catch2/catch.hpp>
