#include "render/page.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

namespace nmt::render {
namespace {

constexpr std::string_view kCommonStyle =
#include "web/common.css.inc"
    ;
constexpr std::string_view kCommonScript =
#include "web/common.js.inc"
    ;

// Only a '<' can end a script element, and JSON has one only inside strings.
std::string json_for_script(const Json& value) {
  std::string safe;
  for (const char character : json_text(value)) {
    if (character == '<') {
      safe += "\\u003c";
    } else {
      safe += character;
    }
  }
  return safe;
}

}  // namespace

std::string html_page(const PageSource& source, std::string_view title, const Json& data) {
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<title>nmt</title>
<style>
{}{}</style>
</head>
<body>
<noscript>This page needs JavaScript.</noscript>
{}<template id="svg"><svg></svg></template>
<script id="data" type="application/json">{}</script>
<script>
"use strict";
document.title = {};
{}{}</script>
</body>
</html>
)",
                     kCommonStyle, source.style, source.body, json_for_script(data), json_for_script(title),
                     kCommonScript, source.script);
}

}  // namespace nmt::render
