#pragma once

namespace laggard {

/// What a rank tells about hangs and mistakes.
struct CheckObservation {};

}  // namespace laggard
