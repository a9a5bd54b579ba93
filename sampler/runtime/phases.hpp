#pragma once

namespace laggard::runtime {

/// While paused, calls are numbered but neither counted nor timed, and no samples are taken.
void set_paused(bool is_paused);

}  // namespace laggard::runtime
