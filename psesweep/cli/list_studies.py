from psesweep.cli.messages import say
from psesweep.cli.output import Format, Output, TableFormat, chosen_format, emit


def list_studies(format: Format = None, output: Output = None) -> None:
    """List your studies with their progress, the latest first.

    \b
    Example:
      psesweep list
    """
    from psesweep.study.list_studies import list_studies

    kind = chosen_format(format, output)
    table = list_studies(say)
    if len(table) or output or kind is not TableFormat.TABLE:
        emit(table, kind, output)
    else:
        say("You have no studies yet. Each 'psesweep submit' adds its own.")
