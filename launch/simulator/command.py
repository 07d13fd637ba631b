"""`footfall sim`: run a simulation through the real processes and score it, or export it."""

import logging
from pathlib import Path

import numpy as np

from footfall.common.errors import UserError
from footfall.fusion.loop import Report
from footfall.launch.evaluation.detection import detection_scores
from footfall.launch.evaluation.matching import counted_instants
from footfall.launch.local_run import fusion_job, run_locally
from footfall.launch.options import RunOptions
from footfall.launch.people_csv import People
from footfall.launch.simulator.export import MATCH_RADIUS, check_folder, export
from footfall.launch.simulator.loading import Simulation, load_simulation
from footfall.launch.simulator.source import SimulatedSource

log = logging.getLogger(__name__)


def simulate(scenario: str, options: RunOptions, seconds: float | None, folder: Path | None) -> None:
    if folder:
        if options.out or options.stats or options.video:
            raise UserError(
                "--export only writes footage. Leave out --out, --stats and --video, or replay it."
            )
        check_folder(folder)
    world, nodes, settings = simulation = load_simulation(scenario, options, seconds)
    area = world.setting.area
    fusion = fusion_job(area, nodes, settings, options.seed, None)
    _warm_up(simulation)
    if folder:
        export(simulation, folder)
        return
    found: People = {}

    def keep(report: Report) -> None:
        found[report.result.time] = np.reshape([person[:4] for person in report.result.people], (-1, 4))

    run_locally(world.setting.name, fusion, nodes, options, keep)
    print(
        _summary(
            detection_scores(
                counted_instants(world.truth(), found, MATCH_RADIUS, area.contains), MATCH_RADIUS
            )
        )
    )


def _warm_up(simulation: Simulation) -> None:
    """Compile the renderer here, once for all the nodes."""
    log.info("Preparing the renderer.")
    next(SimulatedSource(simulation.world, "", simulation.nodes[0].camera.resized((8, 8))).frames())


def _summary(scores: dict[str, float]) -> str:
    lines = [
        ("MODA", "moda", "{:.3f}"),
        ("recall", "recall", "{:.3f}"),
        ("precision", "precision", "{:.3f}"),
        ("sightings in the truth", "labelled", "{:.0f}"),
        ("misses", "misses", "{:.0f}"),
        ("false alarms", "false_alarms", "{:.0f}"),
        ("mean position error", "position_error", "{:.3f} m"),
        ("median height error", "height_error", "{:.3f} m"),
    ]
    rows = [f"  {label:<24}{form.format(scores[key])}" for label, key, form in lines if key in scores]
    return "\n".join([f"Accuracy against the truth, within {MATCH_RADIUS} m:", *rows])
