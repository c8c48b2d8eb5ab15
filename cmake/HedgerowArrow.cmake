# Defines hedgerow_arrow: Arrow C++ and Parquet, as the pyarrow wheel of Python_EXECUTABLE has them.
# The wheel holds only versioned libraries and no CMake package.
execute_process(
  COMMAND "${Python_EXECUTABLE}" -c "import pyarrow; print(pyarrow.get_library_dirs()[0], end='')"
  OUTPUT_VARIABLE HEDGEROW_ARROW_DIR
  RESULT_VARIABLE import_failed)
if(import_failed)
  message(FATAL_ERROR "hedgerow links the Arrow of the pyarrow wheel, which ${Python_EXECUTABLE} lacks")
endif()

add_library(hedgerow_arrow INTERFACE)
target_include_directories(hedgerow_arrow SYSTEM INTERFACE "${HEDGEROW_ARROW_DIR}/include")

# The wheel's libparquet exports a private copy of OpenSSL. The system's, which HDF5 loads, would
# bind to that copy and crash its next user, unless it comes first in the search order.
target_link_libraries(hedgerow_arrow INTERFACE
  "-Wl,--push-state,--no-as-needed,${OPENSSL_CRYPTO_LIBRARY},--pop-state")

foreach(name parquet arrow)
  file(GLOB library "${HEDGEROW_ARROW_DIR}/lib${name}.so.[0-9][0-9][0-9][0-9]")
  target_link_libraries(hedgerow_arrow INTERFACE "${library}")
endforeach()
