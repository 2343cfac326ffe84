// The macro that controls which names the shared library exports.

#pragma once

/// Marks a name that the shared library exports.
#define NDFUSE_API __attribute__((visibility("default")))
