"""Tests of the public C API, called through cffi."""
