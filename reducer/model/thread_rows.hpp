#pragma once

#include "reducer/model/ids.hpp"
#include "reducer/model/spread.hpp"
#include "reducer/model/threads.pb.h"

namespace laggard {

inline RowKey key_of(const ThreadTime& row) {
  return combine_ids(combine_ids(row.kind(), row.function()), row.cpus());
}

inline void merge_row(ThreadTime& into, const ThreadTime& from) {
  merge_spread(*into.mutable_seconds(), from.seconds());
  if (from.threads() > into.threads()) {
    into.set_threads(from.threads());
  }
}

}  // namespace laggard
