core_sources += files(
  'builder.cpp',
  'compare.cpp',
  'decimal.cpp',
  'iso_date.cpp',
  'json_reader.cpp',
  'json_writer.cpp',
  'key.cpp',
  'object_id.cpp',
  'options.cpp',
  'type.cpp',
  'validate.cpp',
  'value.cpp',
)
core_dependencies += [dependency('simdjson'), dependency('absl_strings'), compiler.find_library('bidgcc000')]
