# scripts/package points scikit-build-core here, to fill a wheel from a build that exists already.
cmake_minimum_required(VERSION 3.22)
project(hblite_prebuilt NONE)
install(SCRIPT ${HBLITE_BUILD}/bindings/python/cmake_install.cmake COMPONENT python)
install(FILES ${HBLITE_NOTICES} DESTINATION hblite COMPONENT python)
