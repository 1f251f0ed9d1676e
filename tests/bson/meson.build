test_programs += {'name': 'bson', 'sources': files('corpus_test.cpp', 'json_test.cpp', 'key_test.cpp')}
