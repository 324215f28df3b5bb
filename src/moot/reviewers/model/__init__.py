"""A model as a reviewer: its brief, its tools, and its cached replies."""
