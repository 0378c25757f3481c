// Pages in headless Chromium.
#pragma once

#include "support/answers.h"

namespace nmt::test {

// Loads the page, then runs `script` as the body of a function and returns its result. Fails on any error in the page.
Json ask_page(std::string page, std::string_view script);

}  // namespace nmt::test
