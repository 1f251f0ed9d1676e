# Uses an installed Sheaf, or else a copy of its source in subprojects/sheaf.
project('sheaf-examples', 'c', 'cpp', default_options: ['buildtype=release'])
add_project_arguments('-std=c23', language: 'c')
add_project_arguments('-std=c++23', language: 'cpp')

sheaf = dependency('sheaf', allow_fallback: true)

executable('films', 'films.cpp', dependencies: sheaf)
executable('counter', 'counter.c', dependencies: sheaf)
