// The command's JSON answers, for tests that ask about a real process.
#pragma once

#include <nlohmann/json.hpp>

#include "support/product.h"

namespace nmt::test {

using Json = nlohmann::json;

// Runs `nmt ARGUMENTS --json`. Throws unless the status is 0 or 1.
Json ask(const Words& arguments);

// Whether a STACK has a frame whose function's name holds `function`.
bool has_frame(const Json& frames, std::string_view function);

// The sum of `field` over those of the sites that have such a frame.
std::int64_t sum_at(const Json& sites, std::string_view function, const char* field = "bytes");

}  // namespace nmt::test
