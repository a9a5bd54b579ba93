#pragma once

// Each table's key, and how two rows of one key merge.

#include <cstddef>

#include "reducer/model/check_rows.hpp"
#include "reducer/model/ids.hpp"
#include "reducer/model/profile.pb.h"
#include "reducer/model/thread_rows.hpp"

namespace laggard {

inline constexpr std::size_t kMaxOutliers = 16;
inline constexpr std::size_t kMaxCulprits = 64;
inline constexpr std::size_t kMaxWaiters = 16;

inline RowKey key_of(const Function& row) {
  return row.id();
}
inline RowKey key_of(const CallPath& row) {
  return row.id();
}
inline RowKey key_of(const PathTime& row) {
  return combine_ids(row.path(), row.activity());
}
inline RowKey key_of(const FunctionTime& row) {
  return row.function();
}
inline RowKey key_of(const CallSite& row) {
  return row.id();
}
inline RowKey key_of(const WaitSite& row) {
  return combine_ids(row.site(), row.path());
}
inline RowKey key_of(const Cause& row) {
  return combine_ids(combine_ids(row.path(), row.region()), row.blocked() ? 1 : 0);
}
inline RowKey key_of(const CriticalTime& row) {
  return row.function();
}
inline RowKey key_of(const Region& row) {
  return row.id();
}
inline RowKey key_of(const MessageSizes& row) {
  return row.bucket();
}
inline RowKey key_of(const Notice& row) {
  return id_of_text(row.text());
}
inline RowKey key_of(const Rank& row) {
  return row.rank();
}
inline RowKey key_of(const Culprit& row) {
  return row.rank();
}
inline RowKey key_of(const Node& row) {
  return row.agent();
}
inline RowKey key_of(const LineTime& row) {
  return combine_ids(combine_ids(row.function(), id_of_text(row.file())), row.line());
}

void merge_row(Totals& into, const Totals& from);
void merge_row(Function& into, const Function& from);
void merge_row(CallPath& into, const CallPath& from);
void merge_row(PathTime& into, const PathTime& from);
void merge_row(FunctionTime& into, const FunctionTime& from);
void merge_row(CallSite& into, const CallSite& from);
void merge_row(WaitSite& into, const WaitSite& from);
void merge_row(Cause& into, const Cause& from);
void merge_row(CriticalTime& into, const CriticalTime& from);
void merge_row(Region& into, const Region& from);
void merge_row(MessageSizes& into, const MessageSizes& from);
void merge_row(Notice& into, const Notice& from);
void merge_row(Rank& into, const Rank& from);
void merge_row(Culprit& into, const Culprit& from);
void merge_row(Node& into, const Node& from);
void merge_row(LineTime& into, const LineTime& from);

template <class Row>
using Rows = google::protobuf::RepeatedPtrField<Row>;

/// Adds up the shares of equal ranks, and keeps the largest, first.
void keep_largest(Rows<RankShare>& shares, std::size_t limit);
void keep_busiest(Rows<Outlier>& outliers);

template <class Row>
struct ProfileTable {
  const Rows<Row>& (Profile::*rows)() const;
  Rows<Row>* (Profile::*mutable_rows)();

  [[nodiscard]] const Rows<Row>& of(const Profile& profile) const { return (profile.*rows)(); }
  [[nodiscard]] Rows<Row>& of(Profile& profile) const { return *(profile.*mutable_rows)(); }
};

template <class Visitor>
void for_each_live_table(Visitor visit) {
  visit(ProfileTable<Function>{&Profile::functions, &Profile::mutable_functions});
  visit(ProfileTable<CallPath>{&Profile::paths, &Profile::mutable_paths});
  visit(ProfileTable<PathTime>{&Profile::path_times, &Profile::mutable_path_times});
  visit(ProfileTable<FunctionTime>{&Profile::function_times, &Profile::mutable_function_times});
  visit(ProfileTable<CallSite>{&Profile::call_sites, &Profile::mutable_call_sites});
  visit(ProfileTable<WaitSite>{&Profile::wait_sites, &Profile::mutable_wait_sites});
  visit(ProfileTable<Cause>{&Profile::causes, &Profile::mutable_causes});
  visit(ProfileTable<CriticalTime>{&Profile::critical_times, &Profile::mutable_critical_times});
  visit(ProfileTable<Region>{&Profile::regions, &Profile::mutable_regions});
  visit(ProfileTable<MessageSizes>{&Profile::message_sizes, &Profile::mutable_message_sizes});
  visit(ProfileTable<Notice>{&Profile::notices, &Profile::mutable_notices});
  visit(ProfileTable<ThreadTime>{&Profile::thread_times, &Profile::mutable_thread_times});
  visit(ProfileTable<Mistake>{&Profile::mistakes, &Profile::mutable_mistakes});
  visit(ProfileTable<StuckRank>{&Profile::stuck_ranks, &Profile::mutable_stuck_ranks});
  visit(ProfileTable<CheckEvidence>{&Profile::check_evidence, &Profile::mutable_check_evidence});
}

template <class Visitor>
void for_each_table(Visitor visit) {
  for_each_live_table(visit);
  visit(ProfileTable<Rank>{&Profile::ranks, &Profile::mutable_ranks});
  visit(ProfileTable<Culprit>{&Profile::culprits, &Profile::mutable_culprits});
  visit(ProfileTable<Node>{&Profile::nodes, &Profile::mutable_nodes});
  visit(ProfileTable<LineTime>{&Profile::line_times, &Profile::mutable_line_times});
}

}  // namespace laggard
