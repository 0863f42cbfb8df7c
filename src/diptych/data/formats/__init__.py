"""Parsers for the kinds of file that data sets are made of."""
