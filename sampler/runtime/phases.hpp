#pragma once

namespace laggard::runtime {

/// While paused, calls are numbered but neither counted nor timed, and no samples are taken.
void set_paused(bool is_paused);

/// For a rank that finalizes: a region that is still open then was never ended.
void close_regions();

}  // namespace laggard::runtime
