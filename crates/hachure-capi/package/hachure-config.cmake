# Defines hachure::hachure, the shared library, and hachure::static.
if(TARGET hachure::hachure)
  return()
endif()
get_filename_component(_hachure_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

add_library(hachure::hachure SHARED IMPORTED)
set_target_properties(hachure::hachure PROPERTIES
  IMPORTED_LOCATION "${_hachure_prefix}/lib/libhachure.so.0"
  IMPORTED_SONAME "libhachure.so.0"
  INTERFACE_INCLUDE_DIRECTORIES "${_hachure_prefix}/include")

add_library(hachure::static STATIC IMPORTED)
set_target_properties(hachure::static PROPERTIES
  IMPORTED_LOCATION "${_hachure_prefix}/lib/libhachure.a"
  INTERFACE_INCLUDE_DIRECTORIES "${_hachure_prefix}/include"
  INTERFACE_LINK_LIBRARIES "pthread;dl;m")
