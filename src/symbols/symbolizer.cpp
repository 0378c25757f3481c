#include "symbols/symbolizer.h"

#include <cstdlib>

#include "base/environment.h"
#include "base/split.h"
#include "symbols/image.h"

namespace nmt::symbols {
namespace {

// Some distributions set DEBUGINFOD_URLS for everyone, and libdw would then wait on the network for each library.
void ask_only_chosen_servers() { setenv("DEBUGINFOD_URLS", environment_variable("NMT_DEBUGINFOD_URLS").data(), 1); }

}  // namespace

Symbolizer::Symbolizer(std::string root, Effort effort) : root_(std::move(root)), effort_(effort) {}

Symbolizer::~Symbolizer() = default;

Image& Symbolizer::image_of(const Binary& binary) {
  std::unique_ptr<Image>& image = images_[binary];
  if (image) return *image;
  ask_only_chosen_servers();

  std::string debug_directories = ":.debug:/usr/lib/debug";
  std::vector<std::string> paths{root_ + binary.path};
  if (!root_.empty()) {
    debug_directories += ":" + root_ + "/usr/lib/debug";
    paths.push_back(binary.path);
  }
  for (std::string_view rest = environment_variable("NMT_SYMBOL_PATH"); !rest.empty();) {
    const std::string directory{take_until(rest, ':')};
    debug_directories += ":" + directory;
    paths.push_back(directory + "/" + binary.path.substr(binary.path.rfind('/') + 1));
    paths.push_back(directory + binary.path);
  }
  paths.insert(paths.end(), spares_.begin(), spares_.end());

  // If none is the right one, the first tells what is wrong.
  for (const std::string& path : paths) {
    auto candidate = std::make_unique<Image>(path, binary, debug_directories, effort_);
    if (!image || candidate->availability() == Availability::found) image = std::move(candidate);
    if (image->availability() == Availability::found) break;
  }
  return *image;
}

std::vector<Location> Symbolizer::locate(const Binary& binary, std::uint64_t address) {
  Image& image = image_of(binary);
  return image.availability() == Availability::found ? image.locate(address) : std::vector<Location>{};
}

Availability Symbolizer::availability(const Binary& binary) { return image_of(binary).availability(); }

}  // namespace nmt::symbols
