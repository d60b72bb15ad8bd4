cmake_minimum_required(VERSION 3.16)
project(tour CXX)
find_package(hachure 0.1 REQUIRED)

set_source_files_properties(tour.c PROPERTIES LANGUAGE CXX)
foreach(library hachure static)
  add_executable(tour-${library} tour.c)
  # Copying the debug information of the static library would take most of the time.
  target_link_options(tour-${library} PRIVATE -s)
  target_link_libraries(tour-${library} hachure::${library} pthread)
endforeach()
