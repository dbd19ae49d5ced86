"""The graded optimiser: each size is a base size plus integer multiples of grade steps along up to three axes."""
