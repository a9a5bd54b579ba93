#include "reducer/checks/checks.hpp"

#include <iterator>
#include <utility>

#include "reducer/checks/mistakes.hpp"
#include "reducer/checks/patterns.hpp"
#include "reducer/checks/stall.hpp"

namespace laggard {

std::string lines_of(const Finding& finding) {
  std::string text = finding.message + '\n';
  for (const std::string& line : finding.evidence) {
    text += "  " + line + '\n';
  }
  return text;
}

std::vector<Finding> find_check_findings(const ProfileIndex& index) {
  std::vector<Finding> findings;
  std::optional<Finding> hang = find_deadlock(index.profile());
  if (!hang) {
    hang = find_stall(index);
  }
  if (hang) {
    findings.push_back(std::move(*hang));
  }
  for (auto* find : {find_mistakes, find_patterns}) {
    std::ranges::move(find(index.profile()), std::back_inserter(findings));
  }
  return findings;
}

}  // namespace laggard
