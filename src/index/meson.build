core_sources += files(
  'block_index.cpp',
  'bounds.cpp',
  'bounds_builder.cpp',
  'intervals.cpp',
  'key_pattern.cpp',
  'key_ranges.cpp',
  'keys.cpp',
  'kinds.cpp',
  'kinds/bloom_blocks.cpp',
  'kinds/hashed.cpp',
  'kinds/ngram.cpp',
  'kinds/ordered.cpp',
  'kinds/value_blocks.cpp',
  'kinds/wildcard.cpp',
  'range_access.cpp',
  'regex_literals.cpp',
  'text_terms.cpp',
)
core_dependencies += [dependency('absl_flat_hash_map'), dependency('absl_inlined_vector')]
subdir('text')
