test_programs += {
  'name': 'wire',
  'sources': files('access_test.cpp', 'load_test.cpp', 'protocol_test.cpp', 'server_test.cpp', 'socket.cpp'),
  'dependencies': [client, wire],
  'depends': [sheaf],
}
