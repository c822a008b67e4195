// The main() of tests that run no kernel.
#include "cases.hpp"

int main(int argc, char** argv) { return lockstep::detail::testing::run_tests(argc, argv, {}); }
