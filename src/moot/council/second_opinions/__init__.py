"""After the first round, seats rule on claims, proofs and duplicates."""
