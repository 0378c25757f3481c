// A web page in one file, which loads nothing else. Its script builds what is shown from data, as text and never as
// markup. Every page gets web/common.css and web/common.js.
#pragma once

#include <string>
#include <string_view>

#include "render/json.h"

namespace nmt::render {

// Our own text, from files in web/: see mk/web.mk.
struct PageSource {
  std::string_view body;
  std::string_view style;
  std::string_view script;  // reads the data with pageData()
};

// The title and the data can hold anything.
std::string html_page(const PageSource& source, std::string_view title, const Json& data);

}  // namespace nmt::render
