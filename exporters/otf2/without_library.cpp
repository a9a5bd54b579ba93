#include <stdexcept>

#include "exporters/otf2/otf2.hpp"

namespace laggard {

void write_otf2(const Profile& /*profile*/, const std::filesystem::path& /*folder*/) {
  throw std::runtime_error("this Laggard was built without the OTF2 library, version 3 or later");
}

}  // namespace laggard
