"""The published method (factor analysis, support vector clustering, a genetic algorithm) and its k-means baseline."""
