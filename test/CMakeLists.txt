enable_language(CXX)
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
find_package(GTest REQUIRED)
include(GoogleTest)

add_library(test_support STATIC support/workspace.cpp)
target_include_directories(test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(test_support PUBLIC GTest::gtest_main)
target_compile_definitions(test_support PUBLIC SOURCE_DIR="${PROJECT_SOURCE_DIR}" BUILD_DIR="${PROJECT_BINARY_DIR}"
                                               IS_SANITIZED=$<BOOL:${RANKFOLD_SANITIZE}>)
target_compile_options(test_support PUBLIC -O0) # tests wait for other programs, so only the build would be slower

# The layers that know nothing of ranks, called directly.
set(unit_sources base/base_test.cpp model/sharing_test.cpp platform/platform_test.cpp)
add_executable(unit_tests ${unit_sources})
target_link_libraries(unit_tests PRIVATE simulation test_support)
set_target_properties(unit_tests PROPERTIES INTERPROCEDURAL_OPTIMIZATION ${RANKFOLD_IPO})

# Everything else, as users meet it: compile through smpicc, simulate, check.
file(GLOB product_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*_test.cpp)
list(REMOVE_ITEM product_sources ${unit_sources})
add_executable(product_tests ${product_sources})
target_link_libraries(product_tests PRIVATE test_support)
add_dependencies(product_tests smpicalibrate smpicc smpireport smpirun describe replay supervise)

# Only smpicc builds these. The target puts them in the compilation database, for clang-tidy.
file(GLOB_RECURSE simulated_sources CONFIGURE_DEPENDS ../examples/*.c bench/*.c programs/*.c programs/*.cpp)
add_library(simulated_programs OBJECT EXCLUDE_FROM_ALL ${simulated_sources})
target_include_directories(simulated_programs PRIVATE ${RANKFOLD_INCLUDE_DIR})
target_compile_options(simulated_programs PRIVATE -fopenmp -w)

foreach(tests unit_tests product_tests)
    set_target_properties(${tests} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    gtest_discover_tests(${tests} NO_PRETTY_VALUES PROPERTIES TIMEOUT 240
                         ENVIRONMENT LSAN_OPTIONS=suppressions=${CMAKE_CURRENT_SOURCE_DIR}/support/leaks.txt:print_suppressions=0)
endforeach()
