"""Grading and marker making: a pattern for every size of a chart, and an order's pieces laid out on cloth."""
