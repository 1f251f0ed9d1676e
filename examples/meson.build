# Uses an installed Sheaf, or else a copy of its source in subprojects/sheaf.
project('sheaf-examples', 'c', 'cpp', default_options: ['cpp_std=c++20', 'buildtype=release'])

sheaf = dependency('sheaf', allow_fallback: true)

executable('films', 'films.cpp', dependencies: sheaf)
executable('counter', 'counter.c', dependencies: sheaf)
