core_sources += files(
  'bounds.cpp',
  'bounds_builder.cpp',
  'intervals.cpp',
  'key_pattern.cpp',
  'key_ranges.cpp',
  'keys.cpp',
  'kinds.cpp',
  'kinds/hashed.cpp',
  'kinds/ordered.cpp',
  'kinds/wildcard.cpp',
  'range_access.cpp',
)
core_dependencies += [dependency('absl_flat_hash_map'), dependency('absl_inlined_vector')]
subdir('text')
