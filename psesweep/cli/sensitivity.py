def sensitivity() -> None:
    raise NotImplementedError
