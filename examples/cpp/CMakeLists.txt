cmake_minimum_required(VERSION 3.16)
project(explain_logit LANGUAGES CXX)

find_package(sfpusim REQUIRED)

add_executable(explain_logit explain_logit.cpp)
target_link_libraries(explain_logit PRIVATE sfpusim::sfpusim)
