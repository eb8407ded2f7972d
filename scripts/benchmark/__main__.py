"""Runs the standalone benchmark that the first argument names, or else the main one."""

import sys
from importlib import import_module

from benchmark import STANDALONE

name, arguments = "main", sys.argv[1:]
if arguments and arguments[0] in STANDALONE:
    name = arguments.pop(0).replace("-", "_")
# Imported by name, so that one benchmark does not need the packages of another.
import_module(f"benchmark.{name}").main(arguments)
