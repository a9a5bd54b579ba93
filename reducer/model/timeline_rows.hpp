#pragma once

#include "reducer/model/timeline.pb.h"

namespace laggard {

inline void merge_timeline(Timeline& into, const Timeline& from) {
  into.MergeFrom(from);
}

}  // namespace laggard
