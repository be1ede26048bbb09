# By name, since a Bullet package's own configuration may choose its double-precision libraries.
find_path(BULLET_INCLUDE_DIR btBulletCollisionCommon.h PATH_SUFFIXES bullet)
find_library(BULLET_COLLISION_LIBRARY BulletCollision)
find_library(BULLET_MATH_LIBRARY LinearMath)
if(BULLET_INCLUDE_DIR AND BULLET_COLLISION_LIBRARY AND BULLET_MATH_LIBRARY)
  # This constructor links only if the library was built in single precision.
  include(CheckCXXSourceCompiles)
  block()
    set(CMAKE_REQUIRED_INCLUDES ${BULLET_INCLUDE_DIR})
    set(CMAKE_REQUIRED_LIBRARIES ${BULLET_COLLISION_LIBRARY} ${BULLET_MATH_LIBRARY})
    set(CMAKE_REQUIRED_LINK_OPTIONS LINKER:--allow-shlib-undefined)
    check_cxx_source_compiles("#include <BulletCollision/CollisionShapes/btConvexHullShape.h>
      int main() { float point[3] = {}; btConvexHullShape hull(point, 1, sizeof point); }" BULLET_IS_SINGLE)
  endblock()
endif()
if(BULLET_IS_SINGLE)
  set_source_files_properties(gjk/bullet.cpp PROPERTIES COMPILE_DEFINITIONS FAIRSPEED_HAS_BULLET
                                                        COMPILE_OPTIONS "-isystem;${BULLET_INCLUDE_DIR}")
  target_link_libraries(${target} PRIVATE ${BULLET_COLLISION_LIBRARY} ${BULLET_MATH_LIBRARY})
else()
  message(STATUS "fairspeed: building without single-precision Bullet")
endif()
