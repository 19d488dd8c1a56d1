#!/bin/sh
grep -q "int store" store.c
