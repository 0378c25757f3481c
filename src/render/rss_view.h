// The RSS account.
#pragma once

#include "analysis/rss.h"
#include "render/json.h"
#include "render/terminal.h"

namespace nmt::render {

void print_rss(const Terminal& terminal, const analysis::RssAccount& account);
Json rss_json(const analysis::RssAccount& account);

}  // namespace nmt::render
