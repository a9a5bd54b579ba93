#pragma once

#include "reducer/model/ids.hpp"
#include "reducer/model/threads.pb.h"

namespace laggard {

inline RowKey key_of(const ThreadTime& row) {
  return row.id();
}
inline void merge_row(ThreadTime& /*into*/, const ThreadTime& /*from*/) {}

}  // namespace laggard
