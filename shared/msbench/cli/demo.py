"""`msbench demo`."""


def demo() -> None:
    """Score two systems on the bundled sample, with small models."""
    from rich.console import Console

    from msbench.demo import MODELS, SAMPLE, SYSTEMS, score_systems
    from msbench.report.terminal import print_scores, print_small_print

    console = Console(highlight=False, markup=False)
    console.print(
        "Scoring two systems on a few Common Voice speakers (CC0), with whisper-base, GE2E and DNSMOS. These small "
        "models are not the benchmark's models, so do not compare these numbers with published ones.\n"
    )
    for run in score_systems():
        print_scores(run.summary, console)
        console.print(f"{SYSTEMS[run.summary['name']]}\n", style="italic")
    console.print("People: real recordings, scored the same way. Strangers: two different speakers.")
    print_small_print(run.summary, console)
    models = " ".join(f"--{kind} {model}" for kind, model in MODELS.items())
    console.print("\nThe first of these as a command, to adapt to your own clips and list:")
    console.print(f'msbench score "{SAMPLE / "piper"}" --benchmark "{SAMPLE / "items.jsonl"}" {models}', soft_wrap=True)
