#pragma once

/* Marks what the shared library offers; it hides everything else. */
#define SHEAF_EXPORT __attribute__((visibility("default")))
