"""Imports and analyses that the app starts, each a small study file run by the command line."""
