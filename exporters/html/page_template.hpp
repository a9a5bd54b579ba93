#pragma once

namespace laggard {

/// The files of page/, joined at build time.
struct PageTemplate {
  const char* before_data;
  const char* after_data;
};

extern const PageTemplate kPageTemplate;

}  // namespace laggard
