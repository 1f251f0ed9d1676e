test_programs += {'name': 'storage', 'sources': files('model_test.cpp', 'safety_test.cpp')}
