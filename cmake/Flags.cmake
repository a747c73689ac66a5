# The build tree is laid out as an installation, so that smpicc finds its files relative to itself.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(RANKFOLD_INCLUDE_DIR ${PROJECT_BINARY_DIR}/include/rankfold)
set(RANKFOLD_LIBEXEC_DIR ${PROJECT_BINARY_DIR}/libexec/rankfold)

set(CMAKE_C_STANDARD 23)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE RANKFOLD_VERSION="${PROJECT_VERSION}")
# The runtime defines functions of the C library, which fortified headers would define too.
add_compile_options(-Wall -Wextra -U_FORTIFY_SOURCE)
if(RANKFOLD_WERROR)
    add_compile_options(-Werror)
endif()

# Link this to get the sanitizers, if they are on.
add_library(sanitizers INTERFACE)
if(RANKFOLD_SANITIZE)
    set(RANKFOLD_SANITIZERS -fsanitize=address,undefined)
    set(level -O1)
    if(RANKFOLD_SANITIZE STREQUAL "thread")
        set(RANKFOLD_SANITIZERS -fsanitize=thread)
        # Its checks take the address of each thread-local variable, which an optimiser keeps while a rank changes threads.
        set(level -O0)
    endif()
    target_compile_options(sanitizers INTERFACE ${RANKFOLD_SANITIZERS} -fno-sanitize-recover=all -g ${level})
    target_link_options(sanitizers INTERFACE ${RANKFOLD_SANITIZERS})
endif()

# The path of a message crosses every layer, so inlining across files matters.
include(CheckIPOSupported)
check_ipo_supported(RESULT RANKFOLD_IPO LANGUAGES C)
if(RANKFOLD_SANITIZE OR NOT CMAKE_BUILD_TYPE MATCHES "^Rel")
    set(RANKFOLD_IPO OFF)
endif()
