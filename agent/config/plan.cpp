#include "agent/config/plan.hpp"

#include <boost/algorithm/hex.hpp>
#include <cstdlib>
#include <stdexcept>

namespace laggard {

std::string encode_plan(const Plan& plan) {
  return boost::algorithm::hex(plan.SerializeAsString());
}

Plan inherited_plan() {
  const char* const text = std::getenv(kPlanVariable);
  Plan plan;
  if (text == nullptr || !plan.ParseFromString(boost::algorithm::unhex(std::string(text)))) {
    throw std::runtime_error("this is a part of `laggard run`, and cannot be started by itself");
  }
  return plan;
}

}  // namespace laggard
