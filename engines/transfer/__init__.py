"""Transfer, multi-task and end-to-end learning."""
