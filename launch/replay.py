"""`footfall replay`: check a site, then play its footage."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from footfall.common.errors import UserError
from footfall.common.settings import ModelSettings, PaperSettings
from footfall.common.site import Area, Site, choose_cameras, read_site
from footfall.fusion.loop import FusionJob
from footfall.launch.local_run import run_locally
from footfall.launch.options import RunOptions
from footfall.nodes.loop import NodeJob
from footfall.nodes.resampling import require_view_of_area
from footfall.nodes.sources import open_source

MAX_PAPER_POSITIONS = 30_000_000

log = logging.getLogger(__name__)


def replay(path: Path, options: RunOptions, frames: int | None) -> None:
    site = read_site(path)
    settings = site.settings(options.model)
    chosen = choose_cameras([entry.name for entry in site.cameras], options.cameras)
    nodes = [_node_job(path, site, index, settings) for index in chosen]
    options.check_outputs(
        [path, *(file for entry in site.cameras for file in (entry.source, entry.calibration))]
    )
    fusion = fusion_job(site.area, nodes, settings, options.seed, frames)
    if not (options.out or options.video):
        log.warning("Nobody's position will be saved. Add --out people.csv to keep them.")
    run_locally(site.name, fusion, nodes, options)


def fusion_job(
    area: Area, nodes: Sequence[NodeJob], settings: ModelSettings, seed: int, instants: int | None
) -> FusionJob:
    if isinstance(settings, PaperSettings):
        positions = np.ptp(area.corners(settings.margin), axis=0).prod() / settings.grid**2
        if positions > MAX_PAPER_POSITIONS:
            raise UserError(
                f"--model paper would try {positions:,.0f} floor positions, over the limit of "
                f"{MAX_PAPER_POSITIONS:,}. Shrink the area, or raise paper.grid."
            )
    return FusionJob(area, {node.name: node.camera for node in nodes}, settings, seed, instants)


@contextmanager
def blame(path: Path, key: str) -> Iterator[None]:
    """Start the message of any mistake with the file and the key that led to it."""
    try:
        yield
    except UserError as error:
        raise UserError(f"{path}: {key}: {error}") from None


def _node_job(path: Path, site: Site, index: int, settings: ModelSettings) -> NodeJob:
    entry = site.cameras[index]
    with blame(path, f"cameras[{index}].source ({entry.name})"):
        source = open_source(entry)
    with blame(path, f"cameras[{index}].calibration ({entry.name})"):
        job = NodeJob(entry.name, entry.read_camera(), source, site.area, entry.masks)
        require_view_of_area(job.framed_camera, site.area, settings)
    return job
