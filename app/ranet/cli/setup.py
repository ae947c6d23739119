"""`ranet doctor` and `ranet launcher`."""

from typing import Annotated

import typer

from ranet.cli.terminal import print_table, tell


def doctor() -> None:
    """Show versions, the device, models, missing system libraries, and where files go."""
    from ranet.diagnosis import examine

    findings = list(examine())
    print_table([("!" * each.is_problem, each.subject, each.text) for each in findings])
    problems = sum(each.is_problem for each in findings)
    tell(f"Problems, marked with !: {problems}" if problems else "No problems found.")
    raise typer.Exit(int(problems > 0))


def launcher(
    remove: Annotated[bool, typer.Option("--remove", help="Take it out again.")] = False,
) -> None:
    """Put RaNet Search in the desktop's menu of applications."""
    from ranet.launcher import install_launcher, remove_launcher

    tell(f"Removed {remove_launcher()}" if remove else f"Wrote {install_launcher()}")
