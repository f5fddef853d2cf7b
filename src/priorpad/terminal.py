"""A run as the terminal shows it: progress on standard error, then a summary in words."""

from typing import Any

from rich.console import Console
from rich.text import Text

from priorpad.core.bnn.result import Result
from priorpad.core.run import prepare, stream
from priorpad.core.scene import Scene


def compute(scene: Scene) -> Result:
    model, console, announced = prepare(scene), Console(stderr=True), ""
    with console.status("compiling") as status:
        for result in stream(model):
            progress = ", ".join(f"{name}: {draws.phase}" for name, draws in result.distributions.items())
            if progress != announced and not console.is_terminal:
                console.print(Text(progress))
            status.update(Text(announced := progress))
    return result


def report(summary: dict[str, Any]) -> str:
    lines = [f"{'Converged' if summary['converged'] else 'NOT CONVERGED'}. {summary['rows']} data rows."]
    for name in ("prior", "posterior"):
        if summary[name] is not None:
            lines.append(f"  {name:<10} {_sampling(summary[name], summary['chains'])}")
    if noise := summary["noise"]:
        low, high = noise["interval_90"]
        lines.append(f"  {'noise':<10} {noise['median']:.3g} (90% between {low:.3g} and {high:.3g})")
    for number, belief in enumerate(summary["beliefs"], start=1):
        lines.append(f"Belief {number}{'' if belief['enabled'] else ' (off)'}: {belief['words']}")
        for name in ("prior", "posterior"):
            share, without = belief["holds"][name], belief["holds"][f"{name}_without_beliefs"]
            if share is not None:
                aside = "" if without is None else f" ({without:.0%} without beliefs)"
                lines.append(f"  holds in {share:.0%} of {name} draws{aside}")
    lines += [f"Warning: {warning}" for warning in summary["warnings"]]
    # A name in a scene must not be able to steer the terminal.
    return "\n".join("".join(c if c.isprintable() else " " for c in line) for line in lines)


def _sampling(found: dict[str, Any], chains: int) -> str:
    if found["method"] == "exact":
        return f"{found['draws']} exact draws"
    return (
        f"{found['draws']} draws from {chains} chains, R-hat {found['rhat']:.3f}, "
        f"{found['ess']:.0f} effective, {found['divergent']:.1%} divergent"
    )
