#include "cli/app.hpp"

int main(int argc, char** argv) { return sfpusim::cli::main({argv + 1, argv + argc}); }
