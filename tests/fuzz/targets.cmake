set(fuzz_sources fuzz/targets.c fuzz/generator.c fuzz/generated_values.c)

add_executable(test_fuzz_replay EXCLUDE_FROM_ALL fuzz/replay.c ${fuzz_sources})
set_target_properties(test_fuzz_replay PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(test_fuzz_replay PRIVATE FUZZ_FOLDER="${CMAKE_CURRENT_LIST_DIR}")
target_link_libraries(test_fuzz_replay PRIVATE shaped_engine PkgConfig::CMOCKA)
add_dependencies(unit_tests test_fuzz_replay)
add_test(NAME test_fuzz_replay COMMAND test_fuzz_replay)

if(SHAPED_SANITIZE MATCHES fuzzer-no-link)
  add_executable(fuzz fuzz/libfuzzer.c fuzz/mutator.c ${fuzz_sources})
  target_link_libraries(fuzz PRIVATE shaped_engine)
  target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
endif()
