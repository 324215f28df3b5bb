"""Reads the rollouts of a training run, and finds whether, when and how it was hacked."""
