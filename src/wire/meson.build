wire = declare_dependency(
  link_with: static_library(
    'sheaf-wire',
    files('conversation.cpp', 'message.cpp', 'server.cpp', 'stream.cpp'),
    dependencies: [core, dependency('openssl')],
  ),
  dependencies: core,
)
