"""Finds secrets, and masks them in whatever moot sends, stores or prints."""

from moot.secrets.masking import mask, mask_change, mask_file, mask_path

__all__ = ["mask", "mask_change", "mask_file", "mask_path"]
