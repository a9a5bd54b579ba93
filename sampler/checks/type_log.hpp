#pragma once

// The basic types that the rank uses, which the reducer compares with its partners'. The caller
// holds the tables' lock.

#include "sampler/checks/buffers.hpp"

namespace laggard::checks::inline LAGGARD_FLAVOUR {

void note_element(const Transfer& transfer);

/// For the collective that the rank is about to enter.
void note_collective_element(std::uint64_t communicator, const Data& data);

}  // namespace laggard::checks::inline LAGGARD_FLAVOUR
