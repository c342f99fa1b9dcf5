"""Fitted parameters in the units of a user's own table."""
