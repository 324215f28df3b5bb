"""Finds secrets, and masks them in whatever moot sends, stores or prints."""

from moot.secrets.masking import find_secrets, mask, mask_change, mask_file

__all__ = ["find_secrets", "mask", "mask_change", "mask_file"]
