"""The parameters of the models, as the site file's [default] and [paper] tables set them."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

ModelName = Literal["default", "paper"]


class Table(BaseModel):
    """A table of a file that users write: unknown keys and wrong types are refused."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)


def _ascending(span: tuple[float, float]) -> tuple[float, float]:
    if span[0] >= span[1]:
        raise ValueError("write two different numbers, the smaller first")
    return span


Span = Annotated[tuple[float, float], Field(strict=False), AfterValidator(_ascending)]
_Height = Annotated[float, Field(ge=0.5, le=2.5)]
Heights = Annotated[tuple[_Height, _Height], Field(strict=False), AfterValidator(_ascending)]


class FeatureSettings(Table):
    """What a node needs to know of the model. Fusion sends it in the handshake."""

    cell: float = Field(ge=0.005, le=0.2, description="Metres across a map cell, at the median distance.")
    margin: float = Field(ge=0, le=20, description="Metres round the area in which people are modelled.")
    heights: Heights = Field(description="The lowest and highest head plane.")
    sector_radius: float = Field(ge=0.05, le=1, description="The paper's r.")
    sector_angle: float = Field(ge=5, le=90, description="The paper's angle range, in degrees.")
    saturation: float = Field(gt=0, le=1, description="The area ratio that gives a full feature.")
    feature_levels: int = Field(ge=1, le=255, description="Steps above zero that a feature is sent in.")
    range_ratio: float = Field(ge=1.05, le=4, description="Ratio between the head map's range bands.")


class ModelSettings(FeatureSettings):
    """What the two models share: the features, the cylinders and the annealing schedule."""

    quorum: int = Field(ge=1, description="Cameras that must see a place for its feature to count.")
    threshold: float = Field(gt=0, lt=1, description="d0: the least feature that attracts a person.")
    radius: float = Field(ge=0.05, le=1, description="R: the cylinders' radius.")
    overlap_weight: float = Field(ge=0, description="gamma: the weight of the cylinders' overlap.")
    iterations: int = Field(ge=1, le=1000, description="The most birth and death steps in an instant.")
    beta: float = Field(gt=0, description="The first inverse temperature.")
    delta: float = Field(gt=0, description="The first discretization step.")
    cooling: float = Field(ge=0.5, lt=1, description="Each step multiplies delta and divides beta by this.")

    def for_nodes(self) -> FeatureSettings:
        return FeatureSettings(**self.model_dump(include=set(FeatureSettings.model_fields)))


class PaperSettings(ModelSettings):
    """The published method. docs/method.md explains the values that differ from the printed ones."""

    grid: float = Field(ge=0.01, le=0.5, description="Metres between the floor positions that are tried.")
    birth_rate: float = Field(gt=0, le=1, description="b0: births at each position and step, over delta.")


class DefaultSettings(ModelSettings):
    """Births from the features and the previous instant, judged by the silhouettes that they explain."""

    price: float = Field(ge=0, description="What a person must explain. Higher finds fewer people.")
    feature_weight: float = Field(ge=0, description="The weight of eq. 12 beside the silhouette term.")


PAPER = PaperSettings(
    cell=0.02,
    margin=0.25,
    heights=(1.55, 2.10),
    sector_radius=0.25,
    sector_angle=30.0,
    saturation=0.7,
    feature_levels=15,
    range_ratio=1.2,
    quorum=2,
    threshold=0.5,
    radius=0.4,
    overlap_weight=1.0,
    iterations=20,
    beta=1000.0,
    delta=1.0,
    cooling=0.96,
    grid=0.02,
    birth_rate=0.08,
)

DEFAULT = DefaultSettings(
    cell=0.04,
    margin=2.0,
    heights=(1.0, 2.1),
    sector_radius=0.25,
    sector_angle=30.0,
    saturation=0.7,
    feature_levels=2,
    range_ratio=3.0,
    quorum=1,
    threshold=1 / 3,
    radius=0.27,
    overlap_weight=3.0,
    iterations=8,
    beta=15.0,
    delta=1.0,
    cooling=0.7,
    price=0.36,
    feature_weight=0.12,
)
