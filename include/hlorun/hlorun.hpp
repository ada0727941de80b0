// hlorun for C++17: handles that free themselves, and failures as exceptions. Header only.
//
// Ownership and thread safety are those of the C functions. A handle can be moved but not copied;
// get() gives the C handle, for whatever is not wrapped here.
#ifndef HLORUN_HLORUN_HPP
#define HLORUN_HLORUN_HPP

#include "hlorun/cpp/buffer.hpp"
#include "hlorun/cpp/client.hpp"
#include "hlorun/cpp/function.hpp"

#endif
