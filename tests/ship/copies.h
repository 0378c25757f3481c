// Copies of nmt outside the checkout, and what each must be able to do.
#pragma once

#include <catch2/catch.hpp>

#include "support/product.h"

namespace nmt::test {

// Requires status 0, and returns the standard output.
std::string output_of(const Words& command, const Words& environment = {});
Words lines_of(const std::string& text);
// The first group of each match, sorted.
Words found_in(const std::string& text, const char* pattern);

// Runs make as a user would, not as a part of the make that runs the tests.
std::string make_in(const std::string& folder, const Words& arguments);

// Returns the prefix of the tarball's copy.
std::string unpack_tarball(const std::string& folder);

// Without the checkout or the compiler, the copy tracks a service, finds its leak, and serves its figures.
void check_main_job(const std::string& prefix);

// The record of tests/programs/ship/customer.c has its leak, with the whole stack.
void check_customer_record(const std::string& record);

}  // namespace nmt::test
