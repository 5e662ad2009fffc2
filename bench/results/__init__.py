"""Reads timings, holds them to their targets, and writes the manual's tables from them."""
