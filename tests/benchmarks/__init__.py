import tests.state_folder  # noqa: F401
