# The built-in languages. A policy adds its own, in the same form, under `languages`.
- name: c
  family: c
  extensions: [.c]
  headers: [.h]
  compile: [gcc, "{flags}", "{sources}", -o, "{program}"]
  run: ["{program}"]
- name: c++
  family: c++
  extensions: [.cpp, .cc, .cxx, .c++]
  headers: [.h, .hpp, .hh, .hxx]
  compile: [g++, "{flags}", "{sources}", -o, "{program}"]
  run: ["{program}"]
- name: java
  family: java
  extensions: [.java]
  compile: [javac, -encoding, UTF-8, "{flags}", -d, "{out}", "{sources}"]
  run: [java, -XX:+UseSerialGC, -Xss64m, -Dfile.encoding=UTF-8, -cp, "{out}", "{main}"]
- name: python
  family: python
  extensions: [.py]
  compile: [python3, -m, py_compile, "{sources}"]
  run: [python3, "{main}"]
- name: php
  extensions: [.php]
  compile: [php, -n, -l, "{main}"]
  run: [php, "{main}"]
- name: pascal
  extensions: [.pas, .pp]
  headers: [.inc]
  compile: [fpc, -O2, "{flags}", "-FE{out}", "-o{program}", "{main}"]
  run: ["{program}"]
- name: javascript
  extensions: [.js, .mjs, .cjs]
  compile: [node, --check, "{main}"]
  run: [node, "{main}"]
- name: go
  extensions: [.go]
  compile: [go, build, "{flags}", -o, "{program}", "{sources}"]
  run: ["{program}"]
- name: rust
  extensions: [.rs]
  compile: [rustc, --crate-name=program, --error-format=short, --edition=2021, -O, "{flags}", -o, "{program}", "{main}"]
  run: ["{program}"]
