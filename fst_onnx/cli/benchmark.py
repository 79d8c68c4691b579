import json
from pathlib import Path

import click

from ..parser import Parser
from . import common


@click.command()
@click.option("-i", "--input", "path", type=common.FILE, help="Time your own text or corpus file.")
@click.option("--limit", type=click.IntRange(1), default=300, help="The most sentences to time.")
@common.json_option
@common.model_option
@common.threads_option
def benchmark(
    path: Path | None, limit: int, as_json: bool, model: str, threads: int | None
) -> None:
    """Measure latency, throughput, cold start and memory on this device."""
    from ..evaluation.timing import benchmark

    report = {"model": model, **benchmark(Parser(model, threads=threads), path=path, limit=limit)}
    if as_json:
        click.echo(json.dumps(report))
        return

    def show(value: float | None) -> str:
        return "unknown" if value is None else f"{value:.1f}"

    latency = [["Latency, ms", "sentences", "mean", "p50", "p95", "p99"]]
    for name, (count, *times) in ((n, row.values()) for n, row in report["latency_ms"].items()):
        latency.append([name, str(count), *map(show, times)])
    figures = {f"{stage.capitalize()} stage, ms": ms for stage, ms in report["stage_ms"].items()}
    figures |= {
        "Corpus, sentences a second": report["sentences_per_second"],
        "Cold start, ms": report["cold_start_ms"],
        "Importing onnxruntime, tokenizers and click, ms": report["imports_ms"],
        "Peak memory for one sentence, MB": report["cold_start_peak_mb"],
        "Peak memory for the corpus, MB": report["corpus_peak_mb"],
        "Model folder, MB": report["folder_mb"],
    }
    about = {"model": model, "threads": report["threads"], **report["machine"]}
    click.echo(", ".join(f"{name} {value}" for name, value in about.items()) + "\n")
    click.echo(common.table(latency) + "\n")
    click.echo(common.table([[name, show(value)] for name, value in figures.items()]))
