// The lines about a process that several commands share.
#pragma once

#include <span>
#include <string>

#include "analysis/profile.h"
#include "render/terminal.h"

namespace nmt::render {

// "running for 3 min 2 s", "exited with status 1 after 0.25 s", "killed by SIGKILL after 12.0 s"
std::string fate_text(const analysis::Process& process);

// Printable, in at most `width` columns.
std::string command_text(const analysis::Process& process, std::size_t width);

// One line: the command, the pid, and its fate.
void print_process_line(const Terminal& terminal, const analysis::Profile& profile, std::string_view lead = {});

// The profile's own, and the binaries that gave no names. Call it after the stacks have been asked for.
std::vector<std::string> all_blind_spots(const analysis::Profile& profile);
std::vector<std::string> all_blind_spots(const analysis::Profile& first, const analysis::Profile& second);
void print_blind_spots(const Terminal& terminal, std::span<const std::string> blind_spots);

// What to type for this profile as a TARGET.
std::string target_word(const analysis::Profile& profile);

// "Next: nmt sites 4242"
void print_next_step(const Terminal& terminal, std::string_view command, std::string_view purpose);
// The question that most likely follows a report.
void print_next_step(const Terminal& terminal, const analysis::Profile& profile);

// "512.0 MiB fail", or nothing.
std::string ceiling_text(record::Ceiling ceiling);

}  // namespace nmt::render
