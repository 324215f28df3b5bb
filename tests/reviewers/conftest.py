from support.programs import programs  # noqa: F401
