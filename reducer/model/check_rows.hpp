#pragma once

#include "reducer/model/checks.pb.h"
#include "reducer/model/ids.hpp"

namespace laggard {

inline RowKey key_of(const Mistake& row) {
  return row.id();
}
inline RowKey key_of(const StuckRank& row) {
  return row.rank();
}
inline RowKey key_of(const CheckEvidence& row) {
  return row.id();
}

void merge_row(Mistake& into, const Mistake& from);
void merge_row(StuckRank& into, const StuckRank& from);
void merge_row(CheckEvidence& into, const CheckEvidence& from);

}  // namespace laggard
