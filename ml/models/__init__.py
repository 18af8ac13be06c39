"""Estimators that know no database."""
