set(hint "./setup installs what the build needs on Debian")

find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)
find_package(EXPAT REQUIRED)

find_library(ELF_LIBRARY elf)
find_path(ELF_INCLUDE_DIR gelf.h)
if(NOT ELF_LIBRARY OR NOT ELF_INCLUDE_DIR)
    message(FATAL_ERROR "libelf was not found. ${hint}.")
endif()

find_program(GFORTRAN gfortran DOC "The compiler whose programs can say `use mpi`")
if(NOT GFORTRAN)
    message(WARNING "gfortran was not found, so Fortran programs will have mpif.h but no module mpi. ${hint}.")
endif()

find_path(ARCHIVE_INCLUDE_DIR archive_entry.h)
if(NOT ARCHIVE_INCLUDE_DIR)
    message(FATAL_ERROR "libarchive was not found. ${hint}.")
endif()

# Valgrind must be told of the ranks' stacks.
find_path(VALGRIND_INCLUDE_DIR valgrind/memcheck.h)
if(NOT VALGRIND_INCLUDE_DIR)
    message(FATAL_ERROR "Valgrind's headers were not found. ${hint}.")
endif()

# The newest libclang parses the most of what users' compilers accept.
file(GLOB llvm_prefixes /usr/lib/llvm-2[2-9] /usr/lib/llvm-[3-9][0-9])
list(SORT llvm_prefixes COMPARE NATURAL ORDER DESCENDING)
find_path(CLANG_INCLUDE_DIR clang-c/Index.h HINTS ${llvm_prefixes} PATH_SUFFIXES include)
find_library(CLANG_LIBRARY clang HINTS ${CLANG_INCLUDE_DIR}/../lib)
if(NOT CLANG_LIBRARY OR NOT CLANG_INCLUDE_DIR)
    message(FATAL_ERROR "libclang 22 or later was not found. ${hint}.")
endif()

find_program(SYMBOLIZER llvm-symbolizer HINTS ${llvm_prefixes} PATH_SUFFIXES bin)
if(NOT SYMBOLIZER)
    message(FATAL_ERROR "llvm-symbolizer was not found. ${hint}.")
endif()
