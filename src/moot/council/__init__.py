"""The review pipeline. Start reading at pipeline.py."""
