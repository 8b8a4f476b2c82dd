def list_studies() -> None:
    raise NotImplementedError
