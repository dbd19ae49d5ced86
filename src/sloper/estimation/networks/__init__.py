"""The published estimation methods: an RBF network, a back-propagation network and linear regression."""
