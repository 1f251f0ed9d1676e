cli_sources = files(
  'care_commands.cpp',
  'dump_commands.cpp',
  'export_command.cpp',
  'import_command.cpp',
  'main.cpp',
  'reference_command.cpp',
  'serve_command.cpp',
  'shell_command.cpp',
  'transfer_flags.cpp',
)
cli_dependencies = [client, shell, transfer, wire]

# Parsing flags takes no time, and optimising CLI11 takes a great deal.
cli_dependencies += declare_dependency(
  link_with: static_library(
    'sheaf-flags',
    'command.cpp',
    include_directories: project_includes,
    dependencies: [core, dependency('CLI11')],
    override_options: ['optimization=0'],
  ),
)
