cmake_minimum_required(VERSION 4.4)
project(Rankfold VERSION 0.1.0 LANGUAGES C ASM)

if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux" OR NOT CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
    message(FATAL_ERROR "Rankfold needs Linux on x86-64")
endif()
if(NOT CMAKE_C_COMPILER_ID STREQUAL "GNU" OR CMAKE_C_COMPILER_VERSION VERSION_LESS 16)
    message(FATAL_ERROR "Rankfold is built with GCC 16 or later, not ${CMAKE_C_COMPILER_ID} ${CMAKE_C_COMPILER_VERSION}. "
                        "Name it in CC, and start from an empty build folder.")
endif()
if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

option(RANKFOLD_TESTS "Build the tests" OFF)
set(RANKFOLD_SANITIZE OFF CACHE STRING "ON for AddressSanitizer and UBSan in the runtime, or thread for ThreadSanitizer")
option(RANKFOLD_WERROR "Treat warnings as errors" ${RANKFOLD_TESTS})

include(cmake/Flags.cmake)
include(cmake/Dependencies.cmake)

add_subdirectory(runtime)
add_subdirectory(tools)
include(cmake/Install.cmake)
if(RANKFOLD_TESTS)
    enable_testing()
    add_subdirectory(test)
endif()
