// One function for each command, defined in the file of that name. commands.cpp lists them.
#pragma once

#include "cli/command.h"

namespace nmt::cli {

// Tracking and reading

// Explaining

// Scanning

// Simulating

}  // namespace nmt::cli
